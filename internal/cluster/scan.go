package cluster

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core"
)

const parallelLists = 8

// Scan is what a reading of every kind found, and what it could not read.
type Scan struct {
	Objects []*core.Object
	// Unread has one sentence for each kind or API group that could not be listed.
	Unread []string
}

// Scan lists the objects that pass the test, in a namespace or, if that is empty, in the whole cluster.
func (l *Live) Scan(ctx context.Context, namespace string, options metav1.ListOptions, test func(*core.Object) bool) Scan {
	return l.scan(ctx, namespace, options, unwatched{}, test)
}

// Survey is a Scan of the whole cluster that someone waits for.
func (l *Live) Survey(ctx context.Context, progress Progress, test func(*core.Object) bool) Scan {
	return l.scan(ctx, "", metav1.ListOptions{}, progress, test)
}

type unwatched struct{}

func (unwatched) Add(int) {}
func (unwatched) Step()   {}

func (l *Live) scan(ctx context.Context, namespace string, options metav1.ListOptions, progress Progress, test func(*core.Object) bool) Scan {
	var (
		mu     sync.Mutex
		group  errgroup.Group
		result Scan
	)
	table := l.Kinds.Table()
	for _, name := range table.Failed() {
		_ = l.note(fmt.Errorf("the API group %s does not answer", name))
		result.Unread = append(result.Unread, fmt.Sprintf("API group %s: it does not answer", name))
	}
	group.SetLimit(parallelLists)
	all := l.lasting()
	progress.Add(len(all))
	for _, kind := range all {
		group.Go(func() error {
			defer progress.Step()
			objects, err := l.List(ctx, kind.GroupKind, namespace, options)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				result.Unread = append(result.Unread, fmt.Sprintf("%s: %s", kind.GroupKind, core.Cause(err)))
			}
			result.Objects = append(result.Objects, slices.DeleteFunc(objects, func(o *core.Object) bool { return !test(o) })...)
			return nil
		})
	}
	_ = group.Wait() // failures are in the result
	slices.SortFunc(result.Objects, func(a, b *core.Object) int { return core.CompareRefs(a.Ref, b.Ref) })
	slices.Sort(result.Unread)
	return result
}
