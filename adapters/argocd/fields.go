package argocd

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// manifest has the fields of an Application that Keeper reads. A test holds them against the real CRD.
type manifest struct {
	metav1.ObjectMeta `json:"metadata"`
	Operation         *struct{} `json:"operation"`
	Spec              struct {
		Destination struct {
			Server    string `json:"server"`
			Name      string `json:"name"`
			Namespace string `json:"namespace"`
		} `json:"destination"`
		SyncPolicy struct {
			Automated *struct {
				Enabled *bool `json:"enabled"`
				Prune   bool  `json:"prune"`
			} `json:"automated"`
			SyncOptions []string `json:"syncOptions"`
		} `json:"syncPolicy"`
	} `json:"spec"`
	Status struct {
		Sync struct {
			Status string `json:"status"`
		} `json:"sync"`
		Resources []struct {
			resource        `json:",inline"`
			Status          string `json:"status"`
			Hook            bool   `json:"hook"`
			RequiresPruning bool   `json:"requiresPruning"`
		} `json:"resources"`
		OperationState struct {
			Phase      string `json:"phase"`
			SyncResult struct {
				Resources []struct {
					resource `json:",inline"`
					Message  string `json:"message"`
					HookType string `json:"hookType"`
				} `json:"resources"`
			} `json:"syncResult"`
		} `json:"operationState"`
	} `json:"status"`
}

type resource struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (r resource) ref() object.Ref {
	return object.Ref{Group: r.Group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

func (m *manifest) key() object.AppKey { return object.NewAppKey(appKind, m.Namespace, m.Name) }

// remote is true unless the destination is one of the two names that Argo CD gives to its own cluster.
func (m *manifest) remote() bool {
	to := m.Spec.Destination
	return strings.TrimSuffix(to.Server, "/") != "https://kubernetes.default.svc" && to.Name != "in-cluster"
}

func (m *manifest) automated() bool {
	automated := m.Spec.SyncPolicy.Automated
	return automated != nil && (automated.Enabled == nil || *automated.Enabled)
}

func (m *manifest) syncing() bool {
	return m.Operation != nil || m.Status.OperationState.Phase == "Running"
}

const cascadeFinalizer = "resources-finalizer." + prefix

func (m *manifest) cascades() bool {
	return slices.ContainsFunc(m.Finalizers, func(name string) bool { return strings.HasPrefix(name, cascadeFinalizer) })
}

// blind is true while Argo CD cannot read Git. It then says of every object that it requires pruning.
func (m *manifest) blind() bool { return m.Status.Sync.Status == "Unknown" }

// content leaves out the hooks.
func (m *manifest) content() (c app.Content) {
	if m.remote() {
		return c
	}
	for _, r := range m.Status.Resources {
		switch {
		case r.Hook:
		case r.RequiresPruning && !m.blind():
			c.Dropped = append(c.Dropped, r.ref())
		default:
			c.Entries = append(c.Entries, app.Entry{Ref: r.ref()})
		}
	}
	c.Sort()
	return c
}

// refusal is a deletion that the guard has refused in the last sync.
type refusal struct {
	ref object.Ref
	// replacedFor is what makes the sync delete the object and create it anew. It is empty for a prune.
	replacedFor string
}

func (m *manifest) refusals() (all []refusal) {
	for _, result := range m.Status.OperationState.SyncResult.Resources {
		if !app.IsRefusal(result.Message) || m.remote() {
			continue
		}
		// A result has the destination's namespace even for a cluster-scoped object.
		ref, clusterWide := result.ref(), result.resource
		clusterWide.Namespace = ""
		for _, r := range m.Status.Resources {
			if r.resource == clusterWide {
				ref = clusterWide.ref()
			}
		}
		switch {
		case result.HookType != "":
			all = append(all, refusal{ref, "its hook-delete-policy"})
		case strings.Contains(result.Message, "error when "): // a prune gives the API server's words alone, and an apply kubectl's around them
			all = append(all, refusal{ref, "Force=true"})
		default:
			all = append(all, refusal{ref: ref})
		}
	}
	return all
}

// replacing lists the replacements that the next sync will try again.
func (m *manifest) replacing() []refusal {
	return slices.DeleteFunc(m.refusals(), func(r refusal) bool { return r.replacedFor == "" || m.Status.Sync.Status == "Synced" })
}
