// Package memory is an API server in memory, for tests. Keeper's own code for a real cluster runs on it unchanged.
//
// It has what Keeper's rules depend on: versions and conflicts, field managers, finalizers, the garbage collector,
// the teardown of Namespaces and CRDs, watches, and admission of deletions. It checks no schema and no rights, and has
// no other controller. The same requests always give the same UIDs and versions; under testing/synctest, the same times.
package memory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/internal/cluster"
)

// Server is one cluster. It is safe for concurrent use.
type Server struct {
	mu      sync.Mutex
	kinds   map[schema.GroupResource]*kind
	objects map[key]*object
	// version is the resource version of the last change.
	version int
	// undone counts the changes that restores have taken back, so that no UID is given twice.
	undone int
	// history has the latest changes, the last of which has that version.
	history []change
	watches []*Watch
	// admissions has the rule of each admission policy's binding, by name.
	admissions map[string]Admission
	// paused stops the garbage collector and the teardowns, and held stops the watches.
	paused, held bool
}

var _ cluster.API = (*Server)(nil)

// key is where an object is stored.
type key struct {
	kind            *kind
	namespace, name string
}

// change has no old object for a creation, and no next one for a deletion.
type change struct{ old, next *object }

// New returns a cluster that serves the usual kinds, and has no objects. A CRD adds its kind.
func New() *Server {
	s := &Server{kinds: map[schema.GroupResource]*kind{}, objects: map[key]*object{}, admissions: map[string]Admission{}}
	for _, k := range builtIn {
		s.kinds[k.resource.GroupResource()] = k
	}
	return s
}

// Clone returns another cluster with the same objects and admission rules. That is far quicker than to fill a new one.
func (s *Server) Clone() *Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &Server{kinds: maps.Clone(s.kinds), objects: maps.Clone(s.objects), version: s.version, undone: s.undone, admissions: maps.Clone(s.admissions)}
}

// Restore takes the cluster back to an earlier Clone of it, as a restore of etcd with a restart of the API server does.
// Resource versions go back and are given again. All watches break, and one that resumes from a later version misses the changes up to that.
func (s *Server) Restore(snapshot *Server) {
	from := snapshot.Clone()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range slices.Clone(s.watches) {
		w.end()
	}
	s.undone += s.version - from.version
	s.kinds, s.objects, s.admissions, s.version, s.history = from.kinds, from.objects, from.admissions, from.version, nil
}

// Ready implements cluster.API.
func (*Server) Ready(ctx context.Context) error { return ctx.Err() }

// Version counts the changes so far.
func (s *Server) Version() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.version
}

// serve answers one request, and then lets Kubernetes' controllers react to what it has changed.
func serve[T any](ctx context.Context, s *Server, at cluster.Address, answer func(key) (T, error)) (result T, err error) {
	if err := ctx.Err(); err != nil {
		return result, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	k := s.kinds[at.Resource.GroupResource()]
	if k == nil || at.Namespace != "" && !k.namespaced || at.Status && !k.hasStatus {
		return result, apierrors.NewNotFound(at.Resource.GroupResource(), "")
	}
	before := s.version
	result, err = answer(key{k, at.Namespace, at.Name})
	if s.version != before {
		s.runControllers()
	}
	return result, err
}

func (s *Server) find(at key) (*object, error) {
	if o := s.objects[at]; o != nil {
		return o, nil
	}
	return nil, apierrors.NewNotFound(at.kind.resource.GroupResource(), at.name)
}

// where lists the objects that pass the test, in order.
func (s *Server) where(test func(*object) bool) []*object {
	var found []*object
	for _, o := range s.objects {
		if test(o) {
			found = append(found, o)
		}
	}
	slices.SortFunc(found, func(a, b *object) int {
		return cmp.Or(cmp.Compare(a.kind.name, b.kind.name), cmp.Compare(a.kind.resource.Group, b.kind.resource.Group),
			cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
	})
	return found
}

// commit stores next in place of old, and tells the watches. Either may be nil.
func (s *Server) commit(old, next *object) {
	s.version++
	if next == nil {
		delete(s.objects, old.key)
	} else {
		next.meta.ResourceVersion = strconv.Itoa(s.version)
		s.objects[next.key] = next
	}
	if cmp.Or(old, next).kind == definitions {
		s.define(old, next)
	}
	s.history = append(s.history, change{old, next})
	s.tellWatches()
}
