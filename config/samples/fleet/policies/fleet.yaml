# The fleet.yaml of a folder of policies. They need a bundle of their own, since Helm cannot install a custom resource beside its CRD.
dependsOn:
- selector:
    matchLabels: {addon: keeper}
  # Only the CRDs are needed, so a Keeper that is not ready holds up no policy.
  acceptedStates: [Ready, NotReady, Modified]
