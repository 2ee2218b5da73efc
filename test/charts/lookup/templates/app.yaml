{{- $secret := printf "%s-auth" .Release.Name }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $secret }}
data:
  password: {{ lookup "v1" "Secret" .Release.Namespace $secret | dig "data" "password" (randAlphaNum 24 | b64enc) }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}-data
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
      annotations: {revision: {{ .Release.Revision | quote }}}
    spec:
      containers:
        - name: app
          image: app.invalid/app
          envFrom: [{secretRef: {name: {{ $secret }}}}]
          volumeMounts: [{name: data, mountPath: /data}]
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: {{ .Release.Name }}-data}
