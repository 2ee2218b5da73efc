package controller

import (
	"errors"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/metrics"
	"keeper.dev/keeper/internal/policy"
	"keeper.dev/keeper/internal/reclaim"
)

var errNoLists = errors.New("the first lists have not arrived")

// vitalKinds are those without which the controller is blind. Any other kind troubles only the apps that have it.
func (r *reconciler) vitalKinds() []schema.GroupKind {
	return slices.Concat(r.client.Tools().RecordKinds(), reclaim.Kinds(),
		[]schema.GroupKind{cluster.RetentionKind.GroupKind(), policy.Namespaced.Kind, policy.ClusterWide.Kind})
}

// blind says why this replica does not see what happens in the cluster. A standby has no need to, while another leads.
func (r *reconciler) blind() error {
	switch {
	case r.started.Load():
		return r.cache.Behind(r.vitalKinds())
	case r.lease == nil || r.elected.Load():
		return errNoLists
	case !r.lease.renewedByAnother():
		return errors.New("no replica is known to lead")
	}
	return nil
}

// guardHolds and sees are the checks behind /readyz.
func (r *reconciler) guardHolds(*http.Request) error { return r.guard.state().unready }
func (r *reconciler) sees(*http.Request) error       { return r.blind() }

func (r *reconciler) health() metrics.Health {
	state := r.guard.state()
	return metrics.Health{Enforced: state.unready == nil && !state.settings.Audit && r.holdsVolumes(nil) == nil, Audit: state.settings.Audit, Blind: r.blind() != nil}
}
