# An audit policy for kube-apiserver's --audit-policy-file, which logs who deleted what, or tried to. See docs/observability.md.
# It is no object of the cluster, so do not apply it. If you have a policy, put the last rule before those that match deletions.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
# Keeper checks its guard by deleting this in a dry run.
- level: None
  namespaces: [keeper-system]
  resources:
  - {group: "", resources: [configmaps], resourceNames: [keeper-guard-check]}
# The body of a deletion has only its options, which tell a dry run from a real try.
# Do not add other verbs at this level, or go to RequestResponse: either logs the content of Secrets.
- level: Request
  verbs: [delete, deletecollection]
