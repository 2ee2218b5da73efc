package preview

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/preview"
	"keeper.dev/keeper/internal/terminal"
	"keeper.dev/keeper/test/internal/world"
)

func setting(t *testing.T, name, fallback string) int {
	t.Helper()
	n, err := strconv.Atoi(cmp.Or(os.Getenv(name), fallback))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return n
}

// TestExact previews random deletions, makes them, and compares. Each round is played with
// Keeper and without. PREVIEW_ROUNDS sets their number, and PREVIEW_SEED the first seed.
func TestExact(t *testing.T) {
	const batchSize = 20
	first := setting(t, "PREVIEW_SEED", "1")
	var rounds []*round
	for i := range setting(t, "PREVIEW_ROUNDS", strconv.Itoa(world.Rounds(2, 8))) {
		rounds = append(rounds, newRound(first+i))
	}
	// Rounds go in batches, since Keeper has to be at rest between building and previewing.
	for batch := range slices.Chunk(rounds, batchSize) {
		together(t, "build", batch, (*round).build)
		if err := worlds.Kept.Controller.Rest(t.Context()); err != nil {
			t.Fatal(err)
		}
		together(t, "delete", batch, (*round).play)
	}
}

func together(t *testing.T, phase string, batch []*round, step func(*round, scene)) {
	t.Helper()
	var group errgroup.Group
	group.SetLimit(6) // most of a round is waiting
	for _, r := range batch {
		for name, w := range map[string]*world.World{"keeper": worlds.Kept, "control": worlds.Bare} {
			group.Go(func() error {
				t.Run(r.namespace+"/"+name+"/"+phase, func(t *testing.T) { step(r, scene{&world.Story{T: t, World: w, NS: r.namespace}}) })
				return nil
			})
		}
	}
	_ = group.Wait() // failures are the subtests'
}

func (r *round) build(s scene) {
	s.create(plain("Namespace", r.namespace))
	args := []string{"install", "db", s.chart(join(r.manifest...))}
	if r.late {
		args = append(args, "--labels", object.SealingKey+"=late")
	}
	s.Helm(r.helm).Do(args...).OK()
	s.create(r.beside...)
	for set, deletes := range r.sets {
		if s.running(set); deletes {
			s.tied(set)
		}
	}
	for ref, owners := range r.owners {
		s.own(ref, owners...)
	}
	for ref, mark := range r.marks {
		s.annotate(ref, mark[0], mark[1])
	}
	for _, ref := range r.bound {
		scene{&world.Story{T: s.T, World: s.World, NS: ref.Namespace}}.bound(ref.Name)
	}
}

func (r *round) play(s scene) {
	before := r.census(s)
	args := []string{"release/db"}
	if r.target.Name != "" {
		args = []string{world.Arg(r.target), "-n", cmp.Or(r.target.Namespace, s.NS)}
	}
	result := s.result(args...)
	defer func() {
		if s.Failed() {
			s.Logf("the preview:\n%s\nmarks: %v\nowners: %v\nthe manifest:\n%s", preview.Text(result, terminal.Screen{}), r.marks, r.owners, join(r.manifest...))
		}
	}()
	fates, refused := map[object.Ref]cascade.Fate{}, false
	result.Target.Each(func(n *cascade.Node) {
		refused = refused || n.Fate == cascade.Refused
		// Keeper removes Retentions as it sees fit.
		if n.IsApp() || n.Kind == "Retention" {
			return
		}
		if fates[n.Ref] = n.Fate; before[n.Ref] == nil {
			s.Errorf("the preview names %s, which is not of this round", n.Ref)
		}
	})

	if failed := r.remove(s, before); failed != refused {
		s.Errorf("the deletion fails: %t, but the preview has a refusal: %t", failed, refused)
	}
	after, lost := r.settle(s), 0
	for ref, was := range before {
		gone := after[ref] == nil || after[ref].GetUID() != was.GetUID() || doomed(after[ref])
		if gone != (fates[ref] == cascade.Deleted) {
			s.Errorf("%s is gone: %t, but the preview says %q", ref, gone, fates[ref])
		}
		if gone && (ref.GroupKind() == object.ClaimKind || ref.GroupKind() == object.VolumeKind) {
			lost++
		}
	}
	if (lost > 0) != (len(result.DataLoss) > 0) {
		s.Errorf("%d claims and volumes are gone, but the preview's data loss is %v", lost, result.DataLoss)
	}
	s.Logf("%s: %+v", result.Target.Kind, result.Summary)
}

// remove deletes the target, and reports whether that was refused.
func (r *round) remove(s scene, before census) bool {
	if r.target.Name == "" {
		return s.Helm(r.helm).Do("uninstall", "db").Code != 0
	}
	err := s.Client.Delete(s.Context(), before[r.target], client.PropagationPolicy("Background"))
	if !apierrors.IsForbidden(err) {
		s.Check(err)
	}
	return err != nil
}

// doomed is true for a volume that only its claim, or the absence of its driver, keeps from going.
func doomed(u *unstructured.Unstructured) bool {
	phase, _, _ := unstructured.NestedString(u.Object, "status", "phase")
	policy, _, _ := unstructured.NestedString(u.Object, "spec", "persistentVolumeReclaimPolicy")
	return u.GetKind() == object.VolumeKind.Kind && (u.GetDeletionTimestamp() != nil || phase != "Bound" && policy == "Delete")
}

// census is the objects of a round, found without the preview's help.
type census map[object.Ref]*unstructured.Unstructured

func (r *round) census(s scene) census {
	found := census{}
	add := func(namespace, apiVersion, kind string) {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(schema.FromAPIVersionAndKind(apiVersion, kind+"List"))
		if err := s.Client.List(s.Context(), &list, client.InNamespace(namespace)); !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err) {
			s.Check(err)
		}
		for _, u := range list.Items {
			if namespace != "" || strings.HasPrefix(u.GetName(), r.namespace+"-") {
				found[object.NewRef(u.GroupVersionKind().GroupKind(), namespace, u.GetName())] = &u
			}
		}
	}
	containers := []object.Ref{world.ClusterRef("Namespace", r.namespace), world.ClusterRef("Namespace", r.own())}
	if r.gadgets {
		containers = append(containers, world.CRDRef(r.group(), "Gadget"))
		add(r.namespace, r.group()+"/v1", "Gadget")
	}
	for _, ref := range containers {
		if u := s.Find(ref); u != nil {
			found[ref] = u
		}
		if found[ref] == nil || ref.GroupKind() == object.CRDKind {
			continue
		}
		for _, kind := range []string{"ConfigMap", "Secret", "ServiceAccount", "Pod", object.ClaimKind.Kind} {
			add(ref.Name, "v1", kind)
		}
		add(ref.Name, group+"/v1", "Widget")
	}
	add(r.namespace, "apps/v1", "StatefulSet")
	add(r.namespace, "apps/v1", "ControllerRevision")
	add("", "rbac.authorization.k8s.io/v1", "ClusterRole")
	add("", "v1", object.VolumeKind.Kind)
	return found
}

// settle waits until no controller has anything left to do. A census is not of one instant, so two in a row must agree.
func (r *round) settle(s scene) (now census) {
	var busy error
	err := wait.PollUntilContextTimeout(s.Context(), time.Second, 4*time.Minute, true, func(context.Context) (bool, error) {
		last := now
		now = r.census(s)
		busy = now.busy()
		return busy == nil && last != nil && last.busy() == nil && maps.EqualFunc(last, now, func(a, b *unstructured.Unstructured) bool {
			return a.GetUID() == b.GetUID()
		}), nil
	})
	if err != nil {
		s.Fatalf("the round does not settle: %v", busy)
	}
	return now
}

func (c census) busy() error {
	alive := map[types.UID]bool{}
	for _, u := range c {
		alive[u.GetUID()] = true
	}
	for ref, u := range c {
		phase, _, _ := unstructured.NestedString(u.Object, "status", "phase")
		claim, _, _ := unstructured.NestedString(u.Object, "spec", "claimRef", "uid")
		switch {
		case u.GetDeletionTimestamp() != nil && !doomed(u):
			return fmt.Errorf("%s is terminating", ref)
		case u.GetLabels()["status"] == record.StatusUninstalling:
			return fmt.Errorf("%s is uninstalling", ref)
		case claim != "" && phase == "Bound" && !alive[types.UID(claim)]:
			return fmt.Errorf("%s has lost its claim", ref)
		}
		// The garbage collector takes the object or drops the reference, or else Keeper drops it.
		for _, owner := range u.GetOwnerReferences() {
			if !alive[owner.UID] {
				return fmt.Errorf("%s has lost its owner %s", ref, owner.Name)
			}
		}
	}
	return nil
}
