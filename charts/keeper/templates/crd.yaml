{{- /*
The CRDs are templates because Helm never upgrades what is in crds/. They stay at an uninstall
whatever keepOnUninstall says, since all policies and Retentions would go with them.
*/}}
{{- range $path, $_ := .Files.Glob "generated/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ $crd.metadata.name }}
  labels:
    {{- include "keeper.labels" $ | nindent 4 }}
  annotations:
    {{- toYaml $crd.metadata.annotations | nindent 4 }}
    {{- include "keeper.ownAnnotation" $ | nindent 4 }}
    {{- include "keeper.keepAnnotations" $ | nindent 4 }}
spec:
  {{- toYaml $crd.spec | nindent 2 }}
{{- end }}
