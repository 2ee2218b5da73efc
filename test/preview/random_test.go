package preview

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// round is one random release with what surrounds it, and what is then deleted. The seed decides all of it.
type round struct {
	namespace string
	helm      int
	late      bool
	// manifest is the release's, and beside has the documents that are created after it.
	manifest, beside []string
	// objects are those of both that may be marked, own or be owned.
	objects []object.Ref
	owners  map[object.Ref][]object.Ref
	marks   map[object.Ref][2]string
	// sets have the names of StatefulSets, with true for whenDeleted: Delete.
	sets map[string]bool
	// bound has the claims that have a volume.
	bound []object.Ref
	// gadgets is true if the release has a CRD.
	gadgets bool
	// target has no name for the release.
	target object.Ref
}

// own is the Namespace that the chart may render.
func (r *round) own() string { return r.namespace + "-own" }

func (r *round) group() string { return r.namespace + ".example.com" }

type dice struct{ *rand.Rand }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

// policy is what a chart or a person may have written into a document.
func (d dice) policy() string {
	if d.chance(70) {
		return ""
	}
	return pick(d, keep, keep, `annotations: {helm.sh/resource-policy: " Keep "}`, `annotations: {helm.sh/resource-policy: delete}`,
		noPrune, `annotations: {keeper.dev/keep: "true"}`)
}

func newRound(seed int) *round {
	d := dice{rand.New(rand.NewPCG(uint64(seed), 0))}
	r := &round{
		namespace: fmt.Sprint("round-", seed), helm: pick(d, 3, 4), late: d.chance(25), gadgets: d.chance(20),
		owners: map[object.Ref][]object.Ref{}, marks: map[object.Ref][2]string{}, sets: map[string]bool{},
	}
	namespaces := []string{r.namespace}
	containers := []object.Ref{world.ClusterRef("Namespace", r.namespace)}
	if d.chance(30) {
		namespaces, containers = append(namespaces, r.own()), append(containers, world.ClusterRef("Namespace", r.own()))
		r.manifest = append(r.manifest, plain("Namespace", r.own(), d.policy()))
	}
	r.manifest = append(r.manifest, plain("Secret", "auth"))
	r.objects = append(r.objects, object.NewRef(object.SecretKind, r.namespace, "auth"))
	for i := range 4 + d.IntN(8) {
		r.addObject(d, fmt.Sprint("o", i), pick(d, namespaces...))
	}
	r.addOwners(d)
	markable := r.objects
	if r.gadgets {
		containers = append(containers, world.CRDRef(r.group(), "Gadget"))
		r.manifest = append(r.manifest, strings.Replace(world.CRD(r.group(), "Gadget"), "metadata:\n", "metadata:\n  "+d.policy()+"\n", 1))
		// The garbage collector takes up to 30 seconds to learn a kind, so these neither own nor are owned.
		r.beside = append(r.beside, document(r.group()+"/v1", "Gadget", "one", ""))
		markable = append(markable, object.Ref{Group: r.group(), Kind: "Gadget", Namespace: r.namespace, Name: "one"})
	}
	if d.chance(35) {
		r.sets["main"] = d.chance(60)
		r.manifest = append(r.manifest, statefulSet("main", map[bool]string{true: "Delete", false: "Retain"}[r.sets["main"]]))
		markable = append(markable, object.Ref{Group: "apps", Kind: "StatefulSet", Namespace: r.namespace, Name: "main"}, object.NewRef(object.ClaimKind, r.namespace, "data-main-0"))
	}
	density := pick(d, 0, 10, 25)
	for _, ref := range markable {
		if d.chance(density) {
			r.marks[ref] = pick(d, [2]string{object.PolicyKey, "keep"}, [2]string{object.KeepKey, "true"}, [2]string{object.KeepKey, "false"},
				[2]string{"argocd.argoproj.io/sync-options", "Delete=false"})
		}
	}
	switch {
	case d.chance(20):
		r.target = pick(d, containers...)
	case d.chance(25):
		r.target = pick(d, markable...)
	}
	return r
}

func (r *round) addObject(d dice, name, namespace string) {
	ref, metadata := object.Ref{Namespace: namespace, Name: name}, []string{"namespace: " + namespace, d.policy()}
	var text string
	switch ref.Kind = pick(d, "ConfigMap", "Secret", "Widget", "ClusterRole", object.ClaimKind.Kind, object.ClaimKind.Kind); ref.Kind {
	case "Widget":
		ref.Group, text = group, widget(name, metadata...)
	case "ClusterRole":
		ref = world.ClusterRef("ClusterRole.rbac.authorization.k8s.io", r.namespace+"-"+name)
		text = clusterRole(ref.Name, metadata[1])
	case object.ClaimKind.Kind:
		text = claim(name, "1Gi", "", metadata...)
		if d.chance(50) {
			disk := volume(r.namespace+"-"+name, "1Gi", pick(d, "Delete", "Retain"), namespace, name)
			text, r.bound = claim(name, "1Gi", r.namespace+"-"+name, metadata...), append(r.bound, ref)
			r.place(d, disk, 25)
		}
	default:
		text = plain(ref.Kind, name, metadata...)
	}
	r.objects = append(r.objects, ref)
	r.place(d, text, 65)
}

// place puts a document into the manifest, now and then inside a List, or else beside the release.
func (r *round) place(d dice, text string, percent int) {
	switch {
	case !d.chance(percent):
		r.beside = append(r.beside, text)
	case d.chance(15):
		r.manifest = append(r.manifest, list(text))
	default:
		r.manifest = append(r.manifest, text)
	}
}

// addOwners makes any graph that Kubernetes allows, cycles included.
func (r *round) addOwners(d dice) {
	for _, ref := range r.objects {
		for range pick(d, 0, 0, 1, 1, 2) {
			owner := pick(d, r.objects...)
			if owner != ref && (owner.Namespace == "" || owner.Namespace == ref.Namespace) && !slices.Contains(r.owners[ref], owner) {
				r.owners[ref] = append(r.owners[ref], owner)
			}
		}
	}
}
