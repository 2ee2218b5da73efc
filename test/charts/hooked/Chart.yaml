apiVersion: v2
name: hooked
description: A claim that is a pre-install hook, with a Job before the install and one after the uninstall
version: 0.1.0
