package trashcan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
)

const purgePoll = 300 * time.Millisecond

// Purge deletes the disks of chosen volumes before their time is up. PlanPurge makes one.
type Purge struct {
	// Volumes has one entry for each volume that was chosen.
	Volumes []*Purged
	// named is true if a person has named each volume.
	named bool
}

// Purged is what becomes of one volume. It is also the command's JSON.
type Purged struct {
	Entry
	// Gone is true once the provisioner has removed the volume.
	Gone bool `json:"purged"`
	// Left says why it has not, in words that follow "because". In a plan, it is empty for a volume that is to go.
	Left string `json:"leftBecause,omitempty"`

	// uid and claim are the UIDs that were chosen. A volume that has had another claim since may hold other data.
	uid, claim types.UID
	// waitsFor is why it is still there, if that is only a matter of time.
	waitsFor string
	// letGo is true once the provisioner is free to delete the disk.
	letGo bool
	// renewed is the object that stands for a volume which was itself deleted.
	renewed *trash.Volume
}

// Purgeable lists what it takes to empty the trash of a namespace, or of all if that is empty: also the volumes
// that are held, that a provisioner is still deleting, and whose claims are still terminating.
func Purgeable(c *trash.Cluster, namespace string) []*trash.Volume {
	return slices.DeleteFunc(slices.Clone(c.Volumes), func(v *trash.Volume) bool {
		switch stage := c.Stage(v); {
		case namespace != "" && v.Claim.Namespace != namespace, stage == trash.Free, stage == trash.Retained:
			return true
		case stage == trash.InUse:
			return v.Policy != trash.Delete && v.Record == nil || !c.ClaimIsGoing(v)
		case stage == trash.Restoring:
			return v.ClaimUID != "" && !c.ClaimIsGoing(v)
		}
		return false
	})
}

// PlanPurge says which of the volumes may go, and writes nothing. One with no time limit goes only if named is true, since its claim was kept.
func PlanPurge(c *trash.Cluster, volumes []*trash.Volume, named bool) *Purge {
	p := &Purge{named: named, Volumes: []*Purged{}}
	for _, v := range WithoutRenewed(volumes) {
		p.Volumes = append(p.Volumes, &Purged{Entry: Describe(c, v), uid: v.UID, claim: v.ClaimUID})
	}
	p.judge(c)
	return p
}

// Going lists the volumes that are still to go.
func (p *Purge) Going() []*Purged {
	return slices.DeleteFunc(slices.Clone(p.Volumes), func(one *Purged) bool { return one.Gone || one.Left != "" })
}

// Err is nil unless a volume is left.
func (p *Purge) Err() error {
	var left []string
	for _, one := range p.Volumes {
		if one.Left != "" {
			left = append(left, "pv/"+one.Volume)
		}
	}
	if len(left) == 0 {
		return nil
	}
	return fmt.Errorf("%s not purged: %s", phrase.Count(len(left), "volume"), phrase.Some(left, 3))
}

// Run purges, and waits until the provisioners have removed the volumes or the context ends. It needs no controller.
// It judges each volume again from a fresh read, and writes with a precondition. Afterwards each entry is Gone or Left, and it returns Err.
func (p *Purge) Run(ctx context.Context, client cluster.Cluster, settings object.Settings) error {
	var unread error
	for len(p.Going()) > 0 {
		c, err := Read(ctx, client.Listing(""), settings)
		if err != nil {
			if ctx.Err() == nil {
				unread = err
			}
			break
		}
		for one, v := range p.judge(c) {
			if err := one.advance(ctx, client, c, v); err != nil && !errors.Is(err, app.ErrStale) && ctx.Err() == nil {
				one.Left = "it cannot be changed: " + err.Error()
			}
		}
		if len(p.Going()) > 0 && !Pause(ctx, purgePoll) {
			break
		}
	}
	for _, one := range p.Going() {
		one.Left = one.waitsFor + failureOf(ctx, client, one.Volume)
	}
	return errors.Join(unread, p.Err())
}

// failureOf quotes what Kubernetes says of a deletion that has failed.
func failureOf(ctx context.Context, client cluster.Cluster, name string) string {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if _, pv, err := GetVolume(ctx, client, name); err == nil && pv.Status.Message != "" {
		return " (" + phrase.OneLine(pv.Status.Message) + ")"
	}
	return ""
}

// judge brings the entries up to date, and returns those that need a write, with their volumes.
func (p *Purge) judge(c *trash.Cluster) map[*Purged]*trash.Volume {
	byUID := map[types.UID]*trash.Volume{}
	for _, v := range c.Volumes {
		byUID[v.UID] = v
	}
	going := map[types.UID]*Purged{}
	for _, one := range p.Going() {
		if byUID[one.uid] == nil && one.renewed != nil {
			one.uid, one.renewed = one.renewed.UID, nil
		}
		switch v := byUID[one.uid]; {
		case v != nil:
			if one.Left = p.objection(c, one, v); one.Left == "" {
				going[v.UID] = one
			}
		case one.letGo:
			one.Gone = true
		default:
			one.Left = "its object has vanished before it was purged, so its disk may still exist"
		}
	}
	// Volumes that share a disk go together or not at all, so one that stays can hold back another.
	for again := true; again; {
		again = false
		for uid, one := range going {
			for _, other := range c.Sharing(byUID[uid]) {
				if !one.letGo && going[other.UID] == nil && !isLetGo(c, other) && other.Name != RenewedName(byUID[uid]) {
					one.Left, again = "volume "+other.Name+" names the same disk, or a path inside it", true
					delete(going, uid)
					break
				}
			}
		}
	}
	due := map[*Purged]*trash.Volume{}
	for uid, one := range going {
		if v := byUID[uid]; one.isReady(c, v) {
			due[one] = v
		}
	}
	return due
}

func isLetGo(c *trash.Cluster, v *trash.Volume) bool {
	stage := c.Stage(v)
	return stage == trash.Purging || stage == trash.Going
}

// objection says why a volume stays, whatever becomes of others.
func (p *Purge) objection(c *trash.Cluster, one *Purged, v *trash.Volume) string {
	stage, claimIsGoing := c.Stage(v), c.ClaimIsGoing(v)
	// A volume that gets no trash may be gone by the next look.
	one.letGo = isLetGo(c, v) || claimIsGoing && v.Policy == trash.Delete && !v.Deleting
	switch {
	case v.ClaimUID != one.claim:
		return "it has been restored or bound again meanwhile"
	case isLetGo(c, v):
		return ""
	case c.HalfRestored(v) && !claimIsGoing:
		return "it is being restored. Finish that, and then delete its claim: " + v.RestoreCommand()
	case stage == trash.Free:
		return "it is not in the trash, but free for a claim"
	case stage == trash.InUse && !claimIsGoing:
		return "it is not in the trash: " + v.Claim.String() + " uses it"
	case v.Policy != trash.Delete && v.Record == nil:
		return "its owner has set " + string(v.Policy) + ", and Keeper purges only what Kubernetes would have deleted"
	case v.Kept(c.Settings):
		return "it is kept. To take that back run: " + phrase.Command("keeper", "unkeep", "pv/"+v.Name)
	case v.Record != nil && v.Record.Cluster != c.ID:
		return "it was put in the trash in another cluster"
	case !p.named && (v.KeptClaim || v.Record != nil && v.Record.PurgeAt.IsZero()):
		return "it has no time limit, as when its claim was kept. To delete it all the same run: " + v.PurgeCommand()
	}
	return ""
}

// isReady is false for a volume that only has to be waited for.
func (one *Purged) isReady(c *trash.Cluster, v *trash.Volume) bool {
	switch {
	case isLetGo(c, v):
		one.waitsFor = "its provisioner has not deleted it yet"
	case c.ClaimIsGoing(v):
		one.waitsFor = "its claim is still terminating, as it is while a pod uses it"
	case slices.ContainsFunc(c.Sharing(v), c.ClaimIsGoing):
		one.waitsFor = "a claim that is still terminating uses the same disk"
	case one.renewed != nil:
		one.waitsFor = "it was deleted, and a finalizer holds its object. Its disk is now that of volume " + one.renewed.Name
	default:
		one.waitsFor = "the command has ended first"
		return true
	}
	return false
}

// advance makes the next write for a volume that is held or in the trash.
func (one *Purged) advance(ctx context.Context, client cluster.Cluster, c *trash.Cluster, v *trash.Volume) (err error) {
	switch {
	case v.Deleting:
		// Without a finalizer of its own, a provisioner lets such an object go and leaves the disk.
		one.renewed, err = Renew(ctx, client, c, trash.Rules{}, v)
	case v.Record != nil && v.Record.Claim != v.ClaimUID:
		// The hold lets a purge pass only for the claim of the record.
		err = Apply(ctx, client, c.Rescue(v, trash.Rules{}))
	default:
		if err = Apply(ctx, client, trash.Purge(v)); err == nil {
			one.letGo, one.waitsFor = true, "its provisioner has not deleted it yet"
		}
	}
	return err
}
