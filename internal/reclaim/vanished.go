package reclaim

import (
	"context"
	"fmt"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/engine"
)

// vanished has the volumes whose objects have gone from the trash since the last round, with no purge.
type vanished struct {
	mu      sync.Mutex
	volumes []*trash.Volume
}

func (l *vanished) add(v *trash.Volume) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if v.Record != nil && v.Policy == trash.Retain {
		l.volumes = append(l.volumes, v)
	}
}

func (l *vanished) take() (volumes []*trash.Volume) {
	l.mu.Lock()
	defer l.mu.Unlock()
	volumes, l.volumes = l.volumes, nil
	return volumes
}

// tellOfVanished warns of each disk that no volume names any more. The hold has to let service accounts delete, and cannot tell a storage system from a script.
func (w *Worker) tellOfVanished(ctx context.Context, c *trash.Cluster) {
	for _, v := range w.vanished.take() {
		if len(c.Sharing(v)) > 0 {
			continue
		}
		message := fmt.Sprintf("The volume of %s (%s) was deleted while it was in the trash. Unless its storage system did that, its disk is left behind: %s. "+
			"Delete it there, and use keeper trash purge in future.", v.Claim, v.Size(), v.Disk())
		log.FromContext(ctx).Info("notice", "reason", "DiskLeftBehind", "volume", v.Name, "detail", message)
		w.controller.Event(engine.Event{
			On: eventTarget(v.Ref(), v.UID), AlertAs: engine.EventTarget(w.cache, v.LastNote().Parent), Warning: true, Reason: "DiskLeftBehind", Message: message,
		})
	}
}
