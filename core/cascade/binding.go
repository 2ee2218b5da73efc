package cascade

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Binding is what ties a volume to its claim.
type Binding struct {
	Volume, Claim object.Ref
	// ClaimUID is empty for a volume that only waits for a claim of that name.
	ClaimUID types.UID
	Policy   corev1.PersistentVolumeReclaimPolicy
	// Bytes is the volume's capacity.
	Bytes int64
}

// BindingOf reads a volume. The Claim has no name if the volume is free.
func BindingOf(volume *corev1.PersistentVolume) Binding {
	b := Binding{Volume: object.NewRef(object.VolumeKind, "", volume.Name), Policy: volume.Spec.PersistentVolumeReclaimPolicy, Bytes: volume.Spec.Capacity.Storage().Value()}
	if claim := volume.Spec.ClaimRef; claim != nil {
		b.Claim, b.ClaimUID = object.NewRef(object.ClaimKind, claim.Namespace, claim.Name), claim.UID
	}
	return b
}

// IsTo reports whether the claim with that UID is the volume's, and not a later one of the same name.
func (b Binding) IsTo(claim types.UID) bool { return b.ClaimUID == "" || b.ClaimUID == claim }

// Needs are the binding's edges, read backwards. A claim is useless without its volume,
// and a volume's data goes with its claim unless the policy is Retain.
func (b Binding) Needs() []app.Need {
	needs := []app.Need{{Dependent: b.Claim, Needed: b.Volume}}
	if b.Policy != corev1.PersistentVolumeReclaimRetain {
		needs = append(needs, app.Need{Dependent: b.Volume, Needed: b.Claim})
	}
	return needs
}
