package argocd

import (
	"cmp"
	"context"
	"fmt"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// This file has what commands know of a destination that is another cluster. They never contact its address.

func (m *manifest) destination() string {
	return "cluster " + phrase.OneLine(cmp.Or(m.Spec.Destination.Name, m.Spec.Destination.Server))
}

// RemoteApps implements app.RemoteFinder.
func (Applications) RemoteApps(ctx context.Context, from app.Asker, parent *object.Object) ([]app.RemoteApp, error) {
	if parent.Ref.GroupKind() != Kind {
		return nil, nil
	}
	m, err := app.FetchAs[manifest](ctx, from, parent.Ref)
	if err != nil || !m.remote() {
		return nil, err
	}
	remote := app.RemoteApp{Parent: parent.Ref, Cluster: m.destination(), Key: m.key(), Next: m.key()}
	for _, r := range m.Status.Resources {
		if !r.Hook {
			remote.Objects = append(remote.Objects, r.ref())
		}
	}
	return []app.RemoteApp{remote}, nil
}

func (a Applications) noteDestination(w *cascade.Walk, about object.Ref, m *manifest) {
	w.Reaches(about, fmt.Sprintf("Argo CD deletes its %s in the %s.", phrase.Count(len(m.Status.Resources), "object"), m.destination()), "",
		cascade.Remote{UID: m.UID, Cluster: m.destination(), Find: m.findTracked, Remove: func(w *cascade.Walk, n *cascade.Node) {
			a.deleteTracked(w, w.OpenRemote(n, m.key(), "its Application is deleted"), m, object.Ref{})
		}})
}

// findTracked goes by the objects' signs. A namesake in their own cluster writes the same, so what that tracks is no evidence.
func (m *manifest) findTracked(r *cascade.Reading) cascade.Evidence {
	var expected []object.Ref
	for _, resource := range m.Status.Resources {
		// One that is out of sync may be one that Argo CD has yet to make.
		if ref := resource.ref(); !resource.Hook && (resource.Status != "OutOfSync" || r.Find(ref).Object != nil) {
			expected = append(expected, ref)
		}
	}
	evidence := r.Weigh(expected, func(o *object.Object) bool {
		return applied(o) && len(signs(o, m.key())) > 0 && applicationOf(r, o) == nil
	})
	if _, unread := cascade.Bodies[manifest](r, cascade.Place{Kind: Kind}); unread != "" {
		r.Missed(object.NewRef(Kind, "", ""), unread, true)
		return min(evidence, cascade.SomeEvidence)
	}
	return evidence
}
