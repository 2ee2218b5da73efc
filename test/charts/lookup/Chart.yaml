apiVersion: v2
name: lookup
description: A claim, and a random password that the chart reuses if its Secret exists
version: 0.1.0
