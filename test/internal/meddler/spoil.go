package meddler

import (
	"encoding/json"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Shares of the requests that are spoiled, in percent, and the longest that a watch lags.
const (
	failedReads                             = 1
	failedWrites, conflicts, timeouts, lags = 5, 5, 5, 10
	maxLag                                  = 300 * time.Millisecond
)

// Spoiler fails requests, answers writes with a conflict or with a timeout
// after they have taken effect, and holds watches back so that caches go stale.
// On request it also causes troubles that last, and outages.
type Spoiler struct {
	mu     sync.Mutex
	random *rand.Rand
	counts map[string]int
	// troubles has a Trouble for each afflicted namespace.
	troubles sync.Map
	line     line
}

// NewSpoiler returns a Spoiler. The seed fixes its dice, but not which request meets which throw.
func NewSpoiler(seed uint64) *Spoiler {
	return &Spoiler{random: rand.New(rand.NewPCG(seed, 0)), counts: map[string]int{}}
}

// Counts says how often each fault has struck.
func (s *Spoiler) Counts() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.counts)
}

func (s *Spoiler) strikes(fault string, percent int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.random.IntN(100) >= percent {
		return false
	}
	s.counts[fault]++
	return true
}

// Meddle implements Meddle. It spares what a controller needs in order to start.
func (s *Spoiler) Meddle(r *http.Request, server http.RoundTripper) (*http.Response, error) {
	r = s.line.carry(r)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	if failure := s.lasting(r); failure != nil {
		return answer(failure)
	}
	switch write := isWrite(r); {
	case r.URL.Query().Has("watch"):
		response, err := server.RoundTrip(r)
		if err == nil {
			response.Body = lagging{response.Body, s}
		}
		return response, err
	case !write && strings.Contains(r.URL.Path, "/namespaces") && s.strikes("failed read", failedReads), write && s.strikes("failed write", failedWrites):
		return answer(apierrors.NewInternalError(io.ErrClosedPipe))
	case write && s.strikes("conflict", conflicts):
		return answer(apierrors.NewConflict(schema.GroupResource{}, "", io.ErrClosedPipe))
	case write && s.strikes("timeout", timeouts):
		if response, err := server.RoundTrip(r); err == nil {
			_ = response.Body.Close() // Keeper never sees the answer
		}
		return answer(apierrors.NewTimeoutError("the request may have taken effect", 0))
	}
	return server.RoundTrip(r)
}

func answer(failure *apierrors.StatusError) (*http.Response, error) {
	status := failure.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	err := json.NewEncoder(w).Encode(status)
	return w.Result(), err
}

type lagging struct {
	io.ReadCloser
	spoiler *Spoiler
}

func (l lagging) Read(p []byte) (int, error) {
	n, err := l.ReadCloser.Read(p)
	if l.spoiler.strikes("stale watch", lags) {
		time.Sleep(rand.N(maxLag)) // the fault itself, and no wait for a condition
	}
	return n, err
}
