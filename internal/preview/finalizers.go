package preview

import (
	"maps"
	"slices"
	"strings"

	"keeper.dev/keeper/core/phrase"
)

// understood has the finalizers whose work the walk follows, or that delete nothing else.
var understood = []string{
	"foregroundDeletion", "orphan", "batch.kubernetes.io/job-tracking", "customresourcecleanup.apiextensions.k8s.io",
	"kubernetes.io/pvc-protection", "kubernetes.io/pv-protection", "kubernetes.io/pv-controller",
	"external-provisioner.volume.kubernetes.io/finalizer", "finalizers.fluxcd.io",
	"fleet.cattle.io/gitrepo-finalizer", "fleet.cattle.io/helmop-finalizer",
	"fleet.cattle.io/bundle-finalizer", "fleet.cattle.io/bundle-deployment-finalizer",
	"helm.sdk.operatorframework.io/uninstall-release", "uninstall-helm-release",
}

// noteFinalizers tells of each other finalizer once, on the first object that has it.
func (w *walk) noteFinalizers(nodes []*Node) {
	holders := map[string][]*Node{}
	for _, n := range nodes {
		if n.object == nil {
			continue
		}
		for _, finalizer := range n.object.Finalizers {
			if !slices.Contains(understood, finalizer) && !strings.HasPrefix(finalizer, "external-attacher/") {
				holders[finalizer] = append(holders[finalizer], n)
			}
		}
	}
	for _, finalizer := range slices.Sorted(maps.Keys(holders)) {
		subject := "It has"
		if others := len(holders[finalizer]) - 1; others > 0 {
			subject = "It and " + phrase.Count(others, "other object") + " have"
		}
		w.mayAlso(holders[finalizer][0].Ref, "%s the finalizer %s, whose controller may delete more, or hold the deletion up.", subject, finalizer)
	}
}
