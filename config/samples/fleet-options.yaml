# Part of a fleet.yaml: the data outlasts the bundle, and the CRDs go with it.
labels:
  # A label cannot hold a comma, so "_" joins the kinds.
  keeper.dev/keep-children: pvc_secret
# With Keeper this deletes even the CRDs that the chart keeps, and their objects with them.
# To spare one, annotate it with keeper.dev/keep: "true".
deleteCRDResources: true
