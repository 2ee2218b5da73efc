package request

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/suggest"
)

// job is the named objects of one app.
type job struct {
	key  object.AppKey
	refs []object.Ref
	// tagged are looked at too, since the app may have lost track of them.
	tagged []object.Ref
}

func (j job) all() []object.Ref { return slices.Concat(j.refs, j.tagged) }

// find reads one object.
func (s *Session) find(ctx context.Context, ref object.Ref) (*object.Object, error) {
	live := s.Client.Live()
	seen := cluster.LookAt(ctx, live, ref)
	if seen.Unreadable != "" {
		return nil, fmt.Errorf("%s cannot be listed: %s", ref, seen.Unreadable)
	}
	if seen.Object != nil {
		return seen.Object, nil
	}
	others, _ := live.List(ctx, ref.GroupKind(), ref.Namespace, metav1.ListOptions{}) // only for a hint
	var names []string
	for _, other := range others {
		names = append(names, other.Ref.Name)
	}
	return nil, fmt.Errorf("%s does not exist%s", ref, suggest.Hint(ref.Name, names))
}

// findAll reads each object once. It comes before any write, so that one wrong name among many changes nothing.
func (s *Session) findAll(ctx context.Context, refs []object.Ref) ([]*object.Object, error) {
	var objects []*object.Object
	for n, ref := range refs {
		if slices.Contains(refs[:n], ref) {
			continue
		}
		o, err := s.find(ctx, ref)
		if err != nil {
			return nil, err
		}
		objects = append(objects, o)
	}
	return objects, nil
}

// sort groups objects by the apps that answer for them.
func (s *Session) sort(ctx context.Context, objects []*object.Object) ([]job, error) {
	l := locator{Session: s, snapshots: map[object.AppKey]*app.Snapshot{}, searches: map[object.AppKey][]object.AppKey{}}
	for _, o := range objects {
		l.refs = append(l.refs, o.Ref)
	}
	var jobs []job
	for _, o := range objects {
		key, err := l.appOfObject(ctx, o)
		if err != nil {
			return nil, fmt.Errorf("find the app of %s: %w", o.Ref, err)
		}
		jobs = addJob(jobs, key, o.Ref)
	}
	return jobs, nil
}

func addJob(jobs []job, key object.AppKey, refs ...object.Ref) []job {
	i := slices.IndexFunc(jobs, func(j job) bool { return j.key == key })
	if i < 0 {
		i, jobs = len(jobs), append(jobs, job{key: key})
	}
	for _, ref := range refs {
		if !slices.Contains(jobs[i].refs, ref) {
			jobs[i].refs = append(jobs[i].refs, ref)
		}
	}
	return jobs
}

// locator finds the apps of some objects, and reads each app at most once.
type locator struct {
	*Session
	refs      []object.Ref
	snapshots map[object.AppKey]*app.Snapshot
	searches  map[object.AppKey][]object.AppKey
}

func (l locator) appOfObject(ctx context.Context, o *object.Object) (key object.AppKey, err error) {
	if key, ok := l.applierOf(ctx, o); ok {
		return key, nil
	}
	var candidates []object.AppKey
	keptIn, tagged := o.KeptIn()
	if tagged {
		candidates = append(candidates, keptIn)
	}
	// Of the objects that name no app, only claims and an operator's can be part of one.
	release, named := o.App()
	if !named && (o.Ref.GroupKind() == object.ClaimKind || len(o.Owners) > 0) {
		release = object.AppKey{Namespace: o.Ref.Namespace}
	}
	if release.Namespace != "" {
		if _, done := l.searches[release]; !done {
			if l.searches[release], err = l.search(ctx, release); err != nil {
				return key, err
			}
		}
		candidates = slices.Concat(l.searches[release], candidates)
	}
	// With no tag, only a claim can be an app's although it has none of the labels of that app's tool.
	if o.RecordsNamespace() == "" && (tagged || !o.IsClaim()) {
		// Nothing on the object points further. A cluster may have hundreds of apps of that name, and each is costly to read.
		candidates = slices.DeleteFunc(candidates, func(key object.AppKey) bool { return key != keptIn && key.Namespace != release.Namespace })
	}
	for _, key := range candidates {
		snapshot, err := l.snapshot(ctx, key)
		switch {
		case apierrors.IsForbidden(err) && !key.IsRelease(): // the controller does that app's part
		case err != nil:
			return key, err
		case (snapshot.Lists(o) || snapshot.NamesOnly() && key == keptIn) && snapshot.LeadsBack(o):
			return key, nil
		}
	}
	return object.OwningApp(o), nil
}

func (l locator) snapshot(ctx context.Context, key object.AppKey) (_ *app.Snapshot, err error) {
	if l.snapshots[key] == nil {
		l.snapshots[key], err = observe(ctx, l.engine(l.refs), key)
	}
	return l.snapshots[key], err
}

// applierOf finds an app whose sign the object has, and that lists it. It passes over any that the user may not read.
func (l locator) applierOf(ctx context.Context, o *object.Object) (object.AppKey, bool) {
	for _, sign := range o.AppliedBy() {
		if _, done := l.searches[sign]; !done {
			records, _ := l.Client.Live().FindRecords(ctx, sign.Namespace, sign.Name)
			l.searches[sign] = slices.SortedFunc(maps.Keys(l.Client.Tools().ByApp(records)), object.CompareAppKeys)
		}
		for _, key := range l.searches[sign] {
			if snapshot, err := l.snapshot(ctx, key); err == nil && snapshot.LeadsBack(o) && (snapshot.Content().Lists(o.Ref) || snapshot.Drops(o)) {
				return key, true
			}
		}
	}
	return object.AppKey{}, false
}

// search lists the apps that may be meant, those of the given namespace first. An empty name stands for any.
func (s *Session) search(ctx context.Context, release object.AppKey) ([]object.AppKey, error) {
	live := s.Client.Live()
	records, err := live.FindRecords(ctx, release.Namespace, release.Name)
	if err != nil {
		return nil, err
	}
	within := release.Namespace
	if release.Name != "" && len(records) == 0 {
		// A tool may store the records in another namespace.
		if records, err = live.FindRecords(ctx, "", release.Name); err == nil {
			within = ""
		} else if !apierrors.IsForbidden(err) {
			return nil, err
		}
	}
	retentions, err := live.List(ctx, cluster.RetentionKind.GroupKind(), within, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var keys []object.AppKey
	add := func(key object.AppKey) {
		if (release.Name == "" || key.Name == release.Name) && key.Name != object.Unmanaged && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	for _, record := range records {
		key, _, _ := s.Client.Tools().RecordOf(record)
		add(key)
	}
	for _, retention := range retentions {
		add(object.AppKey{Namespace: retention.Ref.Namespace, Name: retention.Ref.Name})
	}
	// Each is read until one lists the object, so the likeliest comes first.
	beside := func(key object.AppKey) bool { return key.Namespace == release.Namespace }
	elsewhere := slices.DeleteFunc(slices.Clone(keys), beside)
	return append(slices.DeleteFunc(keys, func(key object.AppKey) bool { return !beside(key) }), elsewhere...), nil
}
