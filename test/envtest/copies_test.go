package envtest

import (
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func TestACopyOfAKeptObjectIsNotKept(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	elsewhere, claim, auth := h.Beside("copies"), h.Claim("db-data"), h.Ref("Secret", "db-auth")
	h.Deploy("db", world.Values{}).OK()
	h.Keeper("keep", "release/db", "--kind", "pvc").OK()
	h.Sealed("db", claim, auth)

	var copies []object.Ref
	for _, ref := range []object.Ref{claim, auth} {
		for namespace, name := range map[string]string{h.NS: ref.Name + "-copy", elsewhere.NS: ref.Name} {
			u := h.Get(ref)
			u.SetNamespace(namespace)
			u.SetName(name)
			u.SetResourceVersion("")
			u.SetManagedFields(nil)
			h.Check(h.Client.Create(h.Context(), u, client.FieldOwner("kubectl-create")))
			copies = append(copies, object.NewRef(ref.GroupKind(), namespace, name))
		}
	}
	// Once it keeps this one, Keeper has seen the copies.
	last := elsewhere.Ref("ConfigMap", "last")
	elsewhere.Apply(bareObject(last) + `  annotations: {keeper.dev/keep: "true"}`)
	if r := elsewhere.Holds(object.Unmanaged, v1alpha1.StateGuarded, last); len(r.Status.Objects) != 1 {
		t.Errorf("Keeper keeps more than %s: %+v", last, r.Status.Objects)
	}
	for _, ref := range copies {
		h.On(ref, "delete", "--dry-run=server").OK()
	}
	elsewhere.Keeper("unkeep", world.Arg(last)).OK()
	elsewhere.Untouched(world.ClusterRef("Namespace", elsewhere.NS))
	h.On(claim, "delete", "--dry-run=server").Fails("is kept")
}

func TestAnOperatorThatCopiesANoEndsNoKeep(t *testing.T) {
	s := worlds.Kept.Story(t)
	owner, stays, goes := s.Ref("ConfigMap", "cluster"), s.Claim("stays"), s.Claim("goes")
	s.Apply(bareObject(owner) + "---\n" + plainClaim(stays.Name) + "---\n" + plainClaim(goes.Name))
	for _, claim := range []object.Ref{stays, goes} {
		s.Own(owner, claim)
		s.On(claim, "annotate", object.KeepKey+"=true").OK()
	}
	s.Holds(object.Unmanaged, v1alpha1.StateGuarded, stays, goes)
	noted := s.Note(stays)

	s.StopKeeper()
	for _, claim := range []object.Ref{stays, goes} {
		s.On(claim, "annotate", "--overwrite", "--field-manager=operator", object.KeepKey+"=false").OK()
	}
	refusal := s.On(goes, "delete")
	refusal.Fails("is kept")
	_, wayOut, _ := strings.Cut(refusal.Stderr, "(or: kubectl ")
	wayOut, _, _ = strings.Cut(wayOut, ")")
	s.Kubectl(strings.Fields(wayOut)...).OK()
	s.On(owner, "delete").OK()
	s.Gone(goes)

	s.StartKeeper()
	noted.SurviveDetached()
	s.Holds(object.Unmanaged, v1alpha1.StateGuarded, stays)
	s.Keeper("unkeep", world.Arg(stays)).OK()
	s.On(stays, "delete").OK()
}
