# Retain everything in one chart.
apiVersion: keeper.dev/v1alpha1
kind: KeepPolicy
metadata:
  name: legacy
spec:
  releases: [legacy]
  keep: [{}]
