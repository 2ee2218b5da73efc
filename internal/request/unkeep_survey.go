package request

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/plan"
)

// gather finds the objects, and what keeps each.
func (t *unkeeping) gather(ctx context.Context) (err error) {
	objects := t.objects
	if namespace := t.namespace; namespace != "" {
		if objects, err = t.gatherNamespace(ctx); err != nil {
			return err
		}
		apps, err := t.search(ctx, object.AppKey{Namespace: namespace})
		if err != nil {
			return err
		}
		t.apps = append(t.apps, apps...)
	} else {
		t.tagged = t.findTagged(ctx, t.apps...)
	}
	if t.jobs, err = t.sort(ctx, objects); err != nil {
		return err
	}
	for _, key := range t.apps {
		t.jobs = addJob(t.jobs, key)
	}
	for i := range t.jobs {
		if slices.Contains(t.apps, t.jobs[i].key) {
			t.jobs[i].tagged = t.tagged.byApp[t.jobs[i].key]
		}
		if err := t.survey(ctx, &t.jobs[i]); err != nil {
			return err
		}
	}
	return nil
}

// survey brings the app up to date first. A mark that a replacement has
// wiped is then there to be removed, and is not put back afterwards.
func (t *unkeeping) survey(ctx context.Context, job *job) error {
	snapshot, err := observe(ctx, t.engine(job.all()), job.key)
	if err == nil && !t.DryRun {
		snapshot, _, err = t.passUntilDone(ctx, *job, waitForRetention)
	}
	if err != nil {
		return err
	}
	report := cmp.Or(plan.New(snapshot).Report, &plan.Report{})
	if t.namespace != "" && slices.ContainsFunc(report.Objects, func(o v1alpha1.ObjectStatus) bool {
		return o.Namespace != "" && o.Namespace != t.namespace
	}) {
		// The keep of this app reaches into another namespace, so it stays.
		t.apps = slices.DeleteFunc(t.apps, func(key object.AppKey) bool { return key == job.key })
	}
	if slices.Contains(t.apps, job.key) {
		t.addKept(job, snapshot, report)
		if unread := t.tagged.unread; len(unread) > 0 && (snapshot.Retention == nil || len(snapshot.Memory().Kept) >= decide.MostRemembered) {
			t.Warn(fmt.Sprintf("%s may keep objects that no Retention lists, and %d kinds could not be searched for those, such as %s.",
				phrase.Capitalized(job.key.Title()), len(unread), unread[0]))
		}
	}
	for _, o := range report.Dependencies {
		t.dependencies = append(t.dependencies, o.ObjectReference)
	}
	t.anticipate(snapshot)
	// Of an app that this user may not read, the tags tell why its objects are kept.
	for _, ref := range job.refs {
		seen := snapshot.Objects[ref]
		seen.OwnedElsewhere = false
		snapshot.Objects[ref] = seen
	}
	standings := decide.Standings(snapshot, func(cause v1alpha1.Cause) bool { return t.removes(snapshot, cause.Reason, cause.Source) })
	for _, notice := range report.Notices {
		if notice.Replaces != (object.Ref{}) {
			t.replacements = append(t.replacements, replacement{notice, standings[notice.Replaces]})
		}
	}
	for _, ref := range job.refs {
		t.standings[ref], t.was[ref] = standings[ref], snapshot.Objects[ref].Object
	}
	return nil
}

// addKept adds to a job what its app keeps, and the claims that bring their dependencies along for their chart's keep.
func (t *unkeeping) addKept(job *job, snapshot *app.Snapshot, report *plan.Report) {
	var refs []object.Ref
	for _, status := range report.Objects {
		if plan.Keeps(status) {
			refs = append(refs, status.ObjectReference)
		}
	}
	for _, o := range snapshot.Own() {
		if t.guard.Settings.KeepsDependencies(o) {
			refs = append(refs, o.Ref)
		}
	}
	for _, ref := range refs {
		if o := snapshot.Objects[ref].Object; o != nil && (t.namespace == "" || t.namespace == ref.Namespace) &&
			t.filter.Matches(ref, o.Labels) && !slices.Contains(job.refs, ref) {
			job.refs = append(job.refs, ref)
		}
	}
}

// anticipate takes out of the snapshot the requests that this command removes.
func (t *unkeeping) anticipate(snapshot *app.Snapshot) {
	snapshot.Rules = slices.DeleteFunc(snapshot.Rules, func(rule app.Rule) bool { return t.removes(snapshot, rule.Reason, rule.Source) })
	if snapshot.Retention == nil || !t.removes(snapshot, app.ReasonApp, "") {
		return
	}
	spec := &snapshot.Retention.Spec
	spec.Keep = t.without(spec.Keep)
	rest, _ := app.NewRule(v1alpha1.KeepPolicySpec{Keep: spec.Keep}, t.Client.Kinds().ResolveKind) // the Retention tells of faults
	rest.Reason, rest.Source = app.ReasonApp, app.KeepSource(snapshot.Key)
	snapshot.Rules = append(snapshot.Rules, rest)
}

// removes reports whether this command takes away the app's request of that kind, from that source.
func (t *unkeeping) removes(snapshot *app.Snapshot, reason, source string) bool {
	if !slices.Contains(t.apps, snapshot.Key) {
		return false
	}
	switch parent := snapshot.Parent.Object; reason {
	case app.ReasonApp:
		return true
	case app.ReasonParent:
		return parent != nil && app.Everything(t.only) && slices.ContainsFunc(t.parents, func(o *object.Object) bool {
			if slices.Contains(snapshot.Parent.Above, source) {
				return o.Ref.String() == source
			}
			return o.UID == parent.UID || o.Ref.Kind != parent.Ref.Kind && o.Ref.Group == parent.Ref.Group
		})
	}
	return false
}
