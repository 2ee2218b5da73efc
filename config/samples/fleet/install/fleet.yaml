# Keeper as a Fleet addon. Put in your image. To upgrade, replace the folder chart/.

# By this label other bundles depend on this one, and you list the clusters that are protected.
labels:
  addon: keeper

# With "namespace" instead, Fleet would refuse the cluster-scoped objects.
defaultNamespace: keeper-system
helm:
  chart: chart
  releaseName: keeper
  # Any of the chart's values.yaml.
  values:
    image: keeper.invalid/keeper:placeholder
    # The trash is on: a deleted claim's disk stays for as long as it had lived, at least an hour and at most seven days.
    # On a short-lived cluster set this to false, or its disks outlast it.
    trash: true
