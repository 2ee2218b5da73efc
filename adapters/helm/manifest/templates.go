package manifest

import (
	"maps"

	"keeper.dev/keeper/core/object"
)

// ClaimTemplates describes the claims that a StatefulSet makes, one for each template. Each name lacks its ordinal.
func ClaimTemplates(statefulSet map[string]any) []Entry {
	o := object.Mapping(statefulSet)
	var claims []Entry
	for _, template := range o.Child("spec").Children("volumeClaimTemplates") {
		metadata, labels := template.Child("metadata"), map[string]string{}
		maps.Copy(labels, textsOf(metadata.Child("labels")))
		maps.Copy(labels, textsOf(o.Child("spec").Child("selector").Child("matchLabels")))
		claims = append(claims, Entry{
			APIVersion: "v1", Kind: object.ClaimKind.Kind, Namespace: o.Child("metadata").Text("namespace"),
			Name:   metadata.Text("name") + "-" + o.Child("metadata").Text("name") + "-",
			Labels: labels, Annotations: textsOf(metadata.Child("annotations")),
		})
	}
	return claims
}
