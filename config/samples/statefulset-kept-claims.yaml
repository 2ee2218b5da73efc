# A database whose data outlives it, while its scratch space goes with it.
# The StatefulSet owns the claims of both templates. Keeper detaches the marked ones
# when it is deleted or scaled down, and keeps their Namespace too.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
spec:
  serviceName: db
  replicas: 2
  podManagementPolicy: Parallel
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      containers:
        - name: db
          image: registry.example.com/db:1
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: scratch, mountPath: /scratch}
  volumeClaimTemplates:
    - metadata:
        name: data
        annotations:
          keeper.dev/keep: "true"
          keeper.dev/reason: Customer data
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
    - metadata:
        name: scratch
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Gi}}
