{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: v1
kind: Service
metadata:
  name: $NAME
  namespace: $NAMESPACE
  labels:
    $LABEL: $NAME
spec:
  clusterIP: None
  selector:
    $LABEL: $NAME
  ports:
  - {name: $PORT, port: 8080, targetPort: $PORT}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: $NAME
  namespace: $NAMESPACE
  labels: {{ merge (dict "$LABEL" "$NAME") .Values.serviceMonitor.labels | toJson }}
spec:
  selector:
    matchLabels:
      $LABEL: $NAME
  endpoints:
  - port: $PORT
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: $NAME
  namespace: $NAMESPACE
  labels: {{ merge (dict "$LABEL" "$NAME") .Values.prometheusRule.labels | toJson }}
spec:
{{ .Files.Get "alerts.yaml" | indent 2 }}
{{- end }}
