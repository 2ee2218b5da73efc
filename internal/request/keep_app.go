package request

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
)

// keepApp puts the request into the Retention, where it also covers what later upgrades add.
func (s *Session) keepApp(ctx context.Context, job job, found located, marking object.Marking) ([]Outcome, error) {
	key := job.key
	chosen, before, err := s.choose(ctx, job, found.filter)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be kept: %w", key.Title(), err)
	}
	if kind, _ := s.Client.Live().Kind(cluster.RetentionKind.GroupKind()); kind == nil {
		s.Warn(fmt.Sprintf("Keeper is not installed, so each object of %s is marked instead. That covers nothing that an upgrade adds, and stops no delete hook.", key.Title()))
		job.refs = chosen
		outcomes, err := s.keepObjects(ctx, job, marking)
		return outcomes, errors.Join(err, missedObjects(before))
	}
	old, lost := before.Memory(), decide.New(before).LostAppKeep()
	if len(old.Keep) == 0 {
		old = lost
	}
	asked := old.DeepCopy()
	addRequest(asked, found.only, marking)
	if err := s.editRetention(ctx, key, func(spec *v1alpha1.RetentionSpec) {
		if len(spec.Keep) == 0 {
			spec.Keep, spec.Reason, spec.KeepUntil = slices.Clone(lost.Keep), lost.Reason, lost.KeepUntil
		}
		addRequest(spec, found.only, marking)
	}); err != nil {
		return nil, err
	}
	// Only what is stored counts, and the CRD of an older Keeper drops the time.
	if stored, _ := s.Client.Live().Retention(ctx, key); stored != nil && !s.DryRun {
		asked = &stored.Spec
	}
	if len(asked.Keep) > len(found.only) && !old.KeepUntil.Equal(asked.KeepUntil) {
		s.Warn(fmt.Sprintf("The keeps of %s share one time limit, so the earlier ones now last as long as this one.", key.Title()))
	}
	var outcomes []Outcome
	for _, ref := range chosen {
		outcome := newOutcome(key, ref, true, !s.guard.Settings.Guards(before.Objects[ref].Object))
		if asked.KeepUntil != nil {
			outcome.Until = asked.KeepUntil.UTC()
		}
		outcomes = append(outcomes, outcome)
	}
	if len(chosen) == 0 {
		s.Warn(fmt.Sprintf("No object of %s matches yet. Those that an upgrade adds will be kept.", key.Title()))
	}
	outcomes, report, err := s.verify(ctx, job, outcomes, s.checkHolds)
	if err == nil && report != nil && len(report.Notices) > 0 && report.Notices[0].Level == app.Stalled {
		err = fmt.Errorf("the keep of %s does not fully hold; see the warning above", key.Title())
	}
	return outcomes, errors.Join(err, missedObjects(before))
}

// addRequest adds entries to the keep of an app. That has one time limit, which is the latest that anyone has asked for.
func addRequest(spec *v1alpha1.RetentionSpec, entries []v1alpha1.ObjectSelector, marking object.Marking) {
	if len(spec.Keep) == 0 || spec.KeepUntil != nil && marking.Outlasts(spec.KeepUntil.Time) {
		if spec.KeepUntil = nil; !marking.Until.IsZero() {
			spec.KeepUntil = &metav1.Time{Time: marking.Until}
		}
	}
	for _, entry := range entries {
		if !hasEntry(spec.Keep, entry) {
			spec.Keep = append(spec.Keep, entry)
		}
	}
	spec.Reason = cmp.Or(marking.Reason, spec.Reason)
}

// missedObjects says that the app may have more objects than could be read, if so.
func missedObjects(snapshot *app.Snapshot) error {
	for _, unread := range snapshot.Unread {
		listed := slices.ContainsFunc(snapshot.Content().Entries, func(doc app.Entry) bool { return doc.Ref.GroupKind() == unread.Kind })
		if listed || unread.Kind == object.ClaimKind || unread.Kind.Kind == "StatefulSet" {
			return fmt.Errorf("it is not known whether the keep of %s holds for all of its objects: %s", snapshot.Key.Title(), unread)
		}
	}
	return nil
}

// choose lists the objects of an installed app that the filter would keep.
func (s *Session) choose(ctx context.Context, job job, filter app.Rule) ([]object.Ref, *app.Snapshot, error) {
	e := s.engine(job.tagged)
	e.Thorough = true
	snapshot, err := observe(ctx, e, job.key)
	if err != nil {
		return nil, nil, err
	}
	switch head := snapshot.Head(); {
	case s.guard.Settings.Audit:
		return nil, nil, errAudit
	case snapshot.Gone():
		return nil, nil, errors.New("it is not installed; name its objects instead")
	case head.Content == nil:
		return nil, nil, fmt.Errorf("%s cannot be read: %s", head.Record.Ref, head.Unreadable)
	case snapshot.Parent.Remote != "":
		return nil, nil, fmt.Errorf("it installs into another cluster through %s; there, name its objects or use a KeepPolicy", snapshot.Parent.Remote)
	case !snapshot.NamesOnly() && !s.guard.Settings.CoversNamespace(head.Content.Namespace):
		return nil, nil, errUncovered
	}
	var chosen []object.Ref
	for _, o := range snapshot.Own() {
		if _, err := s.mark(o, object.Marking{}); err != nil || !snapshot.Lists(o) || !snapshot.Takes(filter, o) {
			continue
		}
		if o.SaysNo() {
			s.Warn(fmt.Sprintf("%s says %s=false, so it is not kept. To keep it, name it.", o.Ref, object.KeepKey))
			continue
		}
		chosen = append(chosen, o.Ref)
	}
	return chosen, snapshot, nil
}

func hasEntry(entries []v1alpha1.ObjectSelector, entry v1alpha1.ObjectSelector) bool {
	return slices.ContainsFunc(entries, func(e v1alpha1.ObjectSelector) bool { return equality.Semantic.DeepEqual(e, entry) })
}

// editRetention changes a Retention's spec, from fresh reads, until that does not conflict.
func (s *Session) editRetention(ctx context.Context, key object.AppKey, edit func(*v1alpha1.RetentionSpec)) error {
	for !s.DryRun {
		old, err := s.Client.Live().Retention(ctx, key)
		if err != nil {
			return err
		}
		var was v1alpha1.RetentionSpec
		if old != nil {
			was = old.Spec
		}
		spec := was.DeepCopy()
		if edit(spec); equality.Semantic.DeepEqual(*spec, was) {
			break
		}
		if _, err := s.Client.Remember(ctx, key, old, *spec); err == nil {
			break
		} else if !errors.Is(err, app.ErrStale) {
			return fmt.Errorf("write Retention %s: %w", key, err)
		}
	}
	return nil
}
