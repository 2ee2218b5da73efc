# Keeper's own Deployment, installed by Flux. Put in the chart's url and the image. A packaged chart knows its image, so with that leave the value out.
# If this HelmRelease is pruned, the guard and the controller stay. To remove them after it, run: keeper uninstall
# The HelmRelease stays Ready whatever happens after an install. The Kustomization in ../kustomizations.yaml tells Keeper's health.
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata:
  name: keeper
  namespace: flux-system
spec:
  interval: 1h
  url: oci://keeper.invalid/charts/keeper
  layerSelector:
    mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip
    operation: copy
  ref:
    semver: ">=0.1.0"
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: keeper
  namespace: flux-system
spec:
  interval: 10m
  chartRef:
    kind: OCIRepository
    name: keeper
  releaseName: keeper
  targetNamespace: keeper-system
  storageNamespace: keeper-system
  install:
    createNamespace: true
  # Puts the guard back if someone removes it.
  driftDetection:
    mode: enabled
  values:
    image: keeper.invalid/keeper:placeholder
    # The trash is on: a deleted claim's disk stays for as long as it had lived, at least an hour and at most seven days.
    # On a short-lived cluster set this to false, or its disks outlast it.
    trash: true
