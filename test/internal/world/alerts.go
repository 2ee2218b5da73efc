package world

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"keeper.dev/keeper/core/object"
)

// Notification is what Flux's notification-controller needs of an event.
type Notification struct {
	InvolvedObject                                 corev1.ObjectReference
	Severity, Reason, Message, ReportingController string
	Metadata                                       map[string]string
}

// Alerts plays notification-controller.
type Alerts struct {
	// Address is for --events-addr.
	Address string

	story    *Story
	mu       sync.Mutex
	received []Notification
}

// Alerts listens until the story ends.
func (s *Story) Alerts() *Alerts {
	a := &Alerts{story: s}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var n Notification
		if err := json.NewDecoder(r.Body).Decode(&n); err != nil {
			s.Error(err)
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		a.received = append(a.received, n)
		w.WriteHeader(http.StatusAccepted)
	}))
	s.Cleanup(server.Close)
	a.Address = server.URL
	return a
}

// For lists the events so far with the reason that an Alert on the object would get. That selects by kind, namespace and name.
func (a *Alerts) For(source object.Ref, reason string) []Notification {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.received), func(n Notification) bool {
		on := n.InvolvedObject
		return n.Reason != reason || on.Kind != source.Kind || on.Namespace != source.Namespace || on.Name != source.Name
	})
}

// Await waits until there are that many of those, and returns the last of them.
func (a *Alerts) Await(source object.Ref, reason string, count int) Notification {
	a.story.Helper()
	a.story.Eventually(func() error {
		if got := a.For(source, reason); len(got) < count {
			return fmt.Errorf("want %d events %s for %s, got %+v", count, reason, source, got)
		}
		return nil
	})
	return a.For(source, reason)[count-1]
}
