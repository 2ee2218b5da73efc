package world

import (
	"fmt"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
)

// Retention waits until the release's Retention is up to date and passes the test.
// In a control, where there is none, it returns nil at once.
func (s *Story) Retention(release string, test func(*v1alpha1.Retention) error) *v1alpha1.Retention {
	s.Helper()
	if s.Bare {
		return nil
	}
	r := &v1alpha1.Retention{}
	s.Eventually(func() error {
		r = &v1alpha1.Retention{}
		if err := s.Client.Get(s.Context(), client.ObjectKey{Namespace: s.NS, Name: release}, r); err != nil {
			return err
		}
		if r.Status.ObservedGeneration != r.Generation {
			return fmt.Errorf("the status of Retention %s is out of date", release)
		}
		if err := test(r); err != nil {
			return fmt.Errorf("%w: %+v", err, r.Status)
		}
		return nil
	})
	troubled := conditions.IsStalled(r) || conditions.IsReconciling(r)
	if conditions.IsReady(r) == troubled || conditions.IsStalled(r) && conditions.IsReconciling(r) {
		s.Fatalf("the conditions contradict each other: %+v", r.Status.Conditions)
	}
	return r
}

// StatusOf returns what the Retention says of the object, or the zero value if it does not list it.
func StatusOf(r *v1alpha1.Retention, ref object.Ref) v1alpha1.ObjectStatus {
	for _, o := range r.Status.Objects {
		if o.ObjectReference == ref {
			return o
		}
	}
	return v1alpha1.ObjectStatus{}
}

// Holds waits until the Retention is Ready for the newest revision, with each object in the state.
func (s *Story) Holds(release string, state v1alpha1.State, refs ...object.Ref) *v1alpha1.Retention {
	s.Helper()
	return s.Retention(release, func(r *v1alpha1.Retention) error {
		if !conditions.IsReady(r) || r.Status.Revision != s.Revision(release) {
			return fmt.Errorf("the Retention is not Ready for revision %d", s.Revision(release))
		}
		for _, ref := range refs {
			if StatusOf(r, ref).State != state {
				return fmt.Errorf("%s is not %s", ref, state)
			}
		}
		return nil
	})
}

// Sealed is Holds for sealed objects.
func (s *Story) Sealed(release string, refs ...object.Ref) {
	s.Helper()
	s.Holds(release, v1alpha1.StateSealed, refs...)
}

// NotReady waits until the Retention is not Ready for the reason, and returns the message.
func (s *Story) NotReady(release, reason string) string {
	s.Helper()
	return conditions.GetMessage(s.Retention(release, func(r *v1alpha1.Retention) error {
		if conditions.IsReady(r) || conditions.GetReason(r, meta.ReadyCondition) != reason {
			return fmt.Errorf("the Retention is not unready with %s", reason)
		}
		return nil
	}), meta.ReadyCondition)
}

// Notice waits until the Retention has a notice with the reason, and returns its message.
func (s *Story) Notice(release, reason string) (message string) {
	s.Helper()
	s.Retention(release, func(r *v1alpha1.Retention) error {
		for _, notice := range r.Status.Notices {
			if notice.Reason == reason {
				message = notice.Message
				return nil
			}
		}
		return fmt.Errorf("there is no notice %s", reason)
	})
	return message
}

// NoRetention waits until the release has no Retention.
func (s *Story) NoRetention(release string) {
	s.Helper()
	s.Gone(s.Ref("Retention.keeper.dev", release))
}

// Event waits for an event with the reason on an object of the story's namespace, and returns its message.
func (s *Story) Event(on object.Ref, reason string) (message string) {
	s.Helper()
	s.Eventually(func() error {
		var events corev1.EventList
		s.Check(s.Client.List(s.Context(), &events, client.InNamespace(on.Namespace)))
		for _, event := range events.Items {
			if event.Reason == reason && event.InvolvedObject.Kind == on.Kind && event.InvolvedObject.Name == on.Name {
				message = event.Message
				return nil
			}
		}
		return fmt.Errorf("%s has no event %s", on, reason)
	})
	return message
}
