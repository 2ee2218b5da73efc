package controller

import (
	"context"

	"github.com/fluxcd/pkg/runtime/events"
	corev1 "k8s.io/api/core/v1"

	"keeper.dev/keeper/internal/engine"
)

// eventBacklog is how many events may wait. Later ones are dropped; the log has them too.
const eventBacklog = 1000

// publisher sends events in the background, because Flux's recorder waits for
// notification-controller and no app may wait for that.
type publisher struct {
	recorder events.Recorder
	backlog  chan engine.Event
}

// Event implements engine.Reporter.
func (p *publisher) Event(event engine.Event) {
	select {
	case p.backlog <- event:
	default:
	}
}

// Start implements manager.Runnable.
func (p *publisher) Start(ctx context.Context) error {
	// A send cannot be cancelled, so a shutdown does not wait for this goroutine.
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case event := <-p.backlog:
				p.send(event)
			}
		}
	}()
	return nil
}

func (p *publisher) send(event engine.Event) {
	severity := corev1.EventTypeNormal
	if event.Warning {
		severity = corev1.EventTypeWarning
	}
	p.recorder.Eventf(event.On, nil, severity, event.Reason, "Keep", "%s", event.Message)
}
