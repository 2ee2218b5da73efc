package engine

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/plan"
	"keeper.dev/keeper/internal/cluster"
)

// Reporter publishes events. It must not block.
type Reporter interface {
	Event(Event)
}

// Event is one thing that has changed or failed.
type Event struct {
	// On is the app's parent, or its Retention if it has none.
	On              *metav1.PartialObjectMetadata
	Warning         bool
	Reason, Message string
}

// announce logs each action, and makes one event for each reason among them.
func (e *Engine) announce(ctx context.Context, s *app.Snapshot, retention *v1alpha1.Retention, done []plan.Action) {
	var events []Event
	more := map[string]int{}
	for _, action := range done {
		reason, message := action.Describe()
		if reason == "" {
			continue
		}
		log.FromContext(ctx).Info("applied", "action", reason, "detail", message)
		if slices.ContainsFunc(events, func(e Event) bool { return e.Reason == reason }) {
			more[reason]++
		} else {
			events = append(events, Event{Reason: reason, Message: message})
		}
	}
	for _, event := range events {
		if n := more[event.Reason]; n > 0 {
			event.Message += fmt.Sprintf(" The same goes for %d more.", n)
		}
		e.publish(s, retention, event)
	}
}

// warn makes an event of each new notice that will not pass by itself.
func (e *Engine) warn(ctx context.Context, s *app.Snapshot, notices []app.Notice) {
	for _, n := range notices {
		if n.Level != app.Waiting && !slices.Contains(s.Retention.Status.Notices, v1alpha1.Notice{Reason: n.Reason, Message: n.Message}) {
			log.FromContext(ctx).Info("notice", "reason", n.Reason, "detail", n.Message)
			e.publish(s, s.Retention, Event{Warning: true, Reason: n.Reason, Message: n.Message})
		}
	}
}

func (e *Engine) publish(s *app.Snapshot, retention *v1alpha1.Retention, event Event) {
	on := s.Parent.Object
	if on == nil && retention != nil {
		on = e.Cluster.Tools().Digest(cluster.RetentionKind.GroupKind(), retention)
	}
	if e.Reporter == nil || on == nil {
		return
	}
	if kind, _ := e.Cluster.Kinds().Lookup(on.Ref.GroupKind()); kind != nil {
		event.On = &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
			Namespace: on.Ref.Namespace, Name: on.Ref.Name, UID: on.UID, Annotations: s.Parent.EventAnnotations,
		}}
		event.On.SetGroupVersionKind(kind.WithVersion(kind.Resource.Version))
		e.Reporter.Event(event)
	}
}
