package meddler

import (
	"context"
	"errors"
	"net/http"
	"path"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A Trouble fails every request of some sort in one namespace.
type Trouble string

// The troubles. Reads are never answered with a 404, which Keeper could only take for the truth.
const (
	RefusedPatches    Trouble = "refused patches"
	RefusedRecords    Trouble = "refused writes of records"
	RefusedRetentions Trouble = "refused writes of Retentions"
	FailedLists       Trouble = "failed lists"
	Lasting404s       Trouble = "lasting 404s"
)

// Troubles lists them all.
func Troubles() []Trouble {
	return []Trouble{RefusedPatches, RefusedRecords, RefusedRetentions, FailedLists, Lasting404s}
}

var errTrouble = errors.New("the test says so")

// failure returns nil for a request that the trouble spares. It spares the status of policies, which has to tell of it.
func (t Trouble) failure(r *http.Request, namespace string) *apierrors.StatusError {
	if !InNamespace(r, namespace) || strings.Contains(r.URL.Path, "/keeppolicies/") {
		return nil
	}
	write, record, retention := isWrite(r), strings.Contains(r.URL.Path, "/sh.helm.release."), strings.Contains(r.URL.Path, "/retentions")
	switch {
	case t == RefusedPatches && write && !record && !retention, t == RefusedRecords && write && record, t == RefusedRetentions && write && retention:
		return apierrors.NewForbidden(schema.GroupResource{}, "", errTrouble)
	case t == FailedLists && r.Method == http.MethodGet && path.Base(path.Dir(r.URL.Path)) == namespace:
		return apierrors.NewInternalError(errTrouble)
	case t == Lasting404s && write:
		return apierrors.NewGenericServerResponse(http.StatusNotFound, r.Method, schema.GroupResource{}, "", "", 0, false)
	}
	return nil
}

// Afflict gives the namespace a trouble in place of the one that it has, until Heal.
func (s *Spoiler) Afflict(namespace string, trouble Trouble) { s.troubles.Store(namespace, trouble) }

// Heal ends the namespace's trouble.
func (s *Spoiler) Heal(namespace string) { s.troubles.Delete(namespace) }

func (s *Spoiler) lasting(r *http.Request) (failure *apierrors.StatusError) {
	for namespace, trouble := range s.troubles.Range {
		if failure = trouble.(Trouble).failure(r, namespace.(string)); failure != nil {
			s.strikes(string(trouble.(Trouble)), 100)
			break
		}
	}
	return failure
}

// line is Keeper's connection to the API server. Its zero value is up.
type line struct {
	mu  sync.Mutex
	up  context.Context
	cut context.CancelFunc
}

// carry returns the request with a context that ends when the line is cut, or has ended if it is.
func (l *line) carry(r *http.Request) *http.Request {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.up == nil {
		l.up, l.cut = context.WithCancel(context.Background())
	}
	ctx, cancel := context.WithCancel(l.up)
	context.AfterFunc(r.Context(), cancel)
	return r.WithContext(ctx)
}

// Outage breaks every watch and fails every request for as long as the function runs.
// To Keeper the API server is away, while everybody else goes on changing the cluster.
func (s *Spoiler) Outage(during func() error) error {
	s.strikes("outage", 100)
	s.line.mu.Lock()
	s.line.cut()
	s.line.mu.Unlock()
	defer func() {
		s.line.mu.Lock()
		defer s.line.mu.Unlock()
		s.line.up = nil
	}()
	return during()
}
