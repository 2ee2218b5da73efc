package audit

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
)

// Standing says how safe the data of a claim is now.
type Standing string

// The standings.
const (
	// Exposed means that one deletion would lose the disk.
	Exposed Standing = "exposed"
	// Unknown means that the answer lies in what could not be read.
	Unknown Standing = "unknown"
	// Covered means that the claim can go, and that its disk would go to the trash.
	Covered Standing = "covered"
	// Retained means that the claim can go, and that its volume would stay with the data.
	Retained Standing = "retained"
	// Kept means that the API server refuses to delete the claim, and that nothing gets round that.
	Kept Standing = "kept"
	// Disposable is Exposed for a claim that is temporary, or says that it is not to be kept.
	Disposable Standing = "disposable"
	// Unbound means that the claim has no volume, and so no data.
	Unbound Standing = "unbound"
)

// Standings lists them all, the gravest first.
func Standings() []Standing {
	return []Standing{Exposed, Unknown, Covered, Retained, Kept, Disposable, Unbound}
}

// Picture says how safe each claim is. It is also part of the command's JSON.
type Picture struct {
	// Summary has each standing. It is nil if the claims cannot be listed.
	Summary map[Standing]Total `json:"summary"`
	// Claims come by standing, and then the largest first.
	Claims []Claim `json:"claims"`
}

// Total counts claims and their storage.
type Total struct {
	Claims int   `json:"claims"`
	Bytes  int64 `json:"bytes"`
}

// Claim is one claim in the Picture.
type Claim struct {
	object.Ref `json:",inline"`
	Bytes      int64    `json:"bytes"`
	Volume     string   `json:"volume,omitempty"`
	Standing   Standing `json:"standing"`
	// Why follows "because". It is set for Exposed and Unknown.
	Why string `json:"why,omitempty"`
	// Threats come with the longest chain first. They leave out the deletion by hand of an unguarded claim, or of its Namespace.
	Threats []Threat `json:"threats"`

	// exposure is set if the claim's own deletion would lose the disk.
	exposure trash.Exposure
}

// The exposures of the volumes that the trash has no say in.
const (
	recycled      trash.Exposure = "the reclaim policy is Recycle"
	volumeDeleted trash.Exposure = "the volume is being deleted"
)

// prospect is what becomes of a disk if only its claim is deleted.
type prospect struct {
	disk     cascade.Disk
	exposure trash.Exposure
	// unread says why the disk is cascade.DiskUnknown.
	unread string
}

func (a *auditor) prospectOf(claim *object.Object) prospect {
	unknown := func(why string) prospect { return prospect{disk: cascade.DiskUnknown, unread: why} }
	if a.disks == nil && a.storage[claim.Ref].Unbound {
		return prospect{disk: cascade.DiskNone}
	}
	if a.disks == nil {
		return unknown("volumes cannot be read")
	}
	whole, v := a.disks.Claims[claim.Ref], a.disks.byClaim[claim.Ref]
	switch {
	case whole == nil || whole.UID != claim.UID:
		return unknown("the claim was not read whole")
	case v == nil && whole.Volume != "" && whole.Pending == nil:
		return unknown("its volume was not found")
	case v == nil:
		return prospect{disk: cascade.DiskNone}
	case v.Policy == corev1.PersistentVolumeReclaimRecycle:
		return prospect{disk: cascade.DiskWiped, exposure: recycled}
	case v.Policy != trash.Delete && v.Deleting:
		return prospect{disk: cascade.DiskAbandoned, exposure: volumeDeleted}
	}
	byNamespace := slices.ContainsFunc(a.hold.Rules.Policies, func(p trash.Policy) bool { return p.Spec.NamespaceSelector != nil })
	switch outlook, known := a.outlook(claim); {
	case v.Policy != trash.Delete && v.Record == nil:
		return prospect{disk: cascade.DiskStays}
	case !known:
		return unknown("the trash's admission policy cannot be read")
	case byNamespace && a.disks.Metadata(namespaceRef(claim.Ref.Namespace)) == nil:
		return unknown("its Namespace cannot be read")
	case outlook.Exposure != "" && a.Guard.Enforced() && !a.Guard.Settings.CoversNamespace(claim.Ref.Namespace):
		return prospect{disk: cascade.DiskWiped, exposure: trash.OutOfScope}
	case outlook.Exposure != "":
		return prospect{disk: cascade.DiskWiped, exposure: outlook.Exposure}
	}
	return prospect{disk: cascade.DiskTrashed}
}

func (a *auditor) drawPicture(ctx context.Context) Picture {
	p := Picture{Claims: []Claim{}}
	if cluster.LookAt(ctx, a.View, cluster.Any(object.ClaimKind, a.Namespace)).Unreadable != "" {
		return p
	}
	p.Summary = map[Standing]Total{}
	for _, standing := range Standings() {
		p.Summary[standing] = Total{}
	}
	for _, o := range a.claims {
		c := a.judge(o)
		total := p.Summary[c.Standing]
		p.Claims, p.Summary[c.Standing] = append(p.Claims, c), Total{Claims: total.Claims + 1, Bytes: total.Bytes + c.Bytes}
	}
	slices.SortFunc(p.Claims, func(x, y Claim) int {
		return cmp.Or(compareStandings(x.Standing, y.Standing), cmp.Compare(y.Bytes, x.Bytes), object.CompareRefs(x.Ref, y.Ref))
	})
	return p
}

func compareStandings(x, y Standing) int {
	return cmp.Compare(slices.Index(Standings(), x), slices.Index(Standings(), y))
}

// judge goes by the worst that one deletion can do to the claim's disk.
func (a *auditor) judge(o *object.Object) Claim {
	c := Claim{Ref: o.Ref, Standing: Kept, Threats: append([]Threat{}, a.chains[o.Ref]...)}
	if size, err := resource.ParseQuantity(a.storage[o.Ref].Size); err == nil {
		c.Bytes = size.Value()
	}
	if a.disks != nil && a.disks.byClaim[o.Ref] != nil {
		c.Volume = a.disks.byClaim[o.Ref].Name
	}
	own, guarded := a.prospectOf(o), a.Guard.Keeps(o)
	var standings []Standing
	if !guarded {
		standings = append(standings, standingOf(own.disk))
	}
	for _, threat := range c.Threats {
		// A volume that is deleted under its claim only waits for that to go.
		if threat.takes != theVolume || threat.Disk != cascade.DiskStays {
			standings = append(standings, standingOf(threat.Disk))
		}
	}
	switch {
	case len(standings) > 0:
		c.Standing = slices.MinFunc(standings, compareStandings)
	case a.Guard.Assumed != "":
		c.Standing, own.unread = Unknown, "the guard cannot be read"
	case a.seen[namespaceRef(o.Ref.Namespace)] == nil:
		c.Standing, own.unread = Unknown, "its Namespace cannot be read"
	}
	switch {
	case c.Standing == Unknown:
		c.Why = cmp.Or(own.unread, "part of what would take it cannot be read")
	case c.Standing != Exposed:
	case !guarded && isDisposable(o):
		c.Standing = Disposable
	case own.exposure != "" && (!guarded || slices.ContainsFunc(c.Threats, func(t Threat) bool { return t.byHand && standingOf(t.Disk) == Exposed })):
		c.exposure = own.exposure
		c.Why, _ = a.explainExposure(own.exposure)
	default:
		c.Why = "one removal takes both the disk and what protects it"
	}
	return c
}

func standingOf(disk cascade.Disk) Standing {
	switch disk {
	case cascade.DiskWiped, cascade.DiskAbandoned:
		return Exposed
	case cascade.DiskTrashed:
		return Covered
	case cascade.DiskStays:
		return Retained
	case cascade.DiskNone:
		return Unbound
	}
	return Unknown
}

func isDisposable(o *object.Object) bool { return o.SaysNo() || !o.MeantToLast() }
