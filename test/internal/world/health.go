package world

import (
	"fmt"
	"strings"
	"sync"

	"github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/core/object"
)

// ReadyOf returns an object's Ready condition, or nil.
func ReadyOf(u *unstructured.Unstructured) object.Mapping {
	for _, condition := range object.Mapping(u.Object).Child("status").Children("conditions") {
		if condition.Text("type") == meta.ReadyCondition {
			return condition
		}
	}
	return nil
}

// Says waits until an object's Ready condition has the reason and each of the phrases, and returns the object.
func (s *Story) Says(ref object.Ref, reason string, phrases ...string) (u *unstructured.Unstructured) {
	s.Helper()
	s.Eventually(func() error {
		u = s.Get(ref)
		ready := ReadyOf(u)
		for _, phrase := range phrases {
			if !strings.Contains(ready.Text("message"), phrase) {
				return fmt.Errorf("%s does not say %q: %v", ref, phrase, ready)
			}
		}
		if ready.Text("reason") != reason {
			return fmt.Errorf("%s does not say %s: %v", ref, reason, ready)
		}
		return nil
	})
	return u
}

// StayReady fails the test if any version of the objects is not Ready, from now until the function that it returns is called.
func (s *Story) StayReady(refs ...object.Ref) (stop func()) {
	s.Helper()
	watcher, err := client.NewWithWatch(s.Config, client.Options{Mapper: s.Client.RESTMapper()})
	s.Check(err)
	var (
		watches  []watch.Interface
		watching sync.WaitGroup
	)
	stopped := make(chan struct{})
	for _, ref := range refs {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(s.Get(ref).GroupVersionKind())
		w, err := watcher.Watch(s.Context(), &list, client.InNamespace(ref.Namespace), client.MatchingFields{"metadata.name": ref.Name})
		s.Check(err)
		watches = append(watches, w)
		watching.Go(func() {
			for event := range w.ResultChan() {
				if u, ok := event.Object.(*unstructured.Unstructured); ok && ReadyOf(u).Text("status") != "True" {
					s.Errorf("%s has not stayed Ready: %v", ref, ReadyOf(u))
				}
			}
			select {
			case <-stopped:
			case <-s.Context().Done():
			default:
				s.Errorf("the watch of %s has ended early", ref)
			}
		})
	}
	stop = sync.OnceFunc(func() {
		close(stopped)
		for _, w := range watches {
			w.Stop()
		}
		watching.Wait()
	})
	s.Cleanup(stop)
	return stop
}
