package preview

import (
	"fmt"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// tool is what runs an uninstall.
type tool string

const (
	byHelm     tool = "Helm"
	byFlux     tool = "Flux"
	byFleet    tool = "Fleet"
	byOperator tool = "the operator"
)

// uninstall is how a tool removes a release.
type uninstall struct {
	tool tool
	// retries is true if the tool tries again after a refusal, by when Keeper has sealed the record.
	retries                       bool
	keepHistory, noHooks, orphans bool
}

func (w *walk) uninstallByHand(key object.AppKey) {
	w.uninstall(nil, key, uninstall{tool: byHelm})
	if r := w.release(key); r.Release != nil && r.Parent.Object != nil && !r.Parent.Leaving {
		parent := r.Parent.Object.Ref
		w.notes = append(w.notes, Remark{
			Ref: releaseRef(key), Command: command("preview", parent),
			Message: fmt.Sprintf("%s drives it, and may install it again. To preview the deletion of that instead, run:", parent),
		})
	}
}

// open adds a release to the tree. It returns nil if there is nothing more to do for it.
func (w *walk) open(above *Node, key object.AppKey, fate Fate, cause string) (*Node, *release) {
	r := w.release(key)
	unread := r.unread
	if r.Release != nil {
		if r.Head() == nil {
			return nil, nil
		}
		unread = r.Head().Unreadable
		w.noteWishes(r)
	}
	if unread != "" {
		w.missed(releaseRef(key), unread, true)
		w.put(above, releaseRef(key), Unknown, "cannot be read; "+cause)
		return nil, nil
	}
	return w.put(above, releaseRef(key), fate, cause), r
}

// uninstall follows Helm's uninstall, which goes by the stored manifest and never by a live mark.
func (w *walk) uninstall(above *Node, key object.AppKey, how uninstall) {
	n, r := w.open(above, key, Deleted, string(how.tool)+" uninstalls it")
	if n == nil {
		return
	}
	content, refused := r.Head().Content, false
	if r.Head().Status == record.StatusUninstalled {
		n.Cause = "uninstalled before; only its history is left"
	} else {
		w.noteHooks(r, how)
		// Helm deletes a Namespace last, and a CRD after its instances.
		for _, doc := range inTurn(content.Documents, func(doc manifest.Document) int { return rank(isContainer(doc.Ref)) }) {
			refused = w.removeDocument(n, r, doc, how) || refused
		}
		for _, claim := range content.Hooks.Claims {
			w.leave(n, claim, "a hook, which is not in the manifest")
		}
		if len(content.CRDFiles) > 0 {
			w.note(n.Ref, "The CRDs in its chart's crds/ folder stay, as with every uninstall.")
		}
	}
	switch {
	case how.keepHistory:
		w.records(n, r, "the history is kept")
	case refused && content.Hooks.PostDelete && !how.noHooks:
		w.records(n, r, "a second uninstall has to run the post-delete hooks")
	case refused && !r.Parent.ChecksRecord && !r.Parent.TakesSeals:
		w.records(n, r, "Keeper leaves the history of a refused uninstall")
	default:
		w.records(n, r, "")
	}
	if refused {
		w.note(n.Ref, "The uninstall deletes the rest and then fails. Keeper's controller finishes it, or says in the Retention how to.")
	}
}

func (w *walk) removeDocument(n *Node, r *release, doc manifest.Document, how uninstall) (refused bool) {
	o := w.find(doc.Ref).Object
	if doc.Skipped() {
		w.leave(n, doc.Ref, w.whySpared(doc, o))
		return false
	}
	if doc.Unserved {
		// Seen with Helm 3.19: with the kind still in its cache, it gets "not found" and goes on.
		w.mayAlso(n.Ref, "The cluster does not serve %s in version %s. Helm then fails and deletes nothing, unless its cache still has that kind.",
			doc.Ref.GroupKind(), doc.Version)
	}
	by := attempt{route: uninstalled, cause: "in the manifest", tool: driver(r, how), inList: doc.Keep && !doc.Edit.Unkeep, orphans: how.orphans}
	if how.retries {
		by.absorbed = string(how.tool) + " fails once, and its retry skips it"
	}
	if doc.Edit.Unkeep {
		by.cause += ", and Keeper has taken out the chart's keep"
	}
	if o != nil {
		if owner, ok := o.App(); ok && owner != (object.AppKey{Namespace: r.Head().Content.Namespace, Name: r.Key.Name}) {
			w.mayAlso(doc.Ref, "It now belongs to release %s. Helm deletes it all the same before version 4.3, and skips it from then on.", owner)
		}
	}
	return w.removeNamed(n, doc.Ref, by)
}

// driver is the tool that renders the release, which need not be the one that uninstalls it.
func driver(r *release, how uninstall) tool {
	switch {
	case how.tool != byHelm || !r.Parent.ChecksRecord:
		return how.tool
	case r.Parent.Tool == string(byFlux):
		return byFlux
	}
	return byOperator
}

func (w *walk) whySpared(doc manifest.Document, o *object.Object) string {
	switch {
	case doc.Edit.Seal != "" && o != nil:
		return "sealed, " + w.keptBy(o)
	case doc.Edit.Seal != "":
		return "sealed"
	case doc.Keep:
		return "the chart says keep"
	case o != nil && o.Annotations[object.PolicyKey] != "" && !object.SaysKeep(o.Annotations[object.PolicyKey]):
		return fmt.Sprintf("Helm skips any resource policy, even %q", phrase.OneLine(o.Annotations[object.PolicyKey]))
	}
	return "Helm skips a document with any resource policy, even a List"
}

// abandon shows a release that nothing uninstalls.
func (w *walk) abandon(above *Node, key object.AppKey, cause string) {
	if n, r := w.open(above, key, Stays, cause); n != nil {
		w.leaveDocuments(n, r)
		w.records(n, r, "not uninstalled")
	}
}

func (w *walk) leaveDocuments(n *Node, r *release) {
	for _, doc := range r.Head().Content.Documents {
		w.leave(n, doc.Ref, "not uninstalled")
	}
}

// records deletes a release's records, unless there is a cause for them to stay.
func (w *walk) records(n *Node, r *release, stay string) {
	for _, record := range r.Records {
		if stay == "" {
			w.remove(n, record.Object, attempt{cause: "Helm's history"})
		} else {
			w.put(n, record.Object.Ref, Stays, stay)
		}
	}
}

func (w *walk) noteHooks(r *release, how uninstall) {
	if hooks := r.Head().Content.Hooks.OnDelete; len(hooks) > 0 && !how.noHooks {
		w.mayAlso(releaseRef(r.Key), "The uninstall runs %s. A hook can delete anything, or make the uninstall fail.", phrase.Some(hooks, mostNamed))
	}
}

func rank(later bool) int {
	if later {
		return 1
	}
	return 0
}
