package install

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// idle has the clusters that no story is using. A cluster takes only one Keeper,
// so there come to be as many as stories run at once.
var idle struct {
	sync.Mutex
	worlds []*world.World
}

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		fmt.Println("skipped: installing needs a control plane, and -short was given")
		return
	}
	m.Run()
	var err error
	for _, w := range idle.worlds {
		err = errors.Join(err, w.Stop())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// begin starts a story that has an empty cluster to itself, and runs beside the others.
func begin(t *testing.T) *world.Story {
	t.Helper()
	t.Parallel()
	w, err := borrow(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := clean(w); err != nil {
			t.Logf("the cluster is not used again: %v", err)
			if err := w.Stop(); err != nil {
				t.Error(err)
			}
			return
		}
		idle.Lock()
		defer idle.Unlock()
		idle.worlds = append(idle.worlds, w)
	})
	w.Bare = false
	return w.Story(t)
}

// beginOnNewCluster is begin for a story that leaves too much behind to hand its cluster on.
func beginOnNewCluster(t *testing.T) *world.Story {
	t.Helper()
	t.Parallel()
	w := world.Fresh(t)
	w.Bare = false
	return w.Story(t)
}

func borrow(ctx context.Context) (*world.World, error) {
	idle.Lock()
	if last := len(idle.worlds) - 1; last >= 0 {
		defer idle.Unlock()
		w := idle.worlds[last]
		idle.worlds = idle.worlds[:last]
		return w, nil
	}
	idle.Unlock()
	return world.Start(ctx)
}

// clean removes Keeper and all that a story has made, so that the order of the stories does not matter.
func clean(w *world.World) error {
	ctx := context.Background() // the story's own has ended
	own := client.MatchingLabels{object.OwnLabel: object.OwnName}
	left := []selection{
		{"admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding", nil},
		{"admissionregistration.k8s.io", "ValidatingAdmissionPolicy", nil},
		{"rbac.authorization.k8s.io", "ClusterRoleBinding", own},
		{"rbac.authorization.k8s.io", "ClusterRole", own},
		{"apiextensions.k8s.io", "CustomResourceDefinition", nil},
		{"", "PersistentVolume", nil},
		{"", "Namespace", nil},
		// If the namespace controller finds a pod or a claim, it comes back only after many seconds.
		{"apps", "Deployment", nil},
		{"", "Pod", nil},
		{"", "PersistentVolumeClaim", nil},
	}
	return world.Poll(ctx, func() (all error) {
		left = slices.DeleteFunc(left, func(s selection) bool {
			err := s.remove(ctx, w)
			all = errors.Join(all, err)
			return err == nil
		})
		return all
	})
}

// selection is the objects of a kind that have the labels, in all namespaces.
type selection struct {
	group, kind string
	labels      client.MatchingLabels
}

// remove deletes the objects, but for Kubernetes' own namespaces. It returns nil if there were none.
func (s selection) remove(ctx context.Context, w *world.World) error {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(schema.GroupVersionKind{Group: s.group, Version: "v1", Kind: s.kind + "List"})
	err := w.Client.List(ctx, &list, s.labels)
	for _, o := range list.Items {
		if o.Name == metav1.NamespaceDefault || strings.HasPrefix(o.Name, "kube-") {
			continue
		}
		err = errors.Join(err, fmt.Errorf("%s %s is still there", s.kind, o.Name))
		if o.DeletionTimestamp == nil {
			err = errors.Join(err, w.Client.Delete(ctx, &o))
		}
	}
	return err
}
