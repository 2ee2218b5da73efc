# kube-controller-manager makes a folder for each claim of this class, and wipes it as any provisioner does a disk.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: folders
  annotations:
    storageclass.kubernetes.io/is-default-class: "true"
provisioner: kubernetes.io/host-path
reclaimPolicy: Delete
