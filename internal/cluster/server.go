package cluster

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
)

const (
	probePace, probeTimeout = 100 * time.Millisecond, 3 * time.Second
	// longestAbsence ends a wait for the API server, which may serve although one of its checks fails.
	longestAbsence = 30 * time.Second
)

// server tells broken watches when to try again. A watch that backed off by itself would stay blind long after a
// restart, and one that asked an API server that is still starting would be refused, or told to come back in seconds.
type server struct {
	api rest.Interface

	// mu lets all watches share one probe.
	mu     sync.Mutex
	probed time.Time
	answer error
}

// awaitReturn waits while the API server is not ready. It reports whether the server was away and is back.
func (s *server) awaitReturn(ctx context.Context) bool {
	// A proxy may hide /readyz.
	if err := s.probe(ctx); err == nil || apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return false
	}
	return wait.PollUntilContextTimeout(ctx, probePace, longestAbsence, false, func(ctx context.Context) (bool, error) {
		return s.probe(ctx) == nil, nil
	}) == nil
}

func (s *server) probe(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.probed) >= probePace {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
		defer cancel()
		s.answer = s.api.Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
		s.probed = time.Now()
	}
	return s.answer
}
