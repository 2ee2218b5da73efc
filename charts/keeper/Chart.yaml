apiVersion: v2
name: keeper
description: Makes "keep this object" hold in Kubernetes
type: application
version: 0.0.0-dev
appVersion: v0.0.0-dev
kubeVersion: ">=1.30.0-0"
annotations:
  artifacthub.io/license: Apache-2.0
