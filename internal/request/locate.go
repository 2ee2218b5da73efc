package request

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/suggest"
)

// job is the named objects of one release.
type job struct {
	key  core.ReleaseKey
	refs []core.Ref
}

// find reads one object.
func (s *Session) find(ctx context.Context, ref core.Ref) (*core.Object, error) {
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
func (s *Session) findAll(ctx context.Context, refs []core.Ref) ([]*core.Object, error) {
	var objects []*core.Object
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

// sort groups objects by the releases that answer for them.
func (s *Session) sort(ctx context.Context, objects []*core.Object) ([]job, error) {
	l := locator{Session: s, snapshots: map[core.ReleaseKey]*core.Snapshot{}, searches: map[core.ReleaseKey][]core.ReleaseKey{}}
	for _, o := range objects {
		l.refs = append(l.refs, o.Ref)
	}
	var jobs []job
	for _, o := range objects {
		key, err := l.releaseOf(ctx, o)
		if err != nil {
			return nil, fmt.Errorf("find the release of %s: %w", o.Ref, err)
		}
		jobs = addJob(jobs, key, o.Ref)
	}
	return jobs, nil
}

func addJob(jobs []job, key core.ReleaseKey, refs ...core.Ref) []job {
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

// locator finds the releases of some objects, and reads each release at most once.
type locator struct {
	*Session
	refs      []core.Ref
	snapshots map[core.ReleaseKey]*core.Snapshot
	searches  map[core.ReleaseKey][]core.ReleaseKey
}

func (l locator) releaseOf(ctx context.Context, o *core.Object) (key core.ReleaseKey, err error) {
	var candidates []core.ReleaseKey
	if key, ok := o.KeptIn(); ok {
		candidates = append(candidates, key)
	}
	// Of the objects that name no release, only claims and an operator's can be part of one.
	release, named := o.Release()
	if !named && (o.Ref.GroupKind() == core.ClaimKind || len(o.Owners) > 0) {
		release = core.ReleaseKey{Namespace: o.Ref.Namespace}
	}
	if release.Namespace != "" {
		if _, done := l.searches[release]; !done {
			if l.searches[release], err = l.search(ctx, release); err != nil {
				return key, err
			}
		}
		candidates = slices.Concat(l.searches[release], candidates)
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
	return core.Home(o), nil
}

// search lists the releases that may be meant, those with records first. An empty name stands for any.
func (s *Session) search(ctx context.Context, release core.ReleaseKey) ([]core.ReleaseKey, error) {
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
	var keys []core.ReleaseKey
	add := func(key core.ReleaseKey) {
		if (release.Name == "" || key.Name == release.Name) && key.Name != core.NoRelease && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	for _, record := range records {
		key, _, _ := cluster.RecordOf(record)
		add(key)
	}
	for _, retention := range retentions {
		add(core.ReleaseKey{Namespace: retention.Ref.Namespace, Name: retention.Ref.Name})
	}
	return keys, nil
}
