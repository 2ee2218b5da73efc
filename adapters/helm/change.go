package helm

import (
	"maps"
	"slices"
	"strings"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
)

// This file follows the upgrade of Helm 3.19 and 4.3. Their --force writes over an object, and never deletes it.

// Upgrade is how a tool runs Helm's upgrade.
type Upgrade struct {
	// Tool is the subject of a sentence about it.
	Tool string
	// TakesOver is true if it adopts objects that are not the release's.
	TakesOver, NoHooks bool
	// Reinstalls is true if the release has just been uninstalled.
	Reinstalls bool
}

// ReadManifests implements app.ManifestReader.
func (*Tool) ReadManifests(data []byte) (app.Manifests, error) { return manifest.ReadPrinted(data) }

// Changes implements cascade.Changer.
func (*Tool) Changes(parent object.Ref) bool {
	return parent.Group == "" && parent.Kind == object.ReleaseKind
}

func keyOf(s *cascade.Step) object.AppKey {
	return object.AppKey{Namespace: s.Parent.Namespace, Name: s.Parent.Name}
}

// Outline implements cascade.Changer.
func (*Tool) Outline(r *cascade.Reading, s *cascade.Step) cascade.Outline {
	outline := cascade.Outline{Namespace: s.Parent.Namespace, RunsHooks: true}
	if a := r.App(keyOf(s)); a.Snapshot != nil && a.Readable() {
		outline.Namespace = a.Content().Namespace
	}
	return outline
}

// Change implements cascade.Changer.
func (*Tool) Change(w *cascade.Walk, n *cascade.Node, s *cascade.Step) {
	how := Upgrade{Tool: "Helm"}
	if a := w.App(keyOf(s)); a.Snapshot != nil && a.Parent.Driven {
		how = Upgrade{Tool: a.Parent.Tool, TakesOver: true} // its driver has a setting for that
	}
	if s.Applies {
		Upgrades(w, n, keyOf(s), s, how)
	}
}

// Upgrades follows Helm's upgrade of a release to a step's manifests, or its install if there is no such release.
func Upgrades(w *cascade.Walk, above *cascade.Node, key object.AppKey, s *cascade.Step, how Upgrade) {
	cause := how.Tool + " upgrades it"
	_, a := w.Open(above, key, cascade.Changed, cause)
	n, present := w.Enter(above, cascade.AppRef(key), cause), []object.Ref(nil)
	if a != nil && !a.Gone() && !how.Reinstalls {
		present = upgradedFrom(w, ReleaseOf(a.Snapshot))
		if !how.NoHooks {
			renewHooks(w, n, ReleaseOf(a.Snapshot), s)
		}
	}
	w.NoteIfMisrendered(s, present)
	for _, m := range s.Sends(present) {
		o := w.Existing(m)
		if o == nil || w.Going(m.Ref) && !s.Worst {
			continue
		}
		if owner, _ := o.App(); !how.TakesOver && owner.Name != key.Name && !slices.Contains(present, m.Ref) {
			w.Fails(s.Parent, "%s exists and is not the release's. %s fails on it, unless it is told to take ownership.", m.Ref, how.Tool)
		}
		w.Update(n, o, m, cascade.Applying{Managers: w.Tools.ChartManagers()})
	}
	for _, ref := range present {
		if !s.Lists(ref) || slices.Contains(s.Racing, ref) {
			drop(w, n, ref, s)
		}
	}
}

// upgradedFrom lists the objects that an upgrade starts from: those of the last revision that was deployed, or else of the newest.
func upgradedFrom(w *cascade.Walk, release *Release) (refs []object.Ref) {
	content := release.Content()
	if deployed := release.deployed; deployed != nil {
		if w.Missed(deployed.Object.Ref, deployed.Unreadable, true); deployed.Content != nil {
			content = deployed.Content
		}
	}
	for _, doc := range content.Documents {
		refs = append(refs, doc.Ref)
	}
	return refs
}

// drop deletes an object that has left the chart. Only the live object counts here, and only the exact word.
func drop(w *cascade.Walk, n *cascade.Node, ref object.Ref, s *cascade.Step) {
	o, race := w.Find(ref).Object, ""
	if s.Lists(ref) {
		race = "it survives only if the new values arrive no later than the new chart"
	}
	switch {
	case o == nil || o.Annotations[object.PolicyKey] != object.PolicyKeep:
		refused := w.RemoveNamed(n, ref, cascade.Attempt{
			Route: cascade.Listed, Cause: "no longer in the chart", Race: race,
			IgnoresMarks: "An upgrade reads only Helm's keep, and only on the live object.", Remedy: "First give it the annotation " + KeepAnnotation,
		})
		if refused {
			w.Fails(s.Parent, "The guard refuses the deletion of %s. That fails an upgrade by Helm 4 until Keeper's controller has tagged the object.", ref)
		}
	case o.Tagged():
		w.Leave(n, ref, "no longer in the chart, but "+w.KeptBy(o))
	default:
		w.Leave(n, ref, "no longer in the chart, but it has Helm's keep")
	}
}

// renewHooks deletes the claims and the Namespaces that are hooks of an upgrade, which Helm makes anew. Other hooks hold nothing.
func renewHooks(w *cascade.Walk, n *cascade.Node, release *Release, s *cascade.Step) {
	hooks := map[object.Ref]*object.Object{}
	for _, claim := range release.Content().Hooks.Claims { // for manifests that come without their hooks
		hooks[claim] = w.Find(claim).Object
	}
	for _, m := range s.Hooks {
		if next := m.Metadata(w.Tools.Vocabulary); next.HoldsData() || m.Ref.GroupKind() == object.NamespaceKind {
			hooks[m.Ref] = next
		}
	}
	for _, ref := range slices.SortedFunc(maps.Keys(hooks), object.CompareRefs) {
		hook := hooks[ref]
		if hook == nil || s.Lists(ref) {
			continue
		}
		events := slices.DeleteFunc(hook.HookEvents(), func(event string) bool { return event != "pre-upgrade" && event != "post-upgrade" })
		if policy := strings.TrimSpace(hook.Annotations[object.HookDeleteKey]); len(events) == 0 || policy == "hook-failed" {
			continue
		}
		by := cascade.Attempt{
			Cause:        "a " + events[0] + " hook, which Helm makes anew",
			IgnoresMarks: "Helm reads no mark on a hook.",
			Remedy:       "Take pre-upgrade and post-upgrade out of its " + object.HookKey,
		}
		if w.RemoveNamed(n, ref, by) {
			w.Fails(s.Parent, "The guard refuses the deletion of the hook %s, so the upgrade fails.", ref)
		}
	}
}
