# Guard a removed release's claims for a week, and then let them and their namespace go.
apiVersion: keeper.dev/v1alpha1
kind: KeepPolicy
metadata:
  name: grace-period
spec:
  keep:
    - kind: pvc
  retainFor: 168h
