package audit

import (
	"cmp"
	"context"
	"slices"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/graph"
)

// Threat is one step that would take a claim, its volume or its disk.
type Threat struct {
	// When completes "it goes".
	When string `json:"when"`
	// Chain leads from what is removed towards the claim, which it leaves out. The removal of any link takes what follows it.
	Chain []object.Ref `json:"chain"`
	// Disk is what becomes of the data.
	Disk cascade.Disk `json:"disk"`

	takes target
	// byHand is true for a deletion that no tool makes, and that removes no app.
	byHand bool
	// local is true if what is removed is in the audited namespace.
	local bool
}

// target is what a Threat takes.
type target int

const (
	theClaim target = iota
	// theVolume goes without its claim, and is the last link of the chain.
	theVolume
	// theDisk goes with its storage system, which is the last link.
	theDisk
)

// chains has the threats to each claim, and to each volume that no claim has.
type chains map[object.Ref][]Threat

// findChains previews each removal as keeper preview would, so the two agree even on one that takes the guard or the hold along.
func (a *auditor) findChains(ctx context.Context) {
	owners := a.topOwners(ctx)
	a.chains = graph.Ask(ctx, a.graph, func(g *cascade.Graph) chains {
		found, done := chains{}, map[object.Ref]bool{}
		add := func(result *cascade.Result, how Threat) { a.addLosses(found, result, how) }
		remove := func(o *object.Object, byHand bool) {
			if o != nil && !done[o.Ref] {
				done[o.Ref] = true
				add(g.Delete(o), Threat{byHand: byHand, local: o.Ref.Namespace == a.Namespace})
			}
		}
		for _, r := range a.Apps {
			if r.Exists() && r.Key.IsRelease() {
				add(g.RemoveByHand(r.Key), Threat{local: a.inScope(r)})
			}
			if r.Exists() && r.Parent.Object != nil && g.Drives(r.Parent.Object) {
				remove(r.Parent.Object, false)
			}
		}
		for _, o := range a.Scanned {
			if g.Drives(o) {
				a.isParent[o.Ref] = true
				remove(o, false)
			} else if o.Ref.GroupKind() == object.CRDKind && slices.ContainsFunc(a.threats.Direct(o.Ref), func(t cascade.Threat) bool { return t.App == nil }) {
				remove(o, false) // its prune may take the disks of a storage system
			}
		}
		// The audit of one namespace has not read the others' releases, and goes by the object.
		for _, o := range a.surroundings {
			if key, named := o.App(); named && len(a.Listers(o.Ref)) == 0 && a.MayExist(o) && !object.SaysKeep(o.Annotations[object.PolicyKey]) {
				add(g.Delete(o), Threat{Chain: []object.Ref{cascade.AppRef(key)}})
			}
		}
		for _, o := range owners {
			remove(o, true)
		}
		a.addNamespaces(g, found)
		return found
	})
	a.addPrunes()
	a.addLaterLosses(ctx)
	for _, threats := range a.chains {
		slices.SortStableFunc(threats, func(x, y Threat) int {
			return cmp.Or(cmp.Compare(len(y.Chain), len(x.Chain)), cmp.Compare(x.When, y.When))
		})
	}
}

// addLosses takes in one preview. The chain of how, if any, leads to the preview's target.
func (a *auditor) addLosses(found chains, result *cascade.Result, how Threat) {
	if result == nil || len(result.DataLoss)+len(result.StorageRemovals) == 0 {
		return
	}
	nodes := map[object.Ref]*cascade.Node{}
	result.Target.Each(func(n *cascade.Node) { nodes[n.Ref] = n })
	add := func(to object.Ref, last *cascade.Node, takes target, disk cascade.Disk) {
		threat := how
		threat.Chain, threat.takes, threat.Disk = slices.Concat(how.Chain, chainTo(last)), takes, disk
		if len(threat.Chain) > 0 {
			threat.When = "with " + phrase.OneLine(threat.Chain[0].String())
			found[to] = append(found[to], threat)
		}
	}
	lost := map[object.Ref]bool{}
	for _, loss := range result.DataLoss {
		if lost[loss.Ref] = true; loss.GroupKind() == object.ClaimKind {
			add(loss.Ref, nodes[loss.Ref].Above, theClaim, loss.Disk)
		} else if claim := a.claimOn(loss.Ref); claim != nil {
			add(claim.Ref, nodes[loss.Ref], theVolume, loss.Disk)
		} else {
			add(loss.Ref, nodes[loss.Ref], theVolume, loss.Disk)
		}
	}
	for _, removal := range result.StorageRemovals {
		for _, name := range removal.Volumes {
			at := object.NewRef(object.VolumeKind, "", name)
			if claim := a.claimOn(at); claim != nil {
				at = claim.Ref
			}
			if removal.Effect == cascade.Destroys && !lost[at] {
				add(at, nodes[removal.Ref], theDisk, cascade.DiskWiped)
			}
		}
	}
}

// chainTo leaves out the node of an app that its parent stands for, as a Kustomization does.
func chainTo(last *cascade.Node) (chain []object.Ref) {
	for n := last; n != nil; n = n.Above {
		if !n.IsApp() || n.Kind == object.ReleaseKind || n.Above == nil {
			chain = append(chain, n.Ref)
		}
	}
	slices.Reverse(chain)
	return chain
}

// claimOn returns the claim that a volume is bound to, or nil.
func (a *auditor) claimOn(volume object.Ref) *object.Object {
	if a.disks == nil {
		return nil
	}
	claim := a.storage[volume].Claim
	if v := a.disks.byClaim[claim]; v == nil || v.Name != volume.Name {
		return nil
	}
	return a.seen[claim]
}

// topOwners finds the far ends of the claims' chains of owners.
func (a *auditor) topOwners(ctx context.Context) (tops []*object.Object) {
	for _, claim := range a.claims {
		owners, _ := a.View.Owners(ctx, claim) // what cannot be read is in Unread since the scan
		for _, ref := range owners {
			if o := a.seen[ref]; o != nil && len(o.Owners) == 0 {
				tops = append(tops, o)
			}
		}
	}
	return tops
}

// addNamespaces is for the guarded claims whose Namespace is not guarded. Any other claim can be deleted by hand anyway.
func (a *auditor) addNamespaces(g *cascade.Graph, found chains) {
	withNamespace, done := chains{}, map[string]bool{}
	for _, claim := range a.claims {
		namespace := a.seen[namespaceRef(claim.Ref.Namespace)]
		if namespace == nil || !a.Guard.Keeps(claim) {
			continue
		}
		if !done[namespace.Ref.Name] {
			done[namespace.Ref.Name] = true
			a.addLosses(withNamespace, g.Delete(namespace), Threat{byHand: true})
		}
		found[claim.Ref] = append(found[claim.Ref], withNamespace[claim.Ref]...)
	}
}

// addPrunes adds what no preview has shown: prunes, and removals that begin in another cluster.
func (a *auditor) addPrunes() {
	for ref, threats := range a.threats {
		for _, t := range threats {
			threat, at := Threat{When: t.When(), Chain: []object.Ref{}, Disk: cascade.DiskUnknown}, t.Object
			switch r := a.appOf(t); {
			case r != nil:
				root := cascade.AppRef(r.Key)
				if !r.Key.IsRelease() {
					root = r.Head().Record.Ref
				}
				threat.Chain, threat.local = []object.Ref{root}, a.inScope(r)
			case !t.Direct:
				threat.Chain = []object.Ref{t.Pruned}
			}
			switch {
			case ref.GroupKind() == object.VolumeKind && t.App == nil && t.Direct:
				threat.When, threat.Chain, threat.takes = "with "+ref.String()+", when "+t.Pruner.Name+" prunes that", []object.Ref{ref}, theVolume
				if claim := a.claimOn(ref); claim != nil {
					at, threat.Disk = claim, cascade.DiskStays
				}
			case at.IsClaim():
				threat.Disk = a.diskAfter(at, threat.Chain)
			default:
				continue
			}
			if t.App == nil || a.threatFrom(at.Ref, threat.Chain) == nil {
				a.chains[at.Ref] = append(a.chains[at.Ref], threat)
			}
		}
	}
}

// threatFrom finds a threat to the claim that begins as the chain does, or returns nil.
func (a *auditor) threatFrom(claim object.Ref, chain []object.Ref) *Threat {
	for i, known := range a.chains[claim] {
		if len(chain) > 0 && len(known.Chain) > 0 && known.Chain[0] == chain[0] {
			return &a.chains[claim][i]
		}
	}
	return nil
}

// diskAfter goes by a preview, if there has been one of the same object.
func (a *auditor) diskAfter(claim *object.Object, chain []object.Ref) cascade.Disk {
	if known := a.threatFrom(claim.Ref, chain); known != nil && known.takes == theClaim {
		return known.Disk
	}
	// Only the teardown of its Namespace takes a guarded claim, and that saves the disk if it can.
	if known := a.threatFrom(claim.Ref, []object.Ref{namespaceRef(claim.Ref.Namespace)}); known != nil && a.Guard.Keeps(claim) {
		return known.Disk
	}
	return a.prospectOf(claim).disk
}
