{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: v1
kind: Service
metadata:
  name: keeper
  namespace: keeper-system
  labels:
    app.kubernetes.io/name: keeper
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: keeper
  ports:
  - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: keeper
  namespace: keeper-system
  labels: {{ merge (dict "app.kubernetes.io/name" "keeper") .Values.serviceMonitor.labels | toJson }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: keeper
  endpoints:
  - port: metrics
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: keeper
  namespace: keeper-system
  labels: {{ merge (dict "app.kubernetes.io/name" "keeper") .Values.prometheusRule.labels | toJson }}
spec:
{{ .Files.Get "generated/alerts.yaml" | indent 2 }}
{{- end }}
