# Keep this release's claims and Secrets, whatever its chart calls them.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: db
  annotations:
    keeper.dev/keep-children: pvc,secret
spec:
  interval: 1h
  chartRef:
    kind: OCIRepository
    name: db
