package audit

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/graph"
	"keeper.dev/keeper/internal/inventory"
)

var (
	// covered has the reasons of the notices for which the audit has a check of its own.
	covered = []string{"RecordUnreadable", "UninstallUnfinished", "PolicyConflict"}
	// dataKinds hold data, or objects that may.
	dataKinds = []schema.GroupKind{object.ClaimKind, object.VolumeKind, object.NamespaceKind, object.CRDKind}
)

func (a *auditor) checkApp(ctx context.Context, r *inventory.App) {
	a.passOnNotices(r)
	if !r.Exists() {
		return
	}
	if head := r.Head(); head.Unreadable != "" {
		a.report(recordUnreadable, r, &head.Record.Ref, fix{"See whether Helm can read it:", phrase.Command("helm", "history", r.Key.Name, "-n", r.Key.Namespace)},
			"%s cannot be read: %s. Release %s was not audited.", head.Record.Ref, head.Unreadable, r.Key)
	}
	if r.Removing() && r.Parent.RemoveCommand != "" {
		a.reportStuck(ctx, r)
	}
	for _, status := range r.Report.Objects {
		if status.Reason == app.ReasonDeleteCRDs && status.State != v1alpha1.StateReleased {
			a.report(staleKeep, r, &status.ObjectReference,
				fix{text: "In Git, remove " + object.PolicyKey + " from the CRD, or let Keeper's controller take it out; see keeper install --help. " +
					"The removal of the release then deletes the CRD with all its objects; if those are wanted, turn " + status.Source + " off."},
				"%s has a keep in the manifest of %s, so it stays despite %s.", status.ObjectReference, r.Key.Title(), status.Source)
		}
	}
	for _, doc := range r.Content().Entries {
		// A tool that goes by the live object skips one that another app has taken.
		if listers := slices.DeleteFunc(slices.Clone(a.Listers(doc.Ref)), (*inventory.App).NamesOnly); len(listers) > 1 {
			a.reportListedTwice(doc.Ref, listers)
		}
	}
}

func (a *auditor) reportStuck(ctx context.Context, r *inventory.App) {
	var held []object.Ref
	for _, entry := range r.Content().Entries {
		if o := r.Objects[entry.Ref].Object; o != nil && !entry.Skipped() && a.Guard.Keeps(o) {
			held = append(held, entry.Ref)
		}
	}
	// The command in the finding is a removal by hand, whatever the app's own tool would do.
	var data []object.Ref
	graph.Ask(ctx, a.graph, func(g *cascade.Graph) *cascade.Result { return g.RemoveByHand(r.Key) }).Target.Each(func(n *cascade.Node) {
		if n.Fate == cascade.Deleted && slices.Contains(dataKinds, n.GroupKind()) && !n.Object.Deleting {
			data = append(data, n.Ref)
		}
	})
	if len(held) > 0 {
		a.report(stuckUninstalling, r, nil, fix{"See that Keeper's controller runs, or do its work once:", a.on(held[0], "keeper", "keep")},
			"Release %s is uninstalling, and the guard refuses to delete %s.", r.Key, phrase.Some(held, mostNamed))
		return
	}
	remedy := fix{"If no uninstall is running, finish it; --no-hooks gets past a hook that fails:", r.Parent.RemoveCommand}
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
	enforced := a.Guard.Enforced() && (r.NamesOnly() || a.Guard.Settings.CoversNamespace(r.Named().Namespace))
	for _, notice := range r.Report.Notices {
		if notice.Level == app.Waiting || slices.Contains(covered, notice.Reason) || !enforced && !notice.TrueAnywhere {
			continue
		}
		matter, next := notice.Message, "See the release's Retention."
		if end := strings.LastIndex(matter, ". "); end >= 0 {
			matter, next = matter[:end+1], matter[end+2:]
		}
		a.report(Code(notice.Reason), r, nil, fix{text: next}, "%s", matter)
		if notice.Level == app.Advice && !notice.FailsAudit {
			a.findings[len(a.findings)-1].Level = Note
		}
	}
}
