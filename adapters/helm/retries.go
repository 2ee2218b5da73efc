package helm

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"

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
		found := cascade.Derive(r.Graph, uninstallsIn(namespace), func() uninstalls { return findUninstalls(r, namespace) })
		if found.unread != "" {
			unknown(found.unread)
		}
		for _, key := range found.releases {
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
	return all
}

// uninstalls are the releases of a namespace that have a record with the status uninstalling.
type uninstalls struct {
	releases []object.AppKey
	unread   string
}

// uninstallsIn is the key under which the graph caches them.
type uninstallsIn string

func findUninstalls(r *cascade.Reading, namespace string) (found uninstalls) {
	for _, kind := range RecordKinds() {
		records := r.Peek(cascade.Place{Kind: kind, Namespace: namespace})
		found.unread = cmp.Or(found.unread, records.Unread)
		for _, stored := range records.Objects {
			if key, _, isRecord := RecordOf(stored); isRecord && UnreadRecord(stored).Status == record.StatusUninstalling {
				found.releases = append(found.releases, key)
			}
		}
	}
	return found
}

// recordNamespaces lists the namespaces in which to look for releases that list the object; the empty one stands for all.
func recordNamespaces(r *cascade.Reading, o *object.Object) []string {
	if r.WholeCluster {
		return []string{""}
	}
	named, namesAnApp := o.App()
	keptIn, taggedForApp := o.KeptIn()
	if !keptIn.IsRelease() {
		keptIn, taggedForApp = object.AppKey{}, false
	}
	if !namesAnApp && !taggedForApp && !o.IsClaim() && len(o.Owners) == 0 {
		return nil
	}
	// The tag names the namespace of the records where Helm's annotations do not. Without a tag, a label may.
	namespaces := sets.New(keptIn.Namespace, cmp.Or(named.Namespace, o.Ref.Namespace))
	if !o.Tagged() {
		namespaces.Insert(o.RecordsNamespace())
	}
	return sets.List(namespaces.Delete(""))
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
