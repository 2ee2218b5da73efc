package restore

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/trashcan"
)

func namespaceRef(name string) object.Ref { return object.NewRef(object.NamespaceKind, "", name) }

// awaitNamespace waits for a Namespace that is terminating to go, if claims are to be made in it. It reports whether it has waited.
func (s *Session) awaitNamespace(ctx context.Context, name string, needed bool) (bool, error) {
	old := s.cluster.Metadata(namespaceRef(name))
	if old == nil || !old.Deleting || !needed || s.DryRun {
		return false, nil
	}
	s.Say(fmt.Sprintf("Waiting for namespace %s, which is terminating, to go.", name))
	for trashcan.Pause(ctx, 5*poll) {
		if now := cluster.LookAt(ctx, s.Client.Live(), old.Ref); now.Unreadable == "" && (now.Object == nil || now.Object.UID != old.UID) {
			return true, nil
		}
	}
	return false, fmt.Errorf("namespace %s is still terminating, so nothing has changed. To see what holds it run: %s . To restore elsewhere, give --to-namespace",
		name, phrase.Command("kubectl", "describe", "namespace", name))
}

// checkNamespace agrees to make only the Namespace that the claim was in. Any other name may be mistyped.
func (s *Session) checkNamespace(ctx context.Context, j *job) error {
	switch seen := cluster.LookAt(ctx, s.Client.Live(), namespaceRef(j.Namespace)); {
	case seen.Unreadable != "":
		return fmt.Errorf("namespace %s cannot be read: %s", j.Namespace, seen.Unreadable)
	case seen.Object != nil && seen.Object.Deleting:
		return fmt.Errorf("namespace %s is terminating. Run this once it has gone, or give --to-namespace", j.Namespace)
	case seen.Object != nil:
	case j.Namespace != j.from.Namespace && j.Namespace != j.volume.Claim.Namespace:
		return fmt.Errorf("there is no namespace %s. To make it run: %s", j.Namespace, phrase.Command("kubectl", "create", "namespace", j.Namespace))
	default:
		j.needsNamespace = true
	}
	return nil
}

func (s *Session) makeNamespace(ctx context.Context, j *job) error {
	err := trashcan.Create(ctx, s.Client, cluster.Address{Resource: corev1.SchemeGroupVersion.WithResource("namespaces")}, &corev1.Namespace{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: object.NamespaceKind.Kind}, ObjectMeta: metav1.ObjectMeta{Name: j.Namespace},
	})
	if j.CreatedNamespace = err == nil; err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("namespace %s cannot be made: %w", j.Namespace, err)
	}
	return nil
}
