# Flux applies only the two Kustomizations from here. They apply the folders beside this file, one after the other.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- kustomizations.yaml
