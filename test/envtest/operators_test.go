package envtest

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// These stories play operators that treat metadata as those of RabbitMQ, Zalando and external-secrets do.

func TestClaimsThatInheritHelmsAnnotationsArePartOfTheRelease(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		h := s.Helm(4)
		s.Serve(s.Group(), "Cluster")
		cluster, set := s.Ref("Cluster."+s.Group(), "db"), s.Ref("StatefulSet.apps", "server")
		direct, chained, anothers := s.Claim("primary"), s.Claim("data-server-0"), s.Claim("anothers")
		naming := func(release string) string {
			return fmt.Sprintf("annotations: {%s: %s, %s: %s}", object.ReleaseNameKey, release, object.ReleaseNamespaceKey, s.NS)
		}
		claim := func(ref object.Ref, release string) string {
			return strings.Replace(plainClaim(ref.Name), "metadata:\n", "metadata:\n  "+naming(release)+"\n", 1)
		}
		h.Deploy("db", only(bareObject(cluster))).OK()
		if !s.Bare {
			s.Keeper("keep", "release/db", "--kind", "pvc").OK()
		}

		s.Apply(claim(anothers, "other") + "---\n" + claim(direct, "db") + "---\n" +
			strings.Replace(database(set.Name, "db-auth", "Delete"), "{name: data}", "{name: data, "+naming("db")+"}", 1))
		s.Own(cluster, anothers)
		s.Own(cluster, set)
		s.OwnedBy(chained, set)
		s.Holds("db", v1alpha1.StateGuarded, chained)
		s.Own(cluster, direct)
		s.Holds("db", v1alpha1.StateGuarded, direct)
		s.Untouched(anothers)
		noted := s.Note(direct, chained)
		if !s.Bare {
			s.Keeper("adopt", world.Arg(chained), "--to", "release/next").Fails("is part of release")
		}

		h.Do("uninstall", "db").OK()
		s.Gone(cluster, set, anothers)
		noted.SurviveDetached()
		if !s.Bare {
			s.Holds("db", v1alpha1.StateOrphaned, direct, chained)
			s.Keeper("adopt", "release/db", "--to", "release/next").OK()
			s.Holds("next", v1alpha1.StateOrphaned, direct, chained)
			s.NoRetention("db")
		}
	})
}

// controlledBy is a line of metadata that makes a ConfigMap the object's controller.
func controlledBy(s *world.Story, owner object.Ref) string {
	return fmt.Sprintf("  ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: %s, uid: %s, controller: true}]\n", owner.Name, s.Get(owner).GetUID())
}

// operate makes a Secret that has a controller, which applies reset to it until stop is called.
func operate(s *world.Story, secret object.Ref, reset func(*corev1.Secret) (changed bool)) (stop func()) {
	s.Helper()
	owner := s.Ref("ConfigMap", "operator")
	s.Apply(bareObject(owner))
	s.Apply(bareObject(secret) + controlledBy(s, owner))
	watcher, err := client.NewWithWatch(s.Config, client.Options{})
	s.Check(err)
	ctx, cancel := context.WithCancel(s.Context())
	changes, err := watcher.Watch(ctx, &corev1.SecretList{}, client.InNamespace(s.NS), client.MatchingFields{"metadata.name": secret.Name})
	s.Check(err)
	var running sync.WaitGroup
	running.Go(func() {
		for change := range changes.ResultChan() {
			if seen, ok := change.Object.(*corev1.Secret); ok && reset(seen) {
				_ = watcher.Update(ctx, seen, client.FieldOwner("operator")) // after a conflict, another change follows
			}
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	s.Cleanup(stop)
	return stop
}

func patchesOf(s *world.Story, ref object.Ref) (n int) {
	for _, write := range s.Writes() {
		if write.Name == ref.Name {
			n++
		}
	}
	return n
}

func TestKeeperLeavesTheLabelsToAnObjectsController(t *testing.T) {
	t.Parallel()
	s := worlds.Kept.Story(t)
	secret := s.Ref("Secret", "user")
	operate(s, secret, func(seen *corev1.Secret) bool {
		had := len(seen.Labels) > 0
		seen.Labels = nil
		return had
	})
	s.On(secret, "annotate", object.KeepKey+"=true").OK()
	s.Holds(object.Unmanaged, v1alpha1.StateGuarded, secret)
	s.Eventually(func() error {
		if labels := s.Get(secret).GetLabels(); len(labels) > 0 {
			return fmt.Errorf("the operator has yet to remove %v", labels)
		}
		return nil
	})

	// Once the reason shows, Keeper has seen the Secret without its label.
	s.On(secret, "annotate", "keeper.dev/reason=Password").OK()
	s.Retention(object.Unmanaged, func(r *v1alpha1.Retention) error {
		if note := world.StatusOf(r, secret).Note; note != "Password" {
			return fmt.Errorf("the note is %q", note)
		}
		return nil
	})
	s.On(secret, "delete", "--dry-run=server").Fails("is kept")
	if n := patchesOf(s, secret); n > 2 {
		t.Errorf("Keeper wrote the Secret %d times, want once for the tag and once to share the mark", n)
	}
}

func TestKeeperGivesWayWhenItsTagIsUndoneAgainAndAgain(t *testing.T) {
	t.Parallel()
	s := worlds.Kept.Story(t)
	secret := s.Ref("Secret", "user")
	stop := operate(s, secret, func(seen *corev1.Secret) bool {
		_, had := seen.Annotations[object.TagAnnotation]
		delete(seen.Annotations, object.TagAnnotation)
		return had
	})
	s.On(secret, "annotate", object.KeepKey+"=true").OK()
	s.Contains(s.NotReady(object.Unmanaged, "ObjectNotWritable"), secret.String(), "another controller")
	s.On(secret, "delete", "--dry-run=server").Fails("is kept")
	if n := patchesOf(s, secret); n > 20 {
		t.Errorf("Keeper wrote the Secret %d times", n)
	}

	stop()
	s.Keeper("unkeep", world.Arg(secret)).OK()
	s.NoRetention(object.Unmanaged)
	s.Untouched(secret)
}

func TestAStatefulSetWithNoOwnerBelongsToTheResourceOfItsName(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		h := s.Helm(4)
		s.Serve(s.Group(), "Cluster")
		made, unrelated := s.Claim("data-main-0"), s.Claim("data-config-0")
		h.Deploy("db", only(bareObject(s.Ref("Cluster."+s.Group(), "main")), bareObject(s.Ref("ConfigMap", "config")))).OK()
		if !s.Bare {
			s.Keeper("keep", "release/db", "--kind", "pvc").OK()
		}
		s.Apply(database("config", "other", "Retain") + "---\n" + database("main", "other", "Retain"))
		noted := s.Note(made)
		s.Holds("db", v1alpha1.StateGuarded, made)
		s.Untouched(unrelated)

		// The story plays Zalando's operator, which deletes the claims itself.
		h.Do("uninstall", "db").OK()
		s.On(s.Ref("StatefulSet.apps", "main"), "delete").OK()
		s.Gone(s.Ref("Pod", "main-0"))
		s.On(made, "delete", "--wait=false")
		noted.Survive()
	})
}

func TestKeepMakesACopiedMarkCount(t *testing.T) {
	t.Parallel()
	s := worlds.Kept.Story(t)
	owner, secret := s.Ref("ConfigMap", "owner"), s.Ref("Secret", "child")
	s.Apply(bareObject(owner))
	s.Apply(bareObject(secret)+controlledBy(s, owner)+`  annotations: {keeper.dev/keep: "true", keeper.dev/reason: Copied}`,
		"--server-side", "--field-manager", "operator")
	s.On(secret, "delete", "--dry-run=server").OK()

	noted := s.Note(secret)
	s.Keeper("keep", world.Arg(secret), "--reason", "Password").OK()
	s.On(owner, "delete").OK()
	noted.SurviveDetached()
}
