# Keeper as a Fleet addon. This file goes beside Chart.yaml, in your repository's copy of charts/keeper.

# With "namespace" instead, Fleet would refuse the cluster-scoped objects.
defaultNamespace: keeper-system
helm:
  releaseName: keeper
  # Any of the chart's values.yaml.
  values:
    image: keeper.invalid/keeper:placeholder
