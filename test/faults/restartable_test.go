package faults

import (
	"context"
	"strings"
	"sync"

	"keeper.dev/keeper/test/internal/world"
)

// restartable is the one controller that all sequences share.
type restartable struct {
	story *world.Story
	flags []string

	mu         sync.Mutex
	controller *world.Controller
	all        []*world.Controller
}

func (r *restartable) restart(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.controller != nil {
		r.controller.Kill()
	}
	controller, err := r.story.World.Run(ctx, r.flags...)
	if err == nil {
		r.controller, r.all = controller, append(r.all, controller)
	}
	return err
}

func (r *restartable) logOf(namespace string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var lines strings.Builder
	for _, controller := range r.all {
		for line := range strings.Lines(controller.Log()) {
			if strings.Contains(line, namespace+"/") {
				lines.WriteString(line)
			}
		}
	}
	return lines.String()
}
