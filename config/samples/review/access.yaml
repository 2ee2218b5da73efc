# What `keeper preview` needs to review pull requests. It can write nothing.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: keeper-review
  namespace: flux-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: keeper-review
rules:
  # The core group without Secrets. RBAC has no "all but", so the kinds are spelled out.
  - apiGroups: [""]
    resources:
      - configmaps
      - endpoints
      - limitranges
      - namespaces
      - nodes
      - persistentvolumeclaims
      - persistentvolumes
      - pods
      - podtemplates
      - replicationcontrollers
      - resourcequotas
      - serviceaccounts
      - services
    verbs: [get, list]
  - apiGroups:
      - admissionregistration.k8s.io
      - apiextensions.k8s.io
      - apiregistration.k8s.io
      - apps
      - autoscaling
      - batch
      - certificates.k8s.io
      - coordination.k8s.io
      - discovery.k8s.io
      - flowcontrol.apiserver.k8s.io
      - networking.k8s.io
      - node.k8s.io
      - policy
      - rbac.authorization.k8s.io
      - resource.k8s.io
      - scheduling.k8s.io
      - storage.k8s.io
      - keeper.dev
      - argoproj.io
      - fleet.cattle.io
      - helm.toolkit.fluxcd.io
      - image.toolkit.fluxcd.io
      - kustomize.toolkit.fluxcd.io
      - notification.toolkit.fluxcd.io
      - source.toolkit.fluxcd.io
      # Add your operators' groups, such as postgresql.cnpg.io. A preview names those that it lacks.
    resources: ["*"]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: keeper-review
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: keeper-review}
subjects:
  - {kind: ServiceAccount, name: keeper-review, namespace: flux-system}
---
# Helm stores each release in a Secret, with its values and its manifest, and RBAC cannot tell those from other Secrets.
# So this role reveals EVERY Secret where it is bound. It is bound nowhere yet; for one namespace, run:
#   kubectl create rolebinding keeper-review -n shop --clusterrole keeper-review-releases --serviceaccount flux-system:keeper-review
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: keeper-review-releases
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list]
