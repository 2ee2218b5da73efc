// Package adapter holds Keeper to its claim that a new tool needs only an adapter.
package adapter

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	apimeta "k8s.io/apimachinery/pkg/api/meta"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/adapter/stack"
	"keeper.dev/keeper/test/internal/world"
)

// applied is a Stack with two claims, a Secret and a ConfigMap, as its tool would have applied it.
type applied struct {
	*world.Story
	data, cache, password, config object.Ref
}

func apply(s *world.Story) applied {
	a := applied{s, s.Claim("data"), s.Claim("cache"), s.Ref("Secret", "password"), s.Ref("ConfigMap", "config")}
	var items []string
	for _, ref := range a.objects() {
		spec := ""
		if ref.GroupKind() == object.ClaimKind {
			spec = ", spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"
		}
		s.Apply(fmt.Sprintf("---\n{apiVersion: v1, kind: %s, metadata: {name: %s, labels: {%s: db}}%s}", ref.Kind, ref.Name, stack.NameLabel, spec),
			"--server-side", "--field-manager", "stack")
		items = append(items, fmt.Sprintf("{kind: %s, name: %s}", ref.Kind, ref.Name))
	}
	s.Apply(fmt.Sprintf("---\n{apiVersion: %s/v1, kind: Stack, metadata: {name: db}, spec: {objects: [%s]}}", stack.Kind.Group, strings.Join(items, ", ")))
	return a
}

func (a applied) objects() []object.Ref { return []object.Ref{a.data, a.cache, a.password, a.config} }

// remove plays the tool, and fails if one of its deletions is refused.
func (a applied) remove() {
	a.Kubectl("delete", "stack/db").OK()
	for _, ref := range a.objects() {
		if a.Get(ref).GetAnnotations()[stack.SkipKey] != "true" {
			a.On(ref, "delete").OK()
		}
	}
}

// holds waits until the Retention is Ready, and has each of the objects in that state.
func (a applied) holds(state v1alpha1.State, refs ...object.Ref) {
	a.Helper()
	a.Retention(stack.Key(a.NS, "db").Name, func(r *v1alpha1.Retention) error {
		other := func(ref object.Ref) bool { return world.StatusOf(r, ref).State != state }
		if !apimeta.IsStatusConditionTrue(r.Status.Conditions, "Ready") || r.Status.Tool != "Stack" || slices.ContainsFunc(refs, other) {
			return fmt.Errorf("not all of %v are %s: %+v", refs, state, r.Status)
		}
		return nil
	})
}

func TestANewToolNeedsOnlyItsAdapter(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a control plane")
	}
	w := world.Fresh(t)
	control := w.Story(t)
	binary, err := testenv.Build(t.Context(), "./test/adapter/keeper")
	control.Check(err)
	w.UseBinary(binary)
	control.Serve(stack.Kind.Group, stack.Kind.Kind)

	t.Log("Without Keeper installed, preview and audit foresee the loss of a marked claim, and it happens.")
	a := apply(control)
	a.On(a.data, "annotate", object.KeepKey+"=true").OK()
	foreseen := a.Keeper("preview", "stack/db", "--fail-on", "marked")
	a.Contains(foreseen.Stdout, "DATA LOSS", a.data.String()+" (keeper.dev/keep=true)", "Its Stack reads only its own marker")
	audit := a.Keeper("audit")
	a.Contains(audit.Stdout, "problem: MarkIgnored", "Stack deletes it with stack "+a.NS+"/db", "note: ClaimWouldGo", a.cache.String())
	if foreseen.Code != 2 || audit.Code != 2 {
		t.Errorf("preview exits %d, and audit %d", foreseen.Code, audit.Code)
	}
	lost := a.Note(a.data)
	a.remove()
	lost.Lost()

	t.Log("With Keeper, the claim and its Secret survive, and the removal is not refused.")
	s := w.Story(t)
	_, err = w.Install(t.Context())
	s.Check(err)
	s.StartKeeper()
	t.Cleanup(func() { s.Check(w.Controller.Stop()) })
	a = apply(s)
	a.On(a.data, "annotate", object.KeepKey+"=true").OK()
	a.holds(v1alpha1.StateGuarded, a.data, a.password)
	s.On(a.password, "delete", "--dry-run=server").Fails("is kept")
	s.Contains(s.Keeper("list").OK(), "Stack "+s.NS+"/db", "pvc/data", "secret/password")
	s.Contains(s.Keeper("audit").OK(), "0 problems")
	s.Contains(s.Keeper("preview", "stack/db", "--fail-on", "marked").OK(), "its tool skips it")

	t.Log("A Stack stands for its app, and the tool's marker is a mark.")
	s.Keeper("keep", "stack/db", "--kind", "configmap").OK()
	s.On(a.cache, "annotate", stack.SkipKey+"=true").OK()
	a.holds(v1alpha1.StateGuarded, a.objects()...)
	s.Keeper("unkeep", "stack/db", "--kind", "configmap").OK()
	s.Keeper("unkeep", "pvc/cache").OK()

	kept, freed := s.Note(a.data, a.password), s.Note(a.cache, a.config)
	a.remove()
	freed.Lost()
	a.holds(v1alpha1.StateOrphaned, a.data, a.password)
	kept.Remain()

	t.Log("The keep can be taken back, completely.")
	s.Keeper("unkeep", "pvc/data").OK()
	s.NoRetention(stack.Key(s.NS, "db").Name)
	s.Untouched(a.data, a.password)
}
