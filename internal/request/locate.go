package request

import (
	"context"
	"fmt"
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
}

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
			return nil, fmt.Errorf("find the release of %s: %w", o.Ref, err)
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
	if tagged && o.RecordsNamespace() == "" {
		// Nothing on the object points further. A cluster may have hundreds of apps of that name, and each is costly to read.
		candidates = slices.DeleteFunc(candidates, func(key object.AppKey) bool { return key != keptIn && key.Namespace != release.Namespace })
	}
	for _, key := range candidates {
		if l.snapshots[key] == nil {
			if l.snapshots[key], err = observe(ctx, l.engine(l.refs), key); err != nil {
				return key, err
			}
		}
		if l.snapshots[key].Lists(o) && l.snapshots[key].LeadsBack(o) {
			return key, nil
		}
	}
	return object.OwningApp(o), nil
}

// search lists the apps that may be meant, those with records first. An empty name stands for any.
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
	// Each is read until one lists the object, so the likeliest comes first.
	beside := slices.DeleteFunc(slices.Clone(retentions), func(o *object.Object) bool { return o.Ref.Namespace != release.Namespace })
	for _, retention := range append(beside, retentions...) {
		add(object.AppKey{Namespace: retention.Ref.Namespace, Name: retention.Ref.Name})
	}
	return keys, nil
}
