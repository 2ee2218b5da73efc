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
	for _, kind := range table.Stored() {
		// Events are many, and expire whatever the guard says.
		if kind.Kind == "Event" && (kind.Group == "" || kind.Group == "events.k8s.io") {
			continue
		}
		group.Go(func() error {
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
