apiVersion: apps/v1
kind: Deployment
metadata:
  name: keeper
  namespace: keeper-system
  labels:
    {{- include "keeper.labels" . | nindent 4 }}
  annotations:
    {{- include "keeper.annotations" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "keeper.labels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "keeper.labels" . | nindent 8 }}
    spec:
      serviceAccountName: keeper
      imagePullSecrets:
        {{- toYaml .Values.imagePullSecrets | nindent 8 }}
      nodeSelector:
        {{- toYaml .Values.nodeSelector | nindent 8 }}
      tolerations:
        {{- toYaml .Values.tolerations | nindent 8 }}
      containers:
      - name: keeper
        image: {{ quote .Values.image }}
        # The flags repeat the guard's settings, for a controller that starts while the guard is missing.
        args:
        - run
        - --enable-leader-election
        {{- if eq .Values.mode "audit" }}
        - --mode=audit
        {{- end }}
        {{- with .Values.includeNamespaces }}
        - --include-namespaces={{ join "," . }}
        {{- end }}
        {{- with .Values.excludeNamespaces }}
        - --exclude-namespaces={{ join "," . }}
        {{- end }}
        {{- with .Values.dialects }}
        - --dialects={{ join "," . }}
        {{- end }}
        {{- with .Values.dependencies }}
        - --dependencies={{ join "," . }}
        {{- end }}
        {{- with .Values.adapters }}
        - --adapters={{ join "," . }}
        {{- end }}
        {{- with .Values.lapseAfter }}
        - --lapse-after={{ include "keeper.duration" . }}
        {{- end }}
        {{- if not (include "keeper.trash" .) }}
        - --trash=false
        {{- end }}
        {{- if .Values.clearLeaks }}
        - --clear-leaks
        {{- end }}
        {{- with .Values.fleetUpstreamSecret }}
        - --fleet-upstream-secret={{ . }}
        {{- end }}
        {{- with .Values.sealing }}
        - --sealing={{ . }}
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ toJson . }}
        {{- end }}
        env:
        # Go's collector does not see the container's limit by itself.
        - name: GOMEMLIMIT
          valueFrom:
            resourceFieldRef: {resource: limits.memory, divisor: "1"}
        ports:
        - {name: metrics, containerPort: 8080}
        - {name: health, containerPort: 9440}
        livenessProbe:
          httpGet: {path: /healthz, port: health}
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          failureThreshold: 8
        resources:
          {{- toYaml .Values.resources | nindent 10 }}
        securityContext:
          runAsNonRoot: true
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
