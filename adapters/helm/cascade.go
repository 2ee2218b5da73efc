package helm

import (
	"fmt"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// Removal is how a tool runs Helm's uninstall.
type Removal struct {
	// Tool is the subject of a sentence about it.
	Tool string
	// Retries is true if the tool tries again after a refusal, by when Keeper has sealed the record.
	Retries                       bool
	KeepHistory, NoHooks, Orphans bool
	// Namespace, if set, is where it looks for the objects whose documents name none.
	Namespace string

	byHand bool
}

// Remove implements cascade.Remover.
func (*Tool) Remove(w *cascade.Walk, key object.AppKey, byHand bool) {
	a := w.App(key)
	if a.Snapshot == nil {
		Uninstalls(w, nil, key, Removal{Tool: "Helm"})
		return
	}
	switch parent := ReleaseOf(a.Snapshot).Parent; {
	case byHand:
		Uninstalls(w, nil, key, Removal{Tool: "Helm", byHand: true})
		if parent.Object != nil && !parent.Leaving {
			w.Suggest(cascade.AppRef(key), fmt.Sprintf("%s drives it, and may install it again. To preview the deletion of that instead, run:", parent.Object.Ref),
				app.ObjectCommand("preview", parent.Object.Ref))
		}
	case parent.Uninstall.Never:
		Abandon(w, nil, key, parent.Tool+" does not uninstall it")
	default:
		n := Uninstalls(w, nil, key, Removal{Tool: parent.Tool, Retries: parent.ChecksRecord, byHand: !a.Parent.Driven})
		if n != nil && parent.DeleteNamespaceOption != "" {
			w.RemoveNamed(n, a.NamespaceOf(object.Ref{}), cascade.Attempt{
				Cause: parent.DeleteNamespaceOption, Option: parent.DeleteNamespaceOption, Remedy: "In Git, turn " + parent.DeleteNamespaceOption + " off",
			})
		}
	}
}

// Uninstalls follows Helm's uninstall, which goes by the stored manifest and never by a live mark. It returns the release's node, if it has added one.
func Uninstalls(w *cascade.Walk, above *cascade.Node, key object.AppKey, how Removal) *cascade.Node {
	n, a := w.Open(above, key, cascade.Deleted, how.Tool+" uninstalls it")
	if n == nil {
		return nil
	}
	release, refused := ReleaseOf(a.Snapshot), false
	if release.Gone() {
		n.Cause = "uninstalled before; only its history is left"
	} else {
		refused = removeDocuments(w, n, release, how)
	}
	switch {
	case how.KeepHistory:
		w.Records(n, a, cascade.Stays, "the history is kept")
	case refused && release.Content().Hooks.PostDelete && !how.NoHooks:
		w.Records(n, a, cascade.Stays, "a second uninstall has to run the post-delete hooks")
	case refused && !a.Parent.Driven:
		w.Records(n, a, cascade.Stays, "Keeper leaves the history of a refused uninstall")
	default:
		RemoveHistory(w, n, a)
	}
	if refused {
		w.Note(n.Ref, "The uninstall deletes the rest and then fails. Keeper's controller finishes it, or says in the Retention how to.")
	}
	return n
}

// RemoveHistory deletes a release's records.
func RemoveHistory(w *cascade.Walk, n *cascade.Node, a *cascade.App) {
	w.Records(n, a, cascade.Deleted, "Helm's history")
}

// Abandon shows a release that nothing uninstalls.
func Abandon(w *cascade.Walk, above *cascade.Node, key object.AppKey, cause string) {
	if n, a := w.Open(above, key, cascade.Stays, cause); n != nil {
		w.LeaveEntries(n, a, "not uninstalled")
		w.Records(n, a, cascade.Stays, "not uninstalled")
	}
}

func removeDocuments(w *cascade.Walk, n *cascade.Node, release *Release, how Removal) (refused bool) {
	content := release.Content()
	if hooks := content.Hooks.OnDelete; len(hooks) > 0 && !how.NoHooks {
		message := fmt.Sprintf("The uninstall runs %s. A hook can delete anything, or make the uninstall fail.", phrase.Some(hooks, 2*mostNamed))
		risk, stake := w.ReachOf(content.Hooks.Reach, content.Namespace)
		if risk != cascade.RiskNone {
			message += " Its mounts or its rights reach data. " + stake
		}
		w.MayTake(n.Ref, risk, message)
	}
	for _, doc := range cascade.ContainersLast(content.Documents, func(doc manifest.Document) object.Ref { return doc.Ref }) {
		refused = removeDocument(w, n, release, doc, how) || refused
	}
	if !refused && !how.NoHooks { // a hook deletes them, once all else has gone
		for _, leftover := range content.Leftovers {
			w.RemoveNamed(n, leftover, cascade.Attempt{Route: cascade.Listed, Cause: "an upgrade has replaced it"})
		}
	}
	for _, claim := range content.Hooks.Claims {
		w.Leave(n, claim, "a hook, which is not in the manifest")
	}
	if len(content.CRDFiles) > 0 {
		w.Note(n.Ref, "The CRDs in its chart's crds/ folder stay, as with every uninstall.")
	}
	return refused
}

func removeDocument(w *cascade.Walk, n *cascade.Node, release *Release, doc manifest.Document, how Removal) (refused bool) {
	if how.Namespace != "" && doc.Unplaced && doc.Ref.Namespace != "" {
		w.Leave(n, doc.Ref, "left behind, as the uninstall looks for it in the new namespace")
		doc.Ref.Namespace = how.Namespace
	}
	o := w.Find(doc.Ref).Object
	if doc.Skipped() {
		w.Leave(n, doc.Ref, whySkipped(w, doc, o))
		return false
	}
	if doc.Unserved {
		// Seen with Helm 3.19: with the kind still in its cache, it gets "not found" and goes on.
		w.MayAlso(n.Ref, "The cluster does not serve %s in version %s. Helm then fails and deletes nothing, unless its cache still has that kind.",
			doc.Ref.GroupKind(), doc.Version)
	}
	if o != nil {
		if owner, ok := o.App(); ok && owner != (object.AppKey{Namespace: release.Content().Namespace, Name: release.Key.Name}) {
			w.MayAlso(doc.Ref, "It now belongs to %s. Helm deletes it all the same before version 4.3, and skips it from then on.", owner.Title())
		}
	}
	return w.RemoveNamed(n, doc.Ref, attemptOn(release, doc, how))
}

func attemptOn(release *Release, doc manifest.Document, how Removal) cascade.Attempt {
	by := cascade.Attempt{
		Route: cascade.Listed, Cause: "in the manifest", Orphans: how.Orphans, ByPerson: how.byHand,
		IgnoresMarks: "An uninstall reads only Helm's keep, and only in the stored manifest.", Remedy: "Have the chart render " + KeepAnnotation,
		Sealable: true, SealSuffices: how.byHand && !release.Parent.ChecksRecord && !release.misreadsSeals() && !doc.MayBeMapped(),
	}
	switch {
	case doc.Edit.Unkeep:
		by.Cause += ", and Keeper has taken out the chart's keep"
	case doc.Keep:
		by.SourceKeeps, by.IgnoresMarks, by.Remedy = true, "An uninstall does not look inside a List.", "Move it out of the chart's List"
	case release.Parent.RenderKeep != nil:
		by.Remedy = release.Parent.RenderKeep(doc.Ref)
	}
	if how.Retries {
		by.Absorbed = how.Tool + " fails once, and its retry skips it"
	}
	return by
}

// KeepAnnotation is Helm's keep, as a chart writes it.
const KeepAnnotation = object.PolicyKey + ": " + object.PolicyKeep

func whySkipped(w *cascade.Walk, doc manifest.Document, o *object.Object) string {
	switch {
	case doc.Edit.Seal != "" && o != nil:
		return "sealed, " + w.KeptBy(o)
	case doc.Edit.Seal != "":
		return "sealed"
	case doc.Keep:
		return "the chart says keep"
	case o != nil && o.Annotations[object.PolicyKey] != "" && !object.SaysKeep(o.Annotations[object.PolicyKey]):
		return fmt.Sprintf("Helm skips any resource policy, even %q", phrase.OneLine(o.Annotations[object.PolicyKey]))
	}
	return "Helm skips a document with any resource policy, even a List"
}
