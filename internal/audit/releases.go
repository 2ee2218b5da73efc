package audit

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/adapters/fleet"
	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/inventory"
)

var (
	// anywhere has the planner's notices that are true without Keeper. The others speak of the guard or of seals.
	anywhere = []string{"MarkNotUnderstood", "KindNotServed", "KeepProbablyLeaked", "LeftoverProbablyLeaked", "CRDsFolder"}
	// covered has those for which the audit has a check of its own.
	covered = []string{"RecordUnreadable", "UninstallUnfinished", "PolicyConflict"}
	// failing has those that leave a Retention Ready, and yet fail the audit.
	failing = []string{"KeepProbablyLeaked", "LeftoverProbablyLeaked", "KeepLapsing", "KeepStale"}
	// dataKinds hold data, or objects that may.
	dataKinds = []schema.GroupKind{object.ClaimKind, object.VolumeKind, object.NamespaceKind, object.CRDKind}
)

func keepsResources(r *inventory.App) bool {
	release := helm.ReleaseOf(r.Snapshot)
	return release != nil && r.Exists() && release.Content().ChartAnnotations[fleet.KeepResourcesKey] == "true"
}

func (a *auditor) checkRelease(r *inventory.App) {
	a.passOnNotices(r)
	if !r.Exists() {
		return
	}
	if head := r.Head(); head.Unreadable != "" {
		a.report(recordUnreadable, r, &head.Record.Ref, fix{"See whether Helm can read it:", phrase.Command("helm", "history", r.Key.Name, "-n", r.Key.Namespace)},
			"%s cannot be read: %s. Release %s was not audited.", head.Record.Ref, head.Unreadable, r.Key)
	}
	if r.Removing() && helm.ReleaseOf(r.Snapshot) != nil {
		a.reportStuck(r)
	}
	for _, status := range r.Report.Objects {
		if status.Reason == app.ReasonDeleteCRDs && status.State != v1alpha1.StateReleased {
			a.report(staleKeep, r, &status.ObjectReference,
				fix{text: "In Git, remove " + object.PolicyKey + " from the CRD, or let Keeper's controller release it; see keeper install --help. " +
					"The removal of the release then deletes the CRD with all its objects; if those are wanted, turn deleteCRDResources off."},
				"%s has a keep in the manifest of release %s, so it stays despite deleteCRDResources.", status.ObjectReference, r.Key)
		}
	}
	for _, doc := range r.Content().Entries {
		if listers := a.Listers(doc.Ref); len(listers) > 1 {
			a.reportListedTwice(doc.Ref, listers)
		}
	}
	for _, o := range r.Own() {
		if o.Ref.GroupKind() == object.ClaimKind && !a.isKept[o.Ref] && !o.SaysNo() && !o.Deleting && !keepsResources(r) &&
			(a.deleter(o) == r || r.Objects[o.Ref].MadeFor != nil && len(o.Owners) > 0) {
			remedy := a.keepFix(r, o)
			if r.Entry(o.Ref) == nil && !a.Covers(o) {
				remedy = fix{text: "Have its owner retain it, as with a StatefulSet's persistentVolumeClaimRetentionPolicy. Or enforce keeps with keeper install."}
			}
			a.report(claimWouldGo, r, &o.Ref, remedy, "%s would be deleted with release %s.", a.sized(o.Ref), r.Key)
		}
	}
}

func (a *auditor) reportStuck(r *inventory.App) {
	var held, data []object.Ref
	for _, doc := range r.Content().Entries {
		switch o := r.Objects[doc.Ref].Object; {
		case o == nil || doc.Skipped():
		case a.Guards(o):
			held = append(held, doc.Ref)
		case !o.Deleting && slices.Contains(dataKinds, doc.Ref.GroupKind()):
			data = append(data, doc.Ref)
		}
	}
	for _, o := range r.Own() {
		if r.Objects[o.Ref].MadeFor != nil && len(o.Owners) > 0 && !o.Deleting && !a.Guards(o) {
			data = append(data, o.Ref)
		}
	}
	if len(held) > 0 {
		a.report(stuckUninstalling, r, nil, fix{"See that Keeper's controller runs, or do its work once:", a.on(held[0], "keeper", "keep")},
			"Release %s is uninstalling, and the guard refuses to delete %s.", r.Key, phrase.Some(held, mostNamed))
		return
	}
	remedy := fix{"If no uninstall is running, finish it; --no-hooks gets past a hook that fails:", helm.ReleaseOf(r.Snapshot).Parent.Uninstall.Command}
	if len(data) > 0 {
		remedy = fix{"Finishing the uninstall deletes " + phrase.Some(data, mostNamed) + ". Keep what is wanted before you uninstall again; to see all that would go:",
			phrase.Command("keeper", "preview", "release/"+r.Key.Name, "-n", r.Key.Namespace)}
	}
	a.report(stuckUninstalling, r, nil, remedy,
		"Release %s is uninstalling. Until that ends, nothing can be installed under its name.", r.Key)
}

func (a *auditor) reportListedTwice(ref object.Ref, listers []*inventory.App) {
	owner := listers[0]
	if slices.Contains(listers, a.Owner(ref)) {
		owner = a.Owner(ref)
	}
	if owner.Objects[ref].Object == nil {
		return
	}
	var names []string
	for _, r := range listers {
		names = append(names, r.Key.String())
	}
	to := []string{"--force", "--to", "release/" + owner.Key.Name}
	if namespace := owner.Named().Namespace; namespace != ref.Namespace {
		to = append(to, "--to-namespace", namespace)
	}
	a.report(listedTwice, owner, &ref, fix{"Have only one chart render it, and take it out of the others' records:", a.on(ref, "keeper", "adopt", to...)},
		"%s is in the manifests of releases %s. Removing one can delete it from under the other.", a.sized(ref), strings.Join(names, " and "))
}

// passOnNotices reports what the planner has to say. The last sentence of a notice is its next step.
func (a *auditor) passOnNotices(r *inventory.App) {
	enforced := a.Installed && !a.Settings.Audit && a.Settings.CoversNamespace(r.Named().Namespace)
	for _, notice := range r.Report.Notices {
		if notice.Level == app.Waiting || slices.Contains(covered, notice.Reason) || !enforced && !slices.Contains(anywhere, notice.Reason) {
			continue
		}
		matter, next := notice.Message, "See the release's Retention."
		if end := strings.LastIndex(matter, ". "); end >= 0 {
			matter, next = matter[:end+1], matter[end+2:]
		}
		a.report(Code(notice.Reason), r, nil, fix{text: next}, "%s", matter)
		if notice.Level == app.Advice && !slices.Contains(failing, notice.Reason) {
			a.findings[len(a.findings)-1].Level = Note
		}
	}
}
