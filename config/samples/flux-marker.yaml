# Keep one claim, with a marker that the chart passes on to it.
# Charts differ in the name of this value; persistence.annotations is common.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: db
spec:
  interval: 1h
  chartRef:
    kind: OCIRepository
    name: db
  values:
    claim:
      annotations:
        kustomize.toolkit.fluxcd.io/prune: disabled
