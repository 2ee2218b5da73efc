package trash

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// slowProvisioning is how long a claim may wait for a volume before the trash is a likely cause.
const slowProvisioning = time.Minute

// WaitingClaim is a claim that the trash may be keeping from a volume.
type WaitingClaim struct {
	Ref object.Ref
	*Claim
	Reason, Message string
}

// WaitingClaims lists those, in order, and says when the next would join them by the clock alone.
func (c *Cluster) WaitingClaims() (waiting []WaitingClaim, due time.Time) {
	type class struct {
		volumes   int
		bytes     int64
		available bool
	}
	byName, classes := map[string]*Volume{}, map[string]class{}
	for _, v := range c.Volumes {
		sum := classes[v.Class]
		if stage := c.Stage(v); stage == Held || stage == Trashed {
			byName[v.Name], sum.volumes, sum.bytes = v, sum.volumes+1, sum.bytes+v.Bytes
		}
		sum.available = sum.available || v.Phase == corev1.VolumeAvailable && v.Claim.Name == ""
		classes[v.Class] = sum
	}
	var next Plan
	for ref, claim := range c.Claims {
		if claim.Pending == nil {
			continue
		}
		inTrash, overdue := classes[claim.Pending.Class], claim.Pending.Since.Add(slowProvisioning)
		poolIsEmpty := slices.Contains(c.Pools, claim.Pending.Class) && !inTrash.available
		switch v := byName[claim.Volume]; {
		case v != nil:
			waiting = append(waiting, WaitingClaim{ref, claim, "VolumeInTrash", fmt.Sprintf(
				"This claim stays Pending, because the volume that it names is in the trash. To bind the two run: %s . To delete the volume's disk run: %s",
				v.restoreAs(ref), v.PurgeCommand())})
		case claim.Volume != "", inTrash.volumes == 0, !claim.Pending.Provisioning && !poolIsEmpty:
		case c.Now.Before(overdue):
			next.dueAt(overdue)
		default:
			waiting = append(waiting, WaitingClaim{ref, claim, "ClassHasTrash", fmt.Sprintf(
				"This claim has got no volume, and the trash holds %s (%s) of its class, which may have filled the storage. To see them run: keeper trash list -A . "+
					"Then get one back with keeper trash restore, or make room with keeper trash purge.",
				phrase.Count(inTrash.volumes, "volume"), resource.NewQuantity(inTrash.bytes, resource.BinarySI))})
		}
	}
	slices.SortFunc(waiting, func(a, b WaitingClaim) int { return cmp.Compare(a.Ref.String(), b.Ref.String()) })
	return waiting, next.Due
}

// restoreAs is the command that gives the volume to a claim which exists.
func (v *Volume) restoreAs(claim object.Ref) string {
	command := v.RestoreCommand() + " --replace"
	if claim.Name != v.Claim.Name {
		command += " " + phrase.Command("--as", claim.Name)
	}
	if claim.Namespace != v.Claim.Namespace {
		command += " " + phrase.Command("--to-namespace", claim.Namespace)
	}
	return command
}
