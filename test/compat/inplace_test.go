//go:build capture

package compat

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/test/internal/helmoprig"
	"keeper.dev/keeper/test/internal/world"
)

// TestAnUpgradeInPlace upgrades a release that runs, as its Deployment's rollout would, and tries all the while to delete each kept object.
func TestAnUpgradeInPlace(t *testing.T) {
	s := begin(t)
	today := s.Binary()
	told := slices.DeleteFunc(slices.Clone(stories), func(story story) bool {
		_, err := os.Stat(filepath.Join("testdata", *releaseName, "stored", story.name+".yaml"))
		return err != nil // the story is newer than the release
	})
	tell(s, told, "--enable-leader-election")
	var (
		all  []fixture
		kept []*unstructured.Unstructured
	)
	for _, story := range told {
		f := fixture{Namespace: story.name, Objects: objectsOf(in(s, story.name))}
		refs, _ := f.verdicts(s)
		for _, ref := range refs {
			kept = append(kept, s.Get(ref))
		}
		all = append(all, f)
	}

	stop := tryToDelete(s, kept)
	old := s.Controller
	s.UseBinary(today)
	install(s)
	s.StartKeeper("--enable-leader-election")
	s.Check(old.Stop())
	s.Check(s.Controller.Rest(t.Context()))
	for _, f := range all {
		stillHolds(in(s, f.Namespace), f)
	}
	t.Logf("The API server refused %d deletions of %d kept objects.", stop(), len(kept))

	s.Check(helmoprig.New(s.World, operatorGroup).Start(t.Context()))
	for _, f := range all {
		survivesRemoval(in(s, f.Namespace), f)
	}
}

// tryToDelete goes round the objects with dry runs until it is stopped, and fails the test unless each is refused.
func tryToDelete(s *world.Story, objects []*unstructured.Unstructured) (stop func() (refusals int)) {
	ctx, cancel := context.WithCancel(s.Context())
	var (
		trying   sync.WaitGroup
		refusals int
	)
	trying.Go(func() {
		for ; ; refusals++ {
			o := objects[refusals%len(objects)]
			if err := s.Client.Delete(ctx, o.DeepCopy(), client.DryRunAll); ctx.Err() != nil {
				return
			} else if !apierrors.IsForbidden(err) {
				s.Errorf("%s was not guarded: %v", refOf(o), err)
				return
			}
		}
	})
	s.Cleanup(trying.Wait)
	return func() int {
		cancel()
		trying.Wait()
		return refusals
	}
}
