package chart

import (
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/internal/install"
)

var keepOnUninstall = value{
	"keepOnUninstall",
	"Leave Keeper running when this release is uninstalled or pruned, since that may be the accident that it is there for.\n" +
		"# To remove Keeper, run keeper uninstall afterwards, or upgrade with false beforehand. The CRDs stay in any case.",
	true, &schema{Type: "boolean"},
}

// markersTemplate defines the keep markers, which are empty only if the value clearly says so.
func markersTemplate() (string, error) {
	markers, err := yaml.Marshal(install.KeepMarkers())
	return header + fmt.Sprintf(`
{{- define "keeper.markers" }}
{{- if ne (toString .Values.%s) "false" -}}
%s{{- end }}
{{- end }}
`, keepOnUninstall.name, markers), err
}

// markersPlace is an annotation that stands where the markers go.
const markersPlace = "MARKERS"

// replaceMarkers takes the keep markers out of an object's annotations, and notes their place.
func replaceMarkers(annotations map[string]string) {
	for key := range install.KeepMarkers() {
		delete(annotations, key)
	}
	annotations[markersPlace] = markersPlace
}

// includeMarkers fills that place in the object's YAML.
func includeMarkers(text string) string {
	return strings.Replace(text, markersPlace+": "+markersPlace, `{{- include "keeper.markers" . | nindent 4 }}`, 1)
}
