# Never delete a volume in production: label such namespaces environment=production.
apiVersion: keeper.dev/v1alpha1
kind: ClusterKeepPolicy
metadata:
  name: production-volumes
spec:
  namespaceSelector:
    matchLabels: {environment: production}
  keep:
    - kind: PersistentVolumeClaim
  reason: Production data
