apiVersion: v2
name: stateful
description: A claim that the chart keeps, and a StatefulSet with a claim template
version: 0.1.0
