apiVersion: v2
name: database
description: A StatefulSet and a random password, both named after the release.
version: 0.1.0
