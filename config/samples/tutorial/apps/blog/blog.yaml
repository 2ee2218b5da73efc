apiVersion: v1
kind: Namespace
metadata:
  name: blog
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: posts
  namespace: blog
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: blog
  namespace: blog
spec:
  selector:
    matchLabels: {app: blog}
  template:
    metadata:
      labels: {app: blog}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: blog
        image: busybox
        # Each start adds a line to a file on the disk, and prints the file.
        command: [sh, -c, "date >>/data/starts; cat /data/starts; sleep infinity"]
        volumeMounts: [{name: data, mountPath: /data}]
      volumes:
      - name: data
        persistentVolumeClaim: {claimName: posts}
