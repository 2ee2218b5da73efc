# Flux's own way to keep claims, which needs no Keeper. Helm skips them, but nothing guards them.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: db
spec:
  interval: 1h
  chartRef:
    kind: OCIRepository
    name: db
  postRenderers:
    - kustomize:
        patches:
          - target:
              kind: PersistentVolumeClaim
            patch: |
              kind: PersistentVolumeClaim
              metadata:
                name: any
                annotations:
                  helm.sh/resource-policy: keep
