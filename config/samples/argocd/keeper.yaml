# Keeper, installed by Argo CD from the folder keeper/ of your repository, as docs/install.md sets that up.
# If this Application is pruned or deleted, the guard and the controller stay. To remove them after it, run: keeper uninstall
# It is Healthy only while Keeper protects the cluster. For an Application with policies, Argo CD needs the checks in health.yaml.
# The trash is on: a deleted claim's disk stays for as long as it had lived, at least an hour and at most seven days.
# On a short-lived cluster add a TrashPolicy with retainFor: 0 to that folder, or its disks outlast it.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: keeper
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform
    targetRevision: main
    path: keeper
  destination:
    server: https://kubernetes.default.svc
    namespace: keeper-system
  syncPolicy:
    # Self-heal puts the guard back if someone removes it.
    automated: {prune: true, selfHeal: true}
