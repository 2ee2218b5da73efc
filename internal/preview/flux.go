package preview

import (
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/adapters/flux"
	"keeper.dev/keeper/core/object"
)

var (
	accountKind = schema.GroupKind{Kind: "ServiceAccount"}
	chartKind   = schema.GroupKind{Group: "source.toolkit.fluxcd.io", Kind: "HelmChart"}
)

// finalizeHelmRelease follows helm-controller 1.6.
func (w *walk) finalizeHelmRelease(n *Node) {
	hr := body[helmv2.HelmRelease](w, n.Ref)
	if hr == nil {
		return
	}
	key, options := flux.Stored(hr), hr.GetUninstall()
	switch {
	case hr.Spec.KubeConfig != nil:
		if !hr.Spec.Suspend {
			w.elsewhere(n.Ref, "Flux uninstalls its release in the cluster that spec.kubeConfig names. Against that cluster, run:", command("preview", releaseRef(key)))
		}
	case hr.Spec.Suspend:
		w.abandon(n, key, "the HelmRelease is suspended")
	case hr.Status.StorageNamespace == "" || hr.Status.History.Latest() == nil:
		w.abandon(n, key, "the HelmRelease has no history of it")
	case w.lacksAccount(n, hr.Spec.ServiceAccountName):
		w.abandon(n, key, "the HelmRelease's ServiceAccount does not exist")
	default:
		w.uninstall(n, key, uninstall{
			tool: byFlux, retries: true, keepHistory: options.KeepHistory, noHooks: options.DisableHooks,
			orphans: options.GetDeletionPropagation() == "orphan",
		})
	}
	if namespace, name, ok := strings.Cut(hr.Status.HelmChart, "/"); ok && !hr.Spec.Suspend {
		ref := object.NewRef(chartKind, namespace, name)
		charts := w.peek(placeOf(ref))
		w.missed(object.NewRef(chartKind, namespace, ""), charts.unread, false)
		if chart := charts.byRef[ref]; chart != nil {
			w.remove(n, chart, attempt{cause: "made for the HelmRelease"})
		}
	}
}

// lacksAccount reports whether the account that Flux would act as is missing. Flux then deletes nothing.
func (w *walk) lacksAccount(n *Node, name string) bool {
	if name == "" {
		return false
	}
	ref := object.NewRef(accountKind, n.Namespace, name)
	w.accounts = append(w.accounts, account{user: n.Ref, ref: ref})
	seen := w.find(ref)
	return seen.Object == nil && seen.Unreadable == ""
}

// account is the ServiceAccount as which Flux acts for one of its objects.
type account struct{ user, ref object.Ref }

// noteRaces tells where the deletion takes away what a parent needs to finish its own part.
func (w *walk) noteRaces(nodes []*Node) {
	for _, a := range w.accounts {
		if w.going(a.ref) {
			w.mayAlso(a.user, "Its %s goes too. If that goes first, Flux deletes nothing for it.", a.ref)
		}
	}
	for _, n := range nodes {
		if !n.isRelease() || n.Fate != Deleted || n.above == nil {
			continue
		}
		if home := w.nodes[namespaceOf(n)]; home != nil && home.Fate == Deleted && home.above != n {
			w.mayAlso(n.Ref, "Its records go with their Namespace. If they go first, nothing is uninstalled, and its objects outside that Namespace stay.")
		}
	}
}
