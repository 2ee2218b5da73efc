# Two Kustomizations: the first installs Keeper, and the second applies your policies once their CRDs are there.
# They are Ready only while Keeper protects the cluster, and while the policies hold.
# If this folder is not clusters/production/keeper in your repository, correct both paths.
#
# Flux reports no message of an object that fails its health check, but it does report the error of an expression.
# So {}[TEXT], which looks up a key in an empty map, puts the text into the Kustomization's status and its alerts.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: keeper
  namespace: flux-system
spec:
  # Flux looks once in each interval, and waits out the timeout before it reports a failure.
  interval: 2m
  timeout: 1m
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./clusters/production/keeper/install
  prune: true
  # A HelmRelease stays Ready whatever happens after its install, so these name what it installs. Flux ignores them under wait: true.
  healthChecks:
  - {apiVersion: policy/v1, kind: PodDisruptionBudget, name: keeper-health, namespace: keeper-system}
  - {apiVersion: apps/v1, kind: Deployment, name: keeper, namespace: keeper-system}
  healthCheckExprs:
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    current: "status.conditions.exists(c, c.type == 'Ready' && (c.status == 'True' || {}[c.message]))"
  - apiVersion: apps/v1
    kind: Deployment
    current: "has(status.availableReplicas) || {}['No pod of the controller is ready.']"
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: keeper-policies
  namespace: flux-system
spec:
  interval: 2m
  timeout: 1m
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./clusters/production/keeper/policies
  prune: true
  # The CRDs come with Keeper.
  dependsOn: [{name: keeper}]
  wait: true
  healthCheckExprs:
  - apiVersion: keeper.dev/v1alpha1
    kind: KeepPolicy
    current: "status.conditions.exists(c, c.type == 'Ready' && (c.status == 'True' || {}[c.reason + ': ' + c.message]))"
  - apiVersion: keeper.dev/v1alpha1
    kind: ClusterKeepPolicy
    current: "status.conditions.exists(c, c.type == 'Ready' && (c.status == 'True' || {}[c.reason + ': ' + c.message]))"
  - apiVersion: keeper.dev/v1alpha1
    kind: TrashPolicy
    current: "status.conditions.exists(c, c.type == 'Ready' && (c.status == 'True' || {}[c.reason + ': ' + c.message]))"
