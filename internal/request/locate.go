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

// sort finds each object and its release, and runs the check on it. It writes
// nothing, so one wrong name among many leaves the cluster as it was.
func (s *Session) sort(ctx context.Context, refs []core.Ref, check func(*core.Object) error) ([]job, error) {
	var jobs []job
	for n, ref := range refs {
		if slices.Contains(refs[:n], ref) {
			continue
		}
		o, err := s.find(ctx, ref)
		if err != nil {
			return nil, err
		}
		if err := check(o); err != nil {
			return nil, err
		}
		key, err := s.releaseOf(ctx, o)
		if err != nil {
			return nil, fmt.Errorf("find the release of %s: %w", ref, err)
		}
		i := slices.IndexFunc(jobs, func(j job) bool { return j.key == key })
		if i < 0 {
			i, jobs = len(jobs), append(jobs, job{key: key})
		}
		jobs[i].refs = append(jobs[i].refs, ref)
	}
	return jobs, nil
}

func (s *Session) find(ctx context.Context, ref core.Ref) (*core.Object, error) {
	live := s.Client.Live()
	seen := live.Look(ctx, []core.Ref{ref})[ref]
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

// releaseOf returns the release that answers for the object.
func (s *Session) releaseOf(ctx context.Context, o *core.Object) (core.ReleaseKey, error) {
	candidates, err := s.candidates(ctx, o)
	if err != nil {
		return core.ReleaseKey{}, err
	}
	for _, key := range candidates {
		snapshot, err := s.engine(nil).Observe(ctx, s.Client.Live(), key)
		if err != nil {
			return key, err
		}
		if _, lists := snapshot.Sightings[o.Ref]; lists && snapshot.LeadsBack(o) {
			return key, nil
		}
	}
	return core.Home(o), nil
}

// candidates lists the releases that may list the object, those with records first.
func (s *Session) candidates(ctx context.Context, o *core.Object) ([]core.ReleaseKey, error) {
	live := s.Client.Live()
	release, named := o.Release()
	if !named {
		if release.Namespace = o.Ref.Namespace; release.Namespace == "" {
			return nil, nil
		}
	}
	records, err := live.FindRecords(ctx, release.Namespace, release.Name)
	if err != nil {
		return nil, err
	}
	within := release.Namespace
	if named && len(records) == 0 {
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
		if (!named || key.Name == release.Name) && !slices.Contains(keys, key) {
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
