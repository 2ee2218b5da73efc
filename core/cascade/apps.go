package cascade

import (
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
)

// Open adds an app to the tree. It returns nil if there is nothing more to do for it.
func (w *Walk) Open(above *Node, key object.AppKey, fate Fate, cause string) (*Node, *App) {
	a := w.App(key)
	unread := a.Unread
	if a.Snapshot != nil {
		if a.Head() == nil {
			return nil, nil
		}
		unread = a.Head().Unreadable
		w.notePlanned(a)
	}
	if unread != "" {
		w.Missed(AppRef(key), unread, true)
		w.Put(above, AppRef(key), Unknown, "cannot be read; "+cause)
		return nil, nil
	}
	return w.Put(above, AppRef(key), fate, cause), a
}

// LeaveEntries shows the objects of an app whose tool does not delete them.
func (w *Walk) LeaveEntries(n *Node, a *App, cause string) {
	for _, entry := range a.Content().Entries {
		w.Leave(n, entry.Ref, cause)
	}
}

// Records gives an app's records their fate: Deleted or Stays.
func (w *Walk) Records(n *Node, a *App, fate Fate, cause string) {
	for _, revision := range a.Revisions {
		if fate == Deleted {
			w.Remove(n, revision.Record, Attempt{Cause: cause})
		} else {
			w.Put(n, revision.Record.Ref, fate, cause)
		}
		if record := w.nodes[revision.Record.Ref]; record.Above == n {
			record.Record = true
		}
	}
}

func (w *Walk) removeApp(above *Node, key object.AppKey, byHand bool) {
	tool := w.Tools.Of(key)
	if remover, ok := tool.(Remover); ok {
		remover.Remove(w, key, byHand)
		return
	}
	n, a := w.Open(above, key, Deleted, "its tool removes it")
	if n == nil {
		return
	}
	by, pruner := Attempt{Route: Listed, Cause: "in the app"}, tool.Names().Pruner
	if pruner != nil {
		by = PrunedBy(*pruner, nil, by.Cause)
	}
	isThisTools := func(p object.Pruning) bool { return p.Dialect == pruner.Dialect }
	for _, entry := range ContainersLast(a.Content().Entries, func(e app.Entry) object.Ref { return e.Ref }) {
		if o := w.Find(entry.Ref).Object; entry.Skipped() || o != nil && pruner != nil && !slices.ContainsFunc(w.Pruners(o), isThisTools) {
			w.Leave(n, entry.Ref, "its tool skips it")
		} else {
			w.RemoveNamed(n, entry.Ref, by)
		}
	}
}

// notePlanned takes in what the controller's plan for an app keeps.
func (w *Walk) notePlanned(a *App) {
	if !w.guard.Installed {
		return
	}
	group := v1alpha1.GroupVersion.Group
	w.Missed(object.Ref{Group: group, Kind: "Retention", Namespace: a.Key.Namespace, Name: a.Key.Name}, a.RetentionUnread, false)
	w.Missed(object.Ref{Group: group, Kind: "KeepPolicy", Namespace: a.Key.Namespace}, a.RulesUnknown, false)
	if a.Report == nil {
		return
	}
	for _, status := range slices.Concat(a.Report.Objects, a.Report.Dependencies) {
		if plan.Keeps(status) && status.Source != "" {
			w.planned[status.ObjectReference] = status
		}
	}
}
