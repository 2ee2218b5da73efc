{{/* The annotations with which an object asks each tool to leave it at a prune or an uninstall. */}}
{{- define "keeper.keepAnnotations" -}}
{{ .Files.Get "generated/keep-annotations.yaml" | fromYaml | toYaml }}
{{- end }}

{{/* Not empty if Keeper outlasts its release. A missing value, as after --reuse-values from an older chart, means yes. */}}
{{- define "keeper.outlastsRelease" -}}
{{- if ne (toString .Values.keepOnUninstall) "false" }}true{{ end }}
{{- end }}

{{/* Not empty if the trash is on by default. A missing value means yes here too. */}}
{{- define "keeper.trash" -}}
{{- if ne (toString .Values.trash) "false" }}true{{ end }}
{{- end }}

{{/* By this annotation Keeper knows its own objects. */}}
{{- define "keeper.ownAnnotation" -}}
keeper.dev/uninstall: Run keeper uninstall to remove Keeper.
{{- end }}

{{- define "keeper.annotations" -}}
{{ include "keeper.ownAnnotation" . }}
{{- if include "keeper.outlastsRelease" . }}
{{ include "keeper.keepAnnotations" . }}
{{- end }}
{{- end }}

{{- define "keeper.labels" -}}
app.kubernetes.io/name: keeper
{{- end }}

{{/* Writes a duration such as 2w as Go does, since the stored settings know no days and weeks. */}}
{{- define "keeper.duration" -}}
{{- $units := dict "w" 604800 "d" 86400 "h" 3600 "m" 60 "s" 1 }}
{{- $seconds := 0 }}
{{- range regexFindAll "[0-9]+[a-z]" . -1 }}
  {{- $unit := regexFind "[a-z]" . }}
  {{- $seconds = add $seconds (mul (atoi (trimSuffix $unit .)) (get $units $unit)) }}
{{- end }}
{{- duration (toString $seconds) }}
{{- end }}

{{/* The settings as JSON. They stand on the guard, where the controller and every command read them. */}}
{{- define "keeper.settings" -}}
{{- $settings := dict }}
{{- if eq .Values.mode "audit" }}{{ $_ := set $settings "audit" true }}{{ end }}
{{- with .Values.includeNamespaces }}{{ $_ := set $settings "include" . }}{{ end }}
{{- with .Values.excludeNamespaces }}{{ $_ := set $settings "exclude" . }}{{ end }}
{{- with .Values.dialects }}{{ $_ := set $settings "dialects" . }}{{ end }}
{{- with .Values.dependencies }}{{ $_ := set $settings "dependencies" . }}{{ end }}
{{- with .Values.adapters }}{{ $_ := set $settings "adapters" . }}{{ end }}
{{- with .Values.lapseAfter }}{{ $_ := set $settings "lapseAfter" (include "keeper.duration" .) }}{{ end }}
{{- if not (include "keeper.trash" .) }}{{ $_ := set $settings "noTrash" true }}{{ end }}
{{- with .Values.clearLeaks }}{{ $_ := set $settings "clearLeaks" . }}{{ end }}
{{- with .Values.fleetUpstreamSecret }}{{ $_ := set $settings "upstream" . }}{{ end }}
{{- with .Values.sealing }}{{ $_ := set $settings "sealing" . }}{{ end }}
{{- toJson $settings }}
{{- end }}
