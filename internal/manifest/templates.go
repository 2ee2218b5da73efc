package manifest

import (
	"maps"

	"keeper.dev/keeper/core"
)

// ClaimTemplates describes the claims that a StatefulSet makes, one for each template. Each name lacks its ordinal.
func ClaimTemplates(statefulSet map[string]any) []Entry {
	o := object(statefulSet)
	var claims []Entry
	for _, template := range o.child("spec").children("volumeClaimTemplates") {
		metadata, labels := template.child("metadata"), map[string]string{}
		maps.Copy(labels, metadata.child("labels").texts())
		maps.Copy(labels, o.child("spec").child("selector").child("matchLabels").texts())
		claims = append(claims, Entry{
			APIVersion: "v1", Kind: core.ClaimKind.Kind, Namespace: o.child("metadata").text("namespace"),
			Name:   metadata.text("name") + "-" + o.child("metadata").text("name") + "-",
			Labels: labels, Annotations: metadata.child("annotations").texts(),
		})
	}
	return claims
}
