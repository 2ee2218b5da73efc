# A helm-operator resource whose claims outlive it. Use your own operator's apiVersion and kind.
apiVersion: charts.example.com/v1
kind: App
metadata:
  name: db
  annotations:
    # Or "all", or a list such as pvc,secret.
    keeper.dev/keep-children: pvc
    # By default the operator answers a failed upgrade by replacing every object,
    # which leaves the claims unguarded until Keeper has tagged them again.
    helm.sdk.operatorframework.io/rollback-force: "false"
spec: {}
