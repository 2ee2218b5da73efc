{{- $name := .Values.fullnameOverride | default .Release.Name }}
{{- $secret := printf "%s-auth" $name }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $secret }}
data:
  password: {{ lookup "v1" "Secret" .Release.Namespace $secret | dig "data" "password" (randAlphaNum 24 | b64enc) }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
spec:
  serviceName: {{ $name }}
  selector:
    matchLabels: {app.kubernetes.io/instance: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app.kubernetes.io/instance: {{ .Release.Name }}}
    spec:
      containers:
        - name: database
          image: database.invalid/database
          envFrom: [{secretRef: {name: {{ $secret }}}}]
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Gi}}
