package cluster

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
)

const (
	probePace, probeTimeout = 100 * time.Millisecond, 3 * time.Second
	// longestAbsence ends a wait for the API server, which may serve although one of its checks fails.
	longestAbsence = 30 * time.Second
)

// Server tells broken watches, and a controller that starts in an outage, when to try again. One that backed off by itself would stay
// blind long after a restart, and one that asked an API server that is still starting would be refused, or told to come back in seconds.
type Server struct {
	api API

	// mu lets all watches share one probe.
	mu     sync.Mutex
	probed time.Time
	answer error
}

// NewServer makes no request.
func NewServer(config *rest.Config) (*Server, error) {
	api, err := Dial(config)
	return &Server{api: api}, err
}

// IsOutage is true of an error that an API server gives by being down, starting or overloaded.
// It is false of a refusal, a bad certificate and an unknown host, which waiting does not mend.
func IsOutage(err error) bool {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return status.ErrStatus.Code >= http.StatusInternalServerError || apierrors.IsTooManyRequests(err)
	}
	return unreachable(err)
}

func unreachable(err error) bool {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return !lookup.IsNotFound
	}
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial" || utilnet.IsTimeout(err) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err)
}

// Outwait calls try whenever the API server seems to be back, until it ends in anything but an outage.
func (s *Server) Outwait(ctx context.Context, try func() error) error {
	return wait.PollUntilContextCancel(ctx, 5*probePace, true, func(ctx context.Context) (bool, error) {
		if !s.awaitReady(ctx) && (ctx.Err() != nil || unreachable(s.Probe(ctx))) {
			return false, nil
		}
		if err := try(); !IsOutage(err) {
			return true, err
		}
		return false, nil
	})
}

// awaitReturn waits while the API server is not ready. It reports whether the server was away, and whether it is back.
func (s *Server) awaitReturn(ctx context.Context) (away, back bool) {
	// A proxy may hide /readyz.
	if err := s.Probe(ctx); err == nil || apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return false, false
	}
	return true, s.awaitReady(ctx)
}

func (s *Server) awaitReady(ctx context.Context) bool {
	return wait.PollUntilContextTimeout(ctx, probePace, longestAbsence, false, func(ctx context.Context) (bool, error) {
		return s.Probe(ctx) == nil, nil
	}) == nil
}

// Probe returns nil if the API server says that it is ready.
func (s *Server) Probe(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.probed) >= probePace {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
		defer cancel()
		s.answer = s.api.Ready(ctx)
		s.probed = time.Now()
	}
	return s.answer
}
