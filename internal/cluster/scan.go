package cluster

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/kinds"
)

const parallelLists = 8

// Scan is what a reading of every kind found, and what it could not read.
type Scan struct {
	Objects []*object.Object
	// Unread has one sentence for each kind or API group that could not be listed.
	Unread []string
}

// Scan lists the objects that pass the test, in a namespace or, if that is empty, in the whole cluster.
func (l *Live) Scan(ctx context.Context, namespace string, options metav1.ListOptions, test func(*object.Object) bool) Scan {
	return l.scan(noProgress{}, l.passing(ctx, namespace, options, test))
}

// Survey is a Scan of the whole cluster that someone waits for.
func (l *Live) Survey(ctx context.Context, progress app.Progress, test func(*object.Object) bool) Scan {
	return l.scan(progress, l.passing(ctx, "", metav1.ListOptions{}, test))
}

type noProgress struct{}

func (noProgress) Add(int) {}
func (noProgress) Step()   {}

// lister gives a scan the objects of one kind.
type lister func(kinds.Kind) ([]*object.Object, error)

func (l *Live) passing(ctx context.Context, namespace string, options metav1.ListOptions, test func(*object.Object) bool) lister {
	return func(kind kinds.Kind) ([]*object.Object, error) {
		objects, err := l.List(ctx, kind.GroupKind, namespace, options)
		return slices.DeleteFunc(objects, func(o *object.Object) bool { return !test(o) }), err
	}
}

// scannedKinds leaves out Events, which are many, and expire whatever the guard says.
func (l *Live) scannedKinds() []kinds.Kind {
	return slices.DeleteFunc(l.Kinds().Stored(), func(kind kinds.Kind) bool {
		return kind.Kind == "Event" && (kind.Group == "" || kind.Group == "events.k8s.io")
	})
}

func (l *Live) scan(progress app.Progress, list lister) Scan {
	var (
		mu     sync.Mutex
		group  errgroup.Group
		result Scan
	)
	table := l.Kinds()
	for _, name := range table.Failed() {
		_ = l.note(fmt.Errorf("the API group %s does not answer", name))
		result.Unread = append(result.Unread, fmt.Sprintf("API group %s: it does not answer", name))
	}
	group.SetLimit(parallelLists)
	all := l.scannedKinds()
	progress.Add(len(all))
	for _, kind := range all {
		group.Go(func() error {
			defer progress.Step()
			objects, err := list(kind)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				result.Unread = append(result.Unread, fmt.Sprintf("%s: %s", kind.GroupKind, phrase.Cause(err)))
			}
			result.Objects = append(result.Objects, objects...)
			return nil
		})
	}
	_ = group.Wait() // failures are in the result
	slices.SortFunc(result.Objects, func(a, b *object.Object) int { return object.CompareRefs(a.Ref, b.Ref) })
	slices.Sort(result.Unread)
	return result
}
