package flux

import (
	"cmp"
	"slices"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
)

// This file follows kustomize-controller 1.9.

// Changes implements cascade.Changer.
func (Kustomizations) Changes(parent object.Ref) bool { return parent.GroupKind() == kustomizationKind }

// Sort implements cascade.Sorter, for `flux build kustomization --recursive`. Each object has the labels of its Kustomization.
func (ks Kustomizations) Sort(target object.Ref, objects []*unstructured.Unstructured) app.Change {
	nested := map[object.Ref]bool{}
	for _, u := range objects {
		ref := object.NewRef(u.GroupVersionKind().GroupKind(), u.GetNamespace(), u.GetName())
		nested[ref] = ks.Changes(ref)
	}
	change := app.Change{target: {}}
	for _, u := range objects {
		parent := kustomizationOf(&object.Object{Labels: u.GetLabels()})
		if !nested[parent] {
			parent = target
		}
		change[parent] = app.Manifests{Objects: append(change[parent].Objects, u)}
	}
	return change
}

// Outline implements cascade.Changer.
func (Kustomizations) Outline(r *cascade.Reading, s *cascade.Step) cascade.Outline {
	live, next := cascade.Versions[kustomizev1.Kustomization](r, s)
	if next == nil {
		return cascade.Outline{}
	}
	outline := cascade.Outline{OnlyNamespace: next.Spec.TargetNamespace, Remote: next.Spec.KubeConfig != nil}
	if live == nil {
		outline.Differs = "it is new"
		return outline
	}
	a, b := live.Spec, next.Spec
	outline.Differs = firstDifference([]difference{
		{"spec.sourceRef", sourceOfKustomization(live), sourceOfKustomization(next)}, {"spec.path", a.Path, b.Path},
		{"spec.targetNamespace", a.TargetNamespace, b.TargetNamespace}, {"spec.namePrefix", a.NamePrefix, b.NamePrefix}, {"spec.nameSuffix", a.NameSuffix, b.NameSuffix},
		{"spec.patches", a.Patches, b.Patches}, {"spec.components", a.Components, b.Components}, {"spec.postBuild", a.PostBuild, b.PostBuild},
		{"spec.commonMetadata", a.CommonMetadata, b.CommonMetadata}, {"spec.force", false, !a.Force && b.Force}, {"spec.suspend", false, a.Suspend && !b.Suspend},
	})
	return outline
}

func sourceOfKustomization(k *kustomizev1.Kustomization) object.Ref {
	return sourceNamed(k.Spec.SourceRef.Kind, cmp.Or(k.Spec.SourceRef.Namespace, k.Namespace), k.Spec.SourceRef.Name)
}

// Change implements cascade.Changer.
func (ks Kustomizations) Change(w *cascade.Walk, n *cascade.Node, s *cascade.Step) {
	live, next := cascade.Versions[kustomizev1.Kustomization](w.Reading, s)
	if next == nil || !s.Applies {
		return
	}
	var present []object.Ref
	if live != nil && live.Status.Inventory != nil {
		var complete bool
		if present, complete = inventoryOf(live); !complete {
			w.Missed(s.Parent, "its inventory is malformed", true)
		}
	}
	if next.Spec.KubeConfig != nil {
		if mayDeleteRemotely(s, present) {
			w.Elsewhere(s.Parent, "Flux applies and prunes in the cluster that spec.kubeConfig names.", "")
		}
		return
	}
	if next.Spec.Suspend {
		noteSuspended(w, s)
	}
	w.NoteIfMisrendered(s, present)
	// The commit may reach a Kustomization before its own next manifest does, so each of its two specs counts.
	forces := next.Spec.Force || live != nil && live.Spec.Force
	for _, m := range s.Sends(present) {
		apply(w, n, m, forces)
	}
	if live != nil {
		ks.pruneDropped(w, n, s, present, live, next)
	}
	if len(s.Manifests) > 0 && editsItsBuild(next.Spec) && kustomizationOf(s.Manifests[0].Metadata(w.Tools.Vocabulary)).Name == "" {
		w.Note(s.Parent, "The manifests are taken as they are, without the patches, components, names and variables of its spec. flux build kustomization applies those.")
	}
}

func editsItsBuild(spec kustomizev1.KustomizationSpec) bool {
	return len(spec.Patches)+len(spec.Components) > 0 || spec.PostBuild != nil || spec.NamePrefix+spec.NameSuffix != ""
}

// mayDeleteRemotely is true if an object is dropped, or is of a kind whose change can delete data. What it is like now cannot be seen.
func mayDeleteRemotely(s *cascade.Step, present []object.Ref) bool {
	kinds := []string{"StatefulSet", object.ClaimKind.Kind, object.VolumeKind.Kind, Kind.Kind, kustomizationKind.Kind}
	return slices.ContainsFunc(present, func(ref object.Ref) bool { return !s.Lists(ref) || slices.Contains(kinds, ref.Kind) })
}

func apply(w *cascade.Walk, n *cascade.Node, m *cascade.Manifest, forces bool) {
	o, next := w.Existing(m), m.Metadata(w.Tools.Vocabulary)
	if o == nil || !writesOver(o, next) {
		return
	}
	how := cascade.Applying{Managers: []string{"kustomize-controller"}}
	if says(o, "force", "enabled") || says(next, "force", "enabled") {
		how.Force = kustomizationKind.Group + "/force"
	} else if forces {
		how.Force = "spec.force"
	}
	w.Update(n, o, m, how)
}

// writesOver is false if Flux leaves an object that exists as it is.
func writesOver(live, next *object.Object) bool {
	ignored := func(o *object.Object) bool { return says(o, "reconcile", "disabled") || says(o, "ssa", "ignore") }
	return !ignored(live) && !ignored(next) && !says(next, "ssa", "IfNotPresent")
}

func (ks Kustomizations) pruneDropped(w *cascade.Walk, n *cascade.Node, s *cascade.Step, present []object.Ref, live, next *kustomizev1.Kustomization) {
	pruner := *ks.Names().Pruner
	for _, ref := range cascade.ContainersLast(present, func(ref object.Ref) object.Ref { return ref }) {
		by := cascade.PrunedBy(pruner, nil, "no longer in its source")
		switch {
		case slices.Contains(s.Racing, ref):
			by.Cause, by.Race = "not under its old path", "it survives only if the Kustomization gets its new spec before it sees the commit"
		case s.Lists(ref):
			continue
		case live.Spec.Prune != next.Spec.Prune:
			by.Race = "spec.prune changes in the same commit, and either value may count"
		case w.Going(s.Parent):
			by.Race = "the Kustomization prunes it if it sees the commit before it is deleted"
		}
		o := w.Find(ref).Object
		why := cmp.Or(whySkipped(o, s.Parent), takenOverFirst(w, o, live, next))
		if !live.Spec.Prune && !next.Spec.Prune {
			why = "spec.prune is false"
		}
		switch {
		case why == "":
			if w.RemoveNamed(n, ref, by) {
				w.Fails(s.Parent, "The guard refuses to let it prune %s. It fails, and what depends on it waits, until the object says %s: %s. Keeper's controller writes that.",
					ref, pruner.Marker.Key, pruner.Marker.Value)
			}
		case !s.Lists(ref):
			w.Leave(n, ref, "no longer in its source, but "+why)
		}
	}
}

// takenOverFirst says why the move of an object, which may be nil, is no race: the Kustomization waits for the new one to apply the commit.
func takenOverFirst(w *cascade.Walk, o *object.Object, live, next *kustomizev1.Kustomization) string {
	if o == nil {
		return ""
	}
	for _, m := range w.AppliedNext(o.Ref) {
		to := m.By.Parent
		if to.GroupKind() != kustomizationKind || !waitsFor(live, to) || !waitsFor(next, to) || !writesOver(o, m.Metadata(w.Tools.Vocabulary)) {
			continue
		}
		// With a new spec, the other one may report the commit as applied before it has the object.
		other, _ := cascade.Versions[kustomizev1.Kustomization](w.Reading, m.By)
		if other != nil && sourceOfKustomization(other) == sourceOfKustomization(live) && (Kustomizations{}).Outline(w.Reading, m.By).Differs == "" {
			return to.String() + ", which it depends on, takes it over first"
		}
	}
	return ""
}

func waitsFor(k *kustomizev1.Kustomization, other object.Ref) bool {
	for _, dependency := range k.Spec.DependsOn {
		if dependency.ReadyExpr == "" && dependency.Name == other.Name && cmp.Or(dependency.Namespace, k.Namespace) == other.Namespace {
			return true
		}
	}
	return false
}

// ReadersOfChanged implements cascade.InputFinder.
func (Kustomizations) ReadersOfChanged(r *cascade.Reading, m *cascade.Manifest) []object.Ref {
	return readersOfChanged(r, m, kustomizationKind, func(k *kustomizev1.Kustomization) bool {
		return sourceOfKustomization(k) == m.Ref || k.Spec.PostBuild != nil && slices.ContainsFunc(k.Spec.PostBuild.SubstituteFrom, func(from kustomizev1.SubstituteReference) bool {
			return m.Ref == object.Ref{Kind: from.Kind, Namespace: k.Namespace, Name: from.Name}
		})
	})
}
