# The controller's image, with its tag or digest.
image: keeper.invalid/keeper:placeholder

# In audit mode the guard only warns, and nothing is kept.
mode: enforce

# Act only in these namespaces, with * and ? as wildcards. Empty means all.
includeNamespaces: []

# Never act in these namespaces, as in ["pr-*"].
excludeNamespaces: []

# The tools whose keep annotations count as marks. Empty means all.
# Any of: keeper, helm, flux, flux-operator, argocd, kapp, kpt, werf, tilt
dialects: []

# What to keep along with a kept object. Empty means the first four.
# Any of: namespace, crd, volume, secrets, chart-keeps, none
dependencies: []

# The tools whose objects to read, such as HelmReleases, to learn what drives a Helm release. Empty means all.
# Any of: flux, fleet, helm-operator, none
adapters: []

# How long a keep outlasts the policy or the keeper.dev/keep-children that asked for it, such as 48h, 30d or 2w.
# Empty means that claims and volumes stay kept, and other kinds for a day.
lapseAfter: ""

# Put the volume of a deleted claim in the trash, for as long as it had lived: at least an hour, and at most seven days.
# On a short-lived cluster set this to false, or its disks outlast it.
trash: true

# Clear the keeps that old Fleet agents wrote by mistake, except on claims, volumes, Secrets and Namespaces.
clearLeaks: false

# Watch BundleDeployments upstream with this Secret's kubeconfig, as NAMESPACE/NAME, in place of that of Fleet's agent.
fleetUpstreamSecret: ""

# When to edit Helm's record of a release so that an uninstall skips kept objects:
# early at each revision, or late once an uninstall has begun. Empty means early.
sealing: ""

# Leave Keeper running when this release is uninstalled or pruned, since that may be the accident that it is there for.
# To remove Keeper, run keeper uninstall afterwards, or upgrade with false beforehand. The CRDs stay in any case.
# With false, an uninstall wipes the disks that are held and not yet in the trash; see docs/leaving.md.
keepOnUninstall: true

# The groups that may read Keeper's settings beside service accounts, as its commands have to.
# Empty means every signed-in user, except on GKE, where it means no group.
settingsReaders: []

# More flags of keeper run, such as --events-addr.
extraArgs: []

# One replica works, and the others stand by.
replicas: 1

# The container's requests and limits.
resources:
  limits:
    memory: 1Gi
  requests:
    cpu: 50m
    memory: 96Mi

# As in a pod.
imagePullSecrets: []

# As in a pod.
nodeSelector: {}

# As in a pod.
tolerations: []

# A Service and a ServiceMonitor, for the Prometheus Operator.
serviceMonitor:
  enabled: false
  labels: {}

# The alert rules, for the Prometheus Operator.
prometheusRule:
  enabled: false
  labels: {}
