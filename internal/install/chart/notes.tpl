{{- if ne .Release.Namespace "$NAMESPACE" }}
{{- fail "Keeper runs in the namespace $NAMESPACE: give --namespace $NAMESPACE --create-namespace" }}
{{- end }}
{{- if eq .Values.mode "audit" }}
Keeper is in audit mode: the guard only warns, and nothing is kept.
{{- else }}
Keeper enforces keeps. To keep a claim: kubectl annotate pvc NAME keeper.dev/keep=true
{{- end }}
To see what is kept: kubectl get retentions -A
{{- if include "keeper.markers" . }}
Keeper outlasts an uninstall of this release. To remove it, uninstall the release and then run: keeper uninstall
{{- else }}
An uninstall of this release removes Keeper, and nothing is guarded after it.
{{- end }}
{{- if contains ".invalid/" .Values.image }}

The controller's pod cannot start with the placeholder image. Set the value "image".
{{- end }}
