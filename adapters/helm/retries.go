package helm

import (
	"cmp"
	"fmt"
	"slices"

	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
)

// Retries implements cascade.Retrier. It finds the unfinished uninstalls that list the object.
func (*Tool) Retries(r *cascade.Reading, o *object.Object, _ bool) (all []cascade.Retry) {
	unknown := func(why string) {
		all = append(all, cascade.Retry{Detail: fmt.Sprintf("The release of %s cannot be read (%s), so it is not known whether a tool is waiting to delete it.", o.Ref, why)})
	}
	for _, namespace := range recordNamespaces(r, o) {
		for _, kind := range RecordKinds() {
			records := r.Peek(cascade.Place{Kind: kind, Namespace: namespace})
			if records.Unread != "" {
				unknown(records.Unread)
			}
			for _, stored := range records.Objects {
				if stored.Labels["status"] != record.StatusUninstalling {
					continue
				}
				key, _, isRecord := RecordOf(stored)
				if !isRecord {
					continue
				}
				switch a := r.App(key); {
				case a.Snapshot == nil:
					unknown(a.Unread)
				case a.Removing() && a.Content().Entry(o.Ref) != nil:
					retry := cascade.Retry{Who: "the uninstall of " + key.Title(), State: cascade.RetryPaused}
					if ReleaseOf(a.Snapshot).Parent.Uninstall.Denial == DenialRetry {
						retry.State = cascade.RetryUnderWay
					}
					all = append(all, retry)
				}
			}
		}
	}
	return all
}

// recordNamespaces lists the namespaces in which to look for releases that list the object; the empty one stands for all.
func recordNamespaces(r *cascade.Reading, o *object.Object) []string {
	if r.WholeCluster {
		return []string{""}
	}
	named, namesAnApp := o.App()
	if !namesAnApp && len(o.Owners) == 0 {
		return nil
	}
	keptIn, _ := o.KeptIn()
	// The tag names the namespace of the records where Helm's annotations do not.
	if namespace := cmp.Or(keptIn.Namespace, named.Namespace, o.Ref.Namespace); namespace != "" {
		return slices.Compact([]string{namespace, cmp.Or(named.Namespace, namespace)})
	}
	return nil
}

// Applies implements cascade.Applier.
func (*Tool) Applies(r *cascade.Reading, o *object.Object) string {
	key, named := o.App()
	if kind, _ := key.Split(); !named || kind != object.ReleaseKind {
		return ""
	}
	var records []*object.Object
	for _, kind := range RecordKinds() {
		for _, stored := range r.List(kind, key.Namespace) {
			if of, _, ok := RecordOf(stored); ok && of == key {
				records = append(records, stored)
			}
		}
	}
	if history := r.Tools.History(records); len(history) == 0 || UnreadRecord(history[len(history)-1]).Status == record.StatusUninstalled {
		return ""
	}
	return "Helm release " + key.String()
}
