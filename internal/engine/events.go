package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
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
	On *metav1.PartialObjectMetadata
	// AlertAs, if set, takes the place of On for a tool's own alerts, which select by the parent. That may be gone.
	AlertAs         *metav1.PartialObjectMetadata
	Warning         bool
	Reason, Message string
	// Saved counts the objects that the event says were saved, and SavedFrom says from what.
	Saved     int
	SavedFrom v1alpha1.SavedFrom
}

// SavedFromClaim is for a volume that has entered the trash. No Retention has that.
const SavedFromClaim v1alpha1.SavedFrom = "Claim"

// EventTarget names an object in an event. It returns nil for no object, and for one whose kind the cluster does not serve.
func EventTarget(in cluster.Cluster, ref *object.Ref) *metav1.PartialObjectMetadata {
	if ref == nil {
		return nil
	}
	kind, _ := in.Kinds().Lookup(ref.GroupKind())
	if kind == nil {
		return nil
	}
	target := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name}}
	target.SetGroupVersionKind(kind.WithVersion(kind.Resource.Version))
	return target
}

// announce logs each action, and makes one event for each reason among them.
func (e *Engine) announce(ctx context.Context, s *app.Snapshot, retention *v1alpha1.Retention, done []plan.Action) {
	var events []Event
	more := map[string]int{}
	for _, action := range done {
		if remember, ok := action.(plan.Remember); ok {
			e.announceSaves(ctx, s, retention, remember.Saves)
		}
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

func (e *Engine) announceSaves(ctx context.Context, s *app.Snapshot, retention *v1alpha1.Retention, saves []plan.Save) {
	for _, save := range saves {
		log.FromContext(ctx).Info("saved", "from", save.From, "objects", len(save.Objects), "detail", save.Message)
		event := Event{Reason: "Saved", Message: save.Message, Saved: len(save.Objects), SavedFrom: save.From}
		if parent, ok := save.Objects[0].AlertedAs(); ok && s.Parent.Object == nil {
			event.AlertAs = EventTarget(e.Cluster, &parent)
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
		event.AlertAs = cmp.Or(EventTarget(e.Cluster, s.LastParent()), event.AlertAs)
	}
	if e.Reporter == nil || on == nil {
		return
	}
	if event.On = EventTarget(e.Cluster, &on.Ref); event.On != nil {
		event.On.UID, event.On.Annotations = on.UID, s.Parent.EventAnnotations
		e.Reporter.Event(event)
	}
}
