{{- $name := .Values.fullname | default .Release.Name }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-config
data:
  message: {{ .Values.message | quote }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-auth
stringData:
  password: correct-horse-battery
{{- with .Values.claim }}
{{- if .enabled }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}-data
  {{- with .labels }}
  labels: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .volume }}
  volumeName: {{ . }}
  {{- end }}
  resources:
    requests:
      storage: 1Gi
{{- end }}
{{- end }}
{{- if .Values.broken }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-broken
spec:
  ports: [{port: 99999}]
{{- end }}
{{- range .Values.extra }}
---
{{ tpl . $ }}
{{- end }}
