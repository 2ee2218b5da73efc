apiVersion: v2
name: app
description: A small database's worth of objects, for the tests and the demo
version: 1.0.0
