apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels:
    environment: production
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: orders
  namespace: shop
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: v1
kind: Secret
metadata:
  name: password
  namespace: shop
stringData:
  password: only-for-the-tutorial
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  namespace: shop
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: shop
        image: busybox
        # Each start adds a line to a file on the disk, and prints the file.
        command: [sh, -c, "date >>/data/starts; cat /data/starts; sleep infinity"]
        envFrom: [{secretRef: {name: password}}]
        volumeMounts: [{name: data, mountPath: /data}]
      volumes:
      - name: data
        persistentVolumeClaim: {claimName: orders}
