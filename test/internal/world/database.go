package world

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Database is what the pod of a release of the database chart would start with.
type Database struct{ ClaimUID, Password string }

// Database waits for the release's pod, and follows it to its claim and its password.
func (s *Story) Database(release string) Database {
	s.Helper()
	var pods corev1.PodList
	s.Eventually(func() error {
		s.Check(s.Client.List(s.Context(), &pods, client.InNamespace(s.NS), client.MatchingLabels{"app.kubernetes.io/instance": release}))
		if len(pods.Items) == 0 {
			return fmt.Errorf("release %s has no pod", release)
		}
		return nil
	})
	spec := pods.Items[0].Spec
	var secret corev1.Secret
	s.Check(s.Client.Get(s.Context(), client.ObjectKey{Namespace: s.NS, Name: spec.Containers[0].EnvFrom[0].SecretRef.Name}, &secret))
	return Database{string(s.Get(s.Claim(spec.Volumes[0].PersistentVolumeClaim.ClaimName)).GetUID()), string(secret.Data["password"])}
}
