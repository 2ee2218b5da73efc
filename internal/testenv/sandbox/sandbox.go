// Package sandbox has the words in which a quick test tells a user's story on a cluster in memory:
// what kubectl does, a model of Helm, and Keeper's installation.
package sandbox

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/cluster/memory"
	"keeper.dev/keeper/internal/kinds"
)

// Sandbox is a user at work in one namespace. Objects are named as for kubectl, as in "pvc/data".
// A method that returns no error ends the test if it fails.
type Sandbox struct {
	testing.TB
	API cluster.API
	// Server is nil on a real cluster.
	Server    *memory.Server
	Namespace string

	catalog *kinds.Catalog
	// resolved has the kind of each word that has been used.
	resolved map[string]kinds.Kind
}

// New returns a cluster without Keeper, in which the user works in the namespace "shop".
func New(t testing.TB) *Sandbox { return On(t, memory.New(), "shop") }

// On creates a namespace in any cluster, and works there.
func On(t testing.TB, api cluster.API, namespace string) *Sandbox {
	t.Helper()
	s := &Sandbox{TB: t, API: api, resolved: map[string]kinds.Kind{}}
	s.Server, _ = api.(*memory.Server)
	var err error
	s.catalog, err = kinds.NewCatalog(api)
	s.Check(err)
	return s.In(namespace)
}

// In returns the same user in another namespace, which it creates if need be.
func (s *Sandbox) In(namespace string) *Sandbox {
	s.Helper()
	other := *s
	if other.Namespace = namespace; s.Metadata("namespace/"+namespace) == nil {
		s.Create("{apiVersion: v1, kind: Namespace, metadata: {name: " + namespace + "}}")
	}
	return &other
}

// Check ends the test if there is an error.
func (s *Sandbox) Check(err error) {
	if err != nil {
		s.Helper()
		s.Fatal(err)
	}
}

// Equal fails the test, and lets it go on, if two values differ.
func (s *Sandbox) Equal(what string, want, got any) {
	s.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		s.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (s *Sandbox) kind(word string) kinds.Kind {
	kind, known := s.resolved[word]
	if known {
		return kind
	}
	kind, err := s.catalog.Table().Resolve(word)
	if err != nil {
		s.Check(s.catalog.Refresh())
		kind, err = s.catalog.Table().Resolve(word)
		s.Check(err)
	}
	s.resolved[word] = kind
	return kind
}

// Ref names an object.
func (s *Sandbox) Ref(obj string) object.Ref {
	word, _, _ := strings.Cut(obj, "/")
	at := s.Address(obj)
	return object.NewRef(s.kind(word).GroupKind, at.Namespace, at.Name)
}

// Address is where an object is or, for a bare kind, where its objects are.
func (s *Sandbox) Address(obj string) cluster.Address {
	word, name, _ := strings.Cut(obj, "/")
	kind := s.kind(word)
	if !kind.Namespaced {
		return cluster.Address{Resource: kind.Resource, Name: name}
	}
	return cluster.Address{Resource: kind.Resource, Namespace: s.Namespace, Name: name}
}

// addressOf goes by the namespace that the object names, if any.
func (s *Sandbox) addressOf(u *unstructured.Unstructured) cluster.Address {
	at := s.Address(u.GroupVersionKind().GroupKind().String() + "/" + u.GetName())
	if at.Namespace != "" && u.GetNamespace() != "" {
		at.Namespace = u.GetNamespace()
	}
	return at
}

// Serves reports whether the cluster serves a kind now.
func (s *Sandbox) Serves(kind string) bool {
	s.Check(s.catalog.Refresh())
	_, err := s.catalog.Table().Resolve(kind)
	return err == nil
}
