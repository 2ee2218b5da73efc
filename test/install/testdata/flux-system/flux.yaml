# The shape of helm-controller's Deployment: its names, ports and one volume.
apiVersion: v1
kind: Namespace
metadata:
  name: flux-system
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: helm-controller, namespace: flux-system}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: helm-controller, namespace: flux-system}
spec:
  selector:
    matchLabels: {app: helm-controller}
  template:
    metadata:
      labels: {app: helm-controller}
    spec:
      serviceAccountName: helm-controller
      containers:
      - name: manager
        image: flux.invalid/helm-controller
        ports: [{name: http-prom, containerPort: 8080}, {name: healthz, containerPort: 9440}]
        securityContext:
          runAsNonRoot: true
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
      volumes: [{name: temp, emptyDir: {}}]
