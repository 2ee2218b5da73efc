# Never delete a CRD, since all its resources would go too.
apiVersion: keeper.dev/v1alpha1
kind: ClusterKeepPolicy
metadata:
  name: crds
spec:
  keep:
    - kind: crd
