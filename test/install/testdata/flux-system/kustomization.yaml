apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- flux.yaml
components:
- keeper/sidecar
images:
- name: keeper.invalid/keeper
  newName: registry.invalid/keeper
  newTag: v1
