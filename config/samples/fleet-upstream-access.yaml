# All that a downstream Keeper needs upstream. Apply it on the management cluster,
# in the namespace that has the downstream cluster's BundleDeployments.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: keeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: keeper
rules:
  - apiGroups: [fleet.cattle.io]
    resources: [bundledeployments]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: keeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: keeper
subjects:
  - kind: ServiceAccount
    name: keeper
