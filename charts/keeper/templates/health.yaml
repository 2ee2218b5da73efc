# The controller says in this object's conditions whether the cluster is protected, and Fleet, Flux and Argo CD read them.
# It selects no pod, and so holds up no drain.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: keeper-health
  namespace: keeper-system
  labels:
    {{- include "keeper.labels" . | nindent 4 }}
  annotations:
    {{- include "keeper.annotations" . | nindent 4 }}
    {{- if eq (toString .Values.replicas) "0" }}
    # No controller is there to say so. Fleet adds the conditions in this annotation to those of the status.
    cattle.io/status: '{"conditions": [{"type": "Ready", "status": "False", "message": "ControllerStopped: The chart has the value replicas: 0."}]}'
    {{- end }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: keeper-health
