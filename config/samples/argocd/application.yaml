# Keeper and its policies, installed by Argo CD from the folder keeper/ of your repository. Put in that repository and your image.
# Argo CD applies the chart's CRDs before the policies. To tell whether those hold, it needs the checks in health.yaml.
# If this Application is pruned or deleted, the guard and the controller stay. To remove them after it, run: keeper uninstall
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: keeper
  namespace: argocd
spec:
  project: default
  sources:
  - repoURL: &repository https://git.example.com/platform
    targetRevision: main
    path: keeper/chart
    helm:
      releaseName: keeper
      valuesObject:
        image: keeper.invalid/keeper:placeholder
        # The trash is on: a deleted claim's disk stays for as long as it had lived, at least an hour and at most seven days.
        # On a short-lived cluster set this to false, or its disks outlast it.
        trash: true
  - repoURL: *repository
    targetRevision: main
    path: keeper/policies
  destination:
    server: https://kubernetes.default.svc
    namespace: keeper-system
  syncPolicy:
    # Self-heal puts the guard back if someone removes it.
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
