package trash

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
)

// Cluster is all that the trash knows of a cluster at one moment.
type Cluster struct {
	Now time.Time
	// ID is the UID of the Namespace kube-system.
	ID         types.UID
	Settings   object.Settings
	Vocabulary *object.Vocabulary
	Volumes    []*Volume
	Claims     map[object.Ref]*Claim
	// Pools are the classes with no provisioner, in order.
	Pools    []string
	Policies []*v1alpha1.TrashPolicy
	// Metadata finds a claim or a Namespace. It returns nil for one that is absent or not known.
	Metadata func(object.Ref) *object.Object
}

// Stage is where a volume stands.
type Stage string

// The stages.
const (
	// Free is a volume with no claim, which was not in the trash.
	Free Stage = "Free"
	// InUse is one whose claim exists.
	InUse Stage = "InUse"
	// Held is one whose claim has gone, and which Keeper has yet to put in the trash or let go.
	Held Stage = "Held"
	// Trashed is one in the trash.
	Trashed Stage = "Trashed"
	// Restoring is one from the trash that waits for a new claim, or has one and waits to get its own reclaim policy back.
	Restoring Stage = "Restoring"
	// Purging is one from the trash whose disk the provisioner is free to delete.
	Purging Stage = "Purging"
	// Going is the same for a volume that was never in the trash.
	Going Stage = "Going"
	// Retained is one whose claim has gone, and which stays because its owner has set Retain.
	Retained Stage = "Retained"
)

// Stage says where a volume stands.
func (c *Cluster) Stage(v *Volume) Stage {
	recorded := v.Record != nil
	claimed := c.Claims[v.Claim].has(v)
	switch {
	case recorded && v.ClaimUID != v.Record.Claim && (v.ClaimUID == "" || claimed):
		return Restoring
	case v.ClaimUID == "":
		return Free
	case claimed:
		return InUse
	case v.Policy != Delete && recorded && !v.LetGo:
		return Trashed
	case v.Policy != Delete:
		// With a record, someone has stopped a purge that was under way.
		return Retained
	case v.released() || v.LetGo && !v.Kept(c.Settings):
		if recorded {
			return Purging
		}
		return Going
	case recorded && v.Deleting:
		// Retain would make the object vanish, so it serves its time on hold.
		return Trashed
	}
	return Held
}

// bound reports whether a volume and its claim name each other, and Kubernetes has seen that.
func (c *Cluster) bound(v *Volume) bool {
	claim := c.Claims[v.Claim]
	return claim.has(v) && claim.Volume == v.Name && v.Phase == corev1.VolumeBound
}

// Sharing lists the other volumes that name this one's disk, or a path inside it.
func (c *Cluster) Sharing(v *Volume) (others []*Volume) {
	for _, other := range c.Volumes {
		if v.holdsDataOf(other) {
			others = append(others, other)
		}
	}
	return others
}

// HeldBack says why a volume in the trash is not purged, however long it waits. It is empty if nothing stands in the way.
// Volumes in the trash that share a disk go together, when the last one's time is up.
func (c *Cluster) HeldBack(v *Volume) string {
	switch {
	case v.Kept(c.Settings):
		return "it is kept"
	case v.Record.Cluster != c.ID:
		return "it was put in the trash in another cluster"
	case v.Deleting && !v.provisionerWaits:
		return "it was deleted itself, and its provisioner would leave the disk behind. To delete both run: " + v.PurgeCommand()
	}
	for _, other := range c.Sharing(v) {
		stage := c.Stage(other)
		goesToo := stage == Purging || stage == Trashed && !other.Record.PurgeAt.IsZero() && !other.Kept(c.Settings) && other.Record.Cluster == c.ID
		if !goesToo {
			return "volume " + other.Name + " names the same disk, or a path inside it"
		}
	}
	return ""
}

// claimOf returns the metadata of a volume's claim and of its Namespace. Either is nil if it is not known.
func (c *Cluster) claimOf(v *Volume) (claim, namespace *object.Object) {
	if claim = c.Metadata(v.Claim); claim != nil && claim.UID != v.ClaimUID {
		claim = nil
	}
	return claim, c.Metadata(object.NewRef(object.NamespaceKind, "", v.Claim.Namespace))
}
