apiVersion: v1
kind: ServiceAccount
metadata:
  name: keeper
  namespace: keeper-system
  labels:
    {{- include "keeper.labels" . | nindent 4 }}
  annotations:
    {{- include "keeper.annotations" . | nindent 4 }}
---
# The admission policy keeper-confinement narrows these rights further than RBAC can.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: keeper
  labels:
    {{- include "keeper.labels" . | nindent 4 }}
  annotations:
    {{- include "keeper.annotations" . | nindent 4 }}
rules:
# A release may contain any kind. "get" is left out, as it would also open a node's proxy and a pod's logs.
- apiGroups: ["*"]
  resources: ["*"]
  verbs: [list, watch, patch]
# Without these, the API server refuses even a label on a role or a binding that grants more than Keeper has.
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles, clusterroles]
  verbs: [escalate, bind]
# Helm's records.
- apiGroups: [""]
  resources: [secrets, configmaps]
  verbs: [get, update, delete]
# With the admission plugin OwnerReferencesPermissionEnforcement, only who may delete an object may detach it from an
# owner. The confinement refuses every such deletion. A wildcard would include admission policies, where it cannot.
- apiGroups: [""]
  resources: [persistentvolumeclaims, persistentvolumes, serviceaccounts, services]
  verbs: [delete]
- apiGroups: [apps]
  resources: [daemonsets, deployments, statefulsets]
  verbs: [delete]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [delete]
- apiGroups: [batch]
  resources: [cronjobs, jobs]
  verbs: [delete]
- apiGroups: [networking.k8s.io]
  resources: [ingresses, networkpolicies]
  verbs: [delete]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [delete]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [rolebindings, roles]
  verbs: [delete]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
- apiGroups: [keeper.dev]
  resources: [retentions]
  verbs: [get, create, update, delete]
- apiGroups: [keeper.dev]
  resources: [retentions/status]
  verbs: [update]
# The admission policies that the controller compiles, and no other.
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicies]
  resourceNames: [keeper-cluster-policies, keeper-namespace-policies, keeper-register, keeper-trash]
  verbs: [create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: keeper
  labels:
    {{- include "keeper.labels" . | nindent 4 }}
  annotations:
    {{- include "keeper.annotations" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: keeper
subjects:
- kind: ServiceAccount
  name: keeper
  namespace: keeper-system
---
# Leader election.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: keeper
  namespace: keeper-system
  labels:
    {{- include "keeper.labels" . | nindent 4 }}
  annotations:
    {{- include "keeper.annotations" . | nindent 4 }}
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: keeper
  namespace: keeper-system
  labels:
    {{- include "keeper.labels" . | nindent 4 }}
  annotations:
    {{- include "keeper.annotations" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: keeper
subjects:
- kind: ServiceAccount
  name: keeper
  namespace: keeper-system
---
# The controller and everyone's commands go by the same settings, which stand on the guard and on the hold.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: keeper-settings
  labels:
    {{- include "keeper.labels" . | nindent 4 }}
  annotations:
    {{- include "keeper.annotations" . | nindent 4 }}
rules:
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
  resourceNames: [keeper-guard, keeper-trash]
  verbs: [get]
- apiGroups: [keeper.dev]
  resources: [clusterkeeppolicies, trashpolicies]
  verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: keeper-settings
  labels:
    {{- include "keeper.labels" . | nindent 4 }}
  annotations:
    {{- include "keeper.annotations" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: keeper-settings
subjects:
{{- /* On GKE any Google account is signed in, so a cluster there may refuse that group. The controller is a service account. */}}
{{- $groups := list "system:authenticated" }}
{{- if or .Values.settingsReaders (contains "-gke." .Capabilities.KubeVersion.Version) }}
  {{- $groups = prepend (.Values.settingsReaders | default list) "system:serviceaccounts" | uniq }}
{{- end }}
{{- range $groups }}
- apiGroup: rbac.authorization.k8s.io
  kind: Group
  name: {{ toJson . }}
{{- end }}
---
# Whoever may view a namespace may see what is kept in it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: keeper-view
  labels:
    {{- include "keeper.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
  annotations:
    {{- include "keeper.annotations" . | nindent 4 }}
rules:
- apiGroups: [keeper.dev]
  resources: [retentions, keeppolicies]
  verbs: [get, list, watch]
---
# Whoever may edit a namespace may say what is kept in it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: keeper-edit
  labels:
    {{- include "keeper.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
  annotations:
    {{- include "keeper.annotations" . | nindent 4 }}
rules:
- apiGroups: [keeper.dev]
  resources: [retentions, keeppolicies]
  verbs: [create, update, patch, delete]
