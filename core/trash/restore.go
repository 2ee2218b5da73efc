package trash

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/object"
)

// RestoreKey has a Restore, in JSON.
const RestoreKey = "keeper.dev/trash-restore"

// Restore is what `keeper trash restore` writes on the volumes that it moves, so that a second run goes on where the first has stopped.
type Restore struct {
	// Volume is the UID of the volume that it is written on. So a copy means nothing.
	Volume types.UID `json:"volume"`
	// From is the claim that a restored volume had, and Claim the one that it is to get.
	From  object.Ref                    `json:"from,omitzero"`
	Claim *corev1.PersistentVolumeClaim `json:"claim,omitempty"`
	// WasKept is true if a namesake that had to make way was kept.
	WasKept bool `json:"wasKept,omitempty"`
	// ReplacedBy, on the volume of a namesake that had to make way, names the restored volume.
	ReplacedBy string `json:"replacedBy,omitempty"`
}

// Encode gives the value of RestoreKey.
func (r Restore) Encode() *string {
	data, _ := json.Marshal(r) // nothing in it can fail
	return new(string(data))
}

// Restore returns what a restore has written on the volume. It is zero if none has.
func (v *Volume) Restore() (r Restore) {
	if v.move == "" || json.Unmarshal([]byte(v.move), &r) != nil || r.Volume != v.UID {
		return Restore{}
	}
	return r
}

// LiftedKey is on a kept claim that a restore has made say no, in order to delete it. It has the time by which
// the deletion is made or given up, a comma, and the value that object.OverrideKey had before.
const LiftedKey = "keeper.dev/lifted-until"

// Lift gives the value of LiftedKey.
func Lift(claim *corev1.PersistentVolumeClaim, until time.Time) string {
	return Stamp(until) + "," + claim.Annotations[object.OverrideKey]
}

// planLifted gives a claim its keep back if the restore that lifted it was killed.
func (c *Cluster) planLifted(plan *Plan, v *Volume) {
	o, _ := c.claimOf(v)
	if o == nil || o.Deleting || o.Annotations[LiftedKey] == "" {
		return
	}
	until, before, _ := strings.Cut(o.Annotations[LiftedKey], ",")
	if c.Now.Before(readTime(until)) {
		plan.dueAt(readTime(until))
		return
	}
	patch := object.Patch{Object: o, Manager: Manager}
	patch.Remove(object.Annotation(LiftedKey))
	patch.Want(object.OverrideField, before)
	plan.Claims = append(plan.Claims, patch)
}

// Instance is the app's name as the claim's labels have it. The claim of a StatefulSet has only the labels of its selector, and no App.
func (n Note) Instance() string {
	return cmp.Or(n.Labels["app.kubernetes.io/instance"], n.Labels["release"])
}

// HalfRestored is true for a volume that a restore has begun with and not finished. One that its owner retains has no record to show that.
func (c *Cluster) HalfRestored(v *Volume) bool {
	stage, claim := c.Stage(v), v.Restore().Claim
	return stage == Restoring || (stage == Free || stage == InUse) && claim != nil && claim.Namespace == v.Claim.Namespace && claim.Name == v.Claim.Name
}

// ClaimIsGoing is true for a volume in use whose claim, or that claim's Namespace, is being deleted.
func (c *Cluster) ClaimIsGoing(v *Volume) bool {
	if !c.Claims[v.Claim].has(v) {
		return false
	}
	claim, namespace := c.claimOf(v)
	return claim == nil || claim.Deleting || namespace != nil && namespace.Deleting
}
