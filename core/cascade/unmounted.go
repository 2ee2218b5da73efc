package cascade

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
)

// A claim can survive a change and still be left behind: the workload, or the one that takes its place, mounts another.

var (
	deploymentKind = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	daemonSetKind  = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	serverKinds    = []schema.GroupKind{deploymentKind, statefulSetKind, daemonSetKind}
)

// isServer is true for a workload whose pods are meant to go on running.
func isServer(m *Manifest) bool {
	return m.Body.PodSpec() != nil && (slices.Contains(serverKinds, m.Ref.GroupKind()) || isCustom(m.Ref))
}

// unmounted lists those claims.
func (w *Walk) unmounted() (remarks []Remark) {
	var servers, newcomers []*Manifest
	for _, ref := range slices.SortedFunc(maps.Keys(w.applied), object.CompareRefs) {
		if m := w.applied[ref][0]; isServer(m) {
			if servers = append(servers, m); w.Existing(m) == nil {
				newcomers = append(newcomers, m)
			}
		}
	}
	check := func(ref object.Ref, next *Manifest, message string) {
		before, after := podsOf(ref, w.whole(ref, false)), podsOf(next.Ref, next.Body)
		if len(before.Claims)+len(before.Templates) == 0 {
			return
		}
		for _, claim := range w.List(object.ClaimKind, ref.Namespace) {
			left := before.Mounts(claim.Ref) && !after.Mounts(claim.Ref) && !w.Going(claim.Ref) && !claim.Deleting
			if left && claim.Annotations[object.RetiredKey] == "" && !w.mountedAnew(claim.Ref, servers) {
				remarks = append(remarks, Remark{Ref: claim.Ref, Message: message})
			}
		}
	}
	for _, m := range servers {
		if _, updated := w.updated[m.Ref]; updated {
			check(m.Ref, m, fmt.Sprintf("It stays, but %s no longer mounts it, and so starts without its data.", m.Ref))
		}
	}
	for _, n := range w.sortedNodes() {
		if len(newcomers) == 0 || len(w.applied[n.Ref]) > 0 || !slices.Contains(serverKinds, n.GroupKind()) {
			continue
		}
		if next := w.successorOf(n, newcomers); next != nil {
			check(n.Ref, next, fmt.Sprintf("It stays, but %s, which seems to take the place of %s, does not mount it, and so starts without its data.", next.Ref, n.Ref))
		}
	}
	return remarks
}

// mountedAnew is true if the change hands the claim to a workload that does not mount it today.
func (w *Walk) mountedAnew(claim object.Ref, servers []*Manifest) bool {
	return slices.ContainsFunc(servers, func(m *Manifest) bool {
		return podsOf(m.Ref, m.Body).Mounts(claim) && !podsOf(m.Ref, w.whole(m.Ref, false)).Mounts(claim)
	})
}

// successorOf guesses which new workload takes the place of one that has left the manifests: one that
// runs the same program, or else one of the same app that has claims. It returns nil if there is none.
func (w *Walk) successorOf(n *Node, newcomers []*Manifest) *Manifest {
	old := programsOf(w.whole(n.Ref, false))
	var ofSameApp *Manifest
	for _, m := range newcomers {
		if programs := programsOf(m.Body); len(old) > 0 && slices.Contains(programs, old[0]) {
			return m
		}
		parent := n.Above
		if parent.IsApp() && parent.Ref != m.By.Parent && parent.Above != nil {
			parent = parent.Above
		}
		if ofSameApp == nil && parent.Ref == m.By.Parent && object.ReadPods(m.Body) != nil {
			ofSameApp = m
		}
	}
	return ofSameApp
}

// programsOf lists the images of a workload, less their registries, folders and versions.
func programsOf(workload object.Mapping) (programs []string) {
	for _, container := range workload.PodSpec().Children("containers") {
		image, _, _ := strings.Cut(container.Text("image"), "@")
		program, _, _ := strings.Cut(path.Base(image), ":")
		programs = append(programs, program)
	}
	return programs
}
