package argocd

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"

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
		cascade.Remote{UID: m.UID, Cluster: m.destination(), Find: m.findTracked, Address: m.address, Remove: func(w *cascade.Walk, n *cascade.Node) {
			a.deleteTracked(w, w.OpenRemote(n, m.key(), "its Application is deleted"), m, object.Ref{})
		}})
}

// address takes what the spec lacks from the Secret that registers the cluster with Argo CD. It decodes no credential.
func (m *manifest) address(ctx context.Context, from app.Asker) cascade.Address {
	wanted := m.Spec.Destination
	registered, _ := from.Select(ctx, object.SecretKind, labels.Set{"argocd.argoproj.io/secret-type": "cluster"}) // the spec is all that is known otherwise
	for _, o := range registered {
		whole, _ := from.Fetch(ctx, o.Ref) // as above
		if whole == nil {
			continue
		}
		if data := object.DataOf(whole.Object); wanted.Server == "" && data["name"] == wanted.Name || wanted.Server != "" && data["server"] == wanted.Server {
			var config struct{ TLSClientConfig struct{ CAData []byte } }
			_ = json.Unmarshal([]byte(data["config"]), &config) // the server may do
			return cascade.Address{Server: data["server"], Authority: config.TLSClientConfig.CAData}
		}
	}
	return cascade.Address{Server: wanted.Server}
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
