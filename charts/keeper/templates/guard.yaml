{{- /* The CEL of the policies is generated from Keeper's own rules. Some of their variables are lists from the values. */}}
{{- $policies := .Files.Get "generated/policies.yaml" | fromYaml }}
{{- $guard := get $policies "keeper-guard" }}
{{- $reinstall := get $policies "keeper-reinstall" }}
{{- $lists := dict "include" .Values.includeNamespaces "exclude" .Values.excludeNamespaces "dialects" .Values.dialects }}
{{- range $variable := concat $guard.variables $reinstall.variables }}
  {{- if hasKey $lists $variable.name }}
    {{- $_ := set $variable "expression" (get $lists $variable.name | toJson) }}
  {{- end }}
{{- end }}
---
# The name is the message: all that a tool prints at an uninstall is the names of what it has left.
apiVersion: v1
kind: ConfigMap
metadata:
  name: to-remove-keeper-run-keeper-uninstall
  namespace: keeper-system
  labels:
    {{- include "keeper.labels" . | nindent 4 }}
  annotations:
    {{- include "keeper.annotations" . | nindent 4 }}
data:
  README: |
    Keeper outlasts a prune or an uninstall, so that one accident cannot take both it and what it keeps.
    To remove it, take it out of the tool that installed it, and then run:

      keeper uninstall --restore

    Or, with kubectl alone. First set Retain on each volume whose claim is gone or going, or its disk is wiped:

      kubectl get pv -o yaml > volumes.yaml
      kubectl get pv -o jsonpath='{range .items[?(@.status.phase=="Bound")]}{.metadata.name} {.spec.persistentVolumeReclaimPolicy} {.spec.claimRef.namespace} {.spec.claimRef.name} {.spec.claimRef.uid}{"\n"}{end}' |
      while read -r volume policy namespace claim uid; do
        [ "$policy" != Delete ] ||
        [ "$uid" = "$(kubectl get "namespace/$namespace" "pvc/$claim" -n "$namespace" --ignore-not-found -o jsonpath='{.items[*].metadata.deletionTimestamp}{.items[-1:].metadata.uid}')" ] ||
        kubectl patch "pv/$volume" -p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'
      done

    Then turn Keeper off. Whatever is retrying a refused deletion then succeeds:

      kubectl delete validatingadmissionpolicybinding/keeper-guard
      kubectl delete clusterrolebinding/keeper
      kubectl delete deployment/keeper -n keeper-system --ignore-not-found
      kubectl delete validatingadmissionpolicybindings,validatingadmissionpolicies -l app.kubernetes.io/name=keeper
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: keeper-guard-check
  namespace: keeper-system
  labels:
    {{- include "keeper.labels" . | nindent 4 }}
  annotations:
    {{- include "keeper.annotations" . | nindent 4 }}
    keeper.dev/keep: "true"
data:
  purpose: Keeper deletes this in a dry run, to see that its guard refuses.
---
# The guard refuses to delete a kept object, and to overwrite a kept Secret.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: keeper-guard
  labels:
    {{- include "keeper.labels" . | nindent 4 }}
  annotations:
    {{- include "keeper.annotations" . | nindent 4 }}
    keeper.dev/settings: {{ include "keeper.settings" . | quote }}
spec:
  {{- toYaml $guard | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: keeper-guard
  labels:
    {{- include "keeper.labels" . | nindent 4 }}
  annotations:
    {{- include "keeper.annotations" . | nindent 4 }}
spec:
  policyName: keeper-guard
  validationActions: [{{ if eq .Values.mode "audit" }}Warn{{ else }}Deny{{ end }}, Audit]
---
# This policy holds back a reinstall until Keeper has frozen the Secrets that it could overwrite.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: keeper-reinstall
  labels:
    {{- include "keeper.labels" . | nindent 4 }}
  annotations:
    {{- include "keeper.annotations" . | nindent 4 }}
spec:
  {{- toYaml $reinstall | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: keeper-reinstall
  labels:
    {{- include "keeper.labels" . | nindent 4 }}
  annotations:
    {{- include "keeper.annotations" . | nindent 4 }}
spec:
  policyName: keeper-reinstall
  validationActions: [{{ if eq .Values.mode "audit" }}Warn{{ else }}Deny{{ end }}, Audit]
{{- range $name := list "keeper-cluster-policies" "keeper-namespace-policies" "keeper-register" "keeper-trash" }}
---
# The controller writes the policy of this name, while it has something to put into it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "keeper.labels" $ | nindent 4 }}
  annotations:
    {{- include "keeper.annotations" $ | nindent 4 }}
spec:
  policyName: {{ $name }}
  {{- /* A warning would release the volumes that the hold has, so in audit mode the controller ends that. */}}
  validationActions: [{{ if and (eq $.Values.mode "audit") (ne $name "keeper-trash") }}Warn{{ else }}Deny{{ end }}, Audit]
{{- if not (include "keeper.outlastsRelease" $) }}
---
# An uninstall does not know of that policy. To run this hook, Helm deletes it, and then the empty one that takes its place.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  annotations:
    helm.sh/hook: post-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps], resourceNames: [keeper-guard-check]}
  validations:
  - expression: "true"
{{- end }}
{{- end }}
---
# This policy limits what Keeper's own service account may write, in every mode.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: keeper-confinement
  labels:
    {{- include "keeper.labels" . | nindent 4 }}
  annotations:
    {{- include "keeper.annotations" . | nindent 4 }}
spec:
  {{- get $policies "keeper-confinement" | toYaml | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: keeper-confinement
  labels:
    {{- include "keeper.labels" . | nindent 4 }}
  annotations:
    {{- include "keeper.annotations" . | nindent 4 }}
spec:
  policyName: keeper-confinement
  validationActions: [Deny, Audit]
