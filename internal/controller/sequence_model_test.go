package controller

import (
	"fmt"
	"slices"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// model is one release, and what Keeper has promised about it.
type model struct {
	helm *sandbox.Helm
	// objects are the chart's. An upgrade can drop the extra one.
	objects                []*thing
	password, claim, extra *thing
	// written has the manifest of each revision as the chart rendered it. It is empty while the release is not installed.
	written []string
	// rested is true if nothing has happened since Keeper came to rest, and retentionLost if the Retention was deleted since.
	rested, retentionLost bool
	// clusterWide is true if the policy is a ClusterKeepPolicy, which reaches the Namespace only while that is labelled.
	clusterWide, labelled bool
	// namespaceHeld is true if the Namespace has been guarded while an API group is down. Then it has to stay so.
	namespaceHeld bool
}

// thing is what the model knows of one object.
type thing struct {
	kind, name string
	// marker is the label or the annotation with which the user marks it.
	marker marker
	// uid is empty while the object does not exist.
	uid types.UID
	// listed is true if the newest revision has it, named if the policy names it, and selected if the policy also reaches its Namespace.
	listed, named, selected bool
	// These are the promises: it has a mark, or Keeper has taken on its keep for the policy or for the claim.
	marked, keptForPolicy, keptForClaim bool
	// askedFor is true if anything has asked for its keep since Keeper last rested, and takenBack if anything has stopped asking.
	askedFor, takenBack bool
	// policyKeepStored is true if Keeper has come to rest with the policy's keep. Before that, only the policy's rule may hold the object.
	policyKeepStored bool
	// lapsingSince is the earliest time from which Keeper may count the lapse of the policy's keep, or zero.
	lapsingSince time.Time
}

type marker struct {
	key, value string
	label      bool
}

// What the sequences count, besides faults.
const (
	vouchedByPolicy    = "keep that a Ready policy vouched for"
	vouchedByRetention = "keep that a Ready Retention vouched for"
	refusedUninstall   = "refused uninstall that had to finish"
)

func (q *sequence) newModel() {
	q.password, q.claim, q.extra = &thing{kind: "secret", name: "password"}, &thing{kind: "pvc", name: "data"}, &thing{kind: "configmap", name: "extra"}
	q.objects = []*thing{q.password, q.claim, q.extra}
	for _, o := range q.objects {
		o.marker = oneOf(q, marker{"keeper.dev/keep", "true", false}, marker{"keeper.dev/keep", "true", true}, marker{"kustomize.toolkit.fluxcd.io/prune", "disabled", false})
	}
	q.helm = q.Helm("db")
	q.helm.Major, q.helm.ServerSide, q.helm.Driver = oneOf(q, 3, 4), q.chance(50), oneOf(q, "secret", "secret", "configmap")
	q.helm.Meanwhile = func() { q.work(oneOf(q, 0, 0, 0, 0, 0, 0, 2, 8, 40)) }
	q.note(fmt.Sprintf("Helm %d, server-side: %t, driver: %s", q.helm.Major, q.helm.ServerSide, q.helm.Driver))
}

func (o *thing) String() string { return o.kind + "/" + o.name }

// kept is true if the object has to survive.
func (o *thing) kept() bool { return o.marked || o.keptForPolicy || o.keptForClaim }

// endPolicyKeep leaves it to Keeper whether the object stays kept for the policy.
func (o *thing) endPolicyKeep() {
	o.keptForPolicy, o.policyKeepStored, o.takenBack = false, false, true
}

// mayBeKept is false if nothing may stand in the way of the object's deletion. Until Keeper has caught up, neither need be true.
func (m *model) mayBeKept(o *thing) bool {
	return o.kept() || o.selected || o.askedFor || o == m.password && m.mayBeKept(m.claim)
}

func (m *model) installed() bool { return len(m.written) > 0 }

// checkNothingKeptIsLost is the first promise. It also takes in which objects have come and gone.
func (q *sequence) checkNothingKeptIsLost() {
	// A password that has been unkept has no tag, so only the Retention ties it to the claim.
	if p := q.password; !q.claim.kept() || q.retentionLost && p.takenBack {
		p.keptForClaim = false
	}

	for _, o := range q.objects {
		var uid types.UID
		if live := q.Metadata(o.String()); live != nil {
			uid = live.UID
		}
		if uid != o.uid && o.kept() {
			q.Fatalf("the kept object %s is lost: %+v", o, *o)
		}
		o.uid = uid
	}
}

// checkReadyIsTrue is the third promise. From then on the model counts on what a Ready policy has vouched for.
func (q *sequence) checkReadyIsTrue() {
	if policy, ready := q.policy(); ready {
		for _, o := range q.objects {
			// The rule holds from an object's first moment. Only an unkeep of what a release has left gets past it.
			if !o.selected || o.uid == "" || q.unkept(o) {
				continue
			}
			if q.tally[vouchedByPolicy]++; !q.Guarded(o.String()) {
				q.Fatalf("the policy is Ready, but %s is not guarded: %+v", o, policy.Status)
			}
			o.keptForPolicy = true
		}
	}
	r, ready := q.retention()
	for _, o := range q.objects {
		if !ready || o.takenBack || o == q.password && q.claim.takenBack || rememberedOf(r, o) == nil {
			continue
		}
		if q.tally[vouchedByRetention]++; !q.Guarded(o.String()) {
			q.Fatalf("the Retention is Ready, but %s is not guarded: %+v", o, r.Status)
		}
		if o.listed && r.Status.Revision == len(q.written) && !q.helm.Skips(q.helm.History()[len(q.written)-1], o.name) {
			q.Fatalf("the Retention is Ready, but %s is not sealed: %+v", o, r.Status)
		}
	}
}

// unkept reports whether the object says that the policy's keep has ended, or is about to.
func (q *sequence) unkept(o *thing) bool {
	live := adapters.All().Digest(q.Ref(o.String()).GroupKind(), q.Metadata(o.String()))
	return live.UnkeepPending() || len(live.Ended().Policies) > 0
}

// policy and retention return the zero value if there is none.
func (q *sequence) policy() (p *v1alpha1.KeepPolicy, ready bool) {
	p = &v1alpha1.KeepPolicy{}
	return p, q.Get(q.policyName(), p) && p.Status.ObservedGeneration == p.Generation && apimeta.IsStatusConditionTrue(p.Status.Conditions, meta.ReadyCondition)
}

func (q *sequence) retention() (r *v1alpha1.Retention, ready bool) {
	r = &v1alpha1.Retention{}
	return r, q.Get("retention/db", r) && r.Status.ObservedGeneration == r.Generation && apimeta.IsStatusConditionTrue(r.Status.Conditions, meta.ReadyCondition)
}

func rememberedOf(r *v1alpha1.Retention, o *thing) *v1alpha1.RememberedKeep {
	if i := slices.IndexFunc(r.Spec.Kept, func(w v1alpha1.RememberedKeep) bool { return w.UID == o.uid }); i >= 0 {
		return &r.Spec.Kept[i]
	}
	return nil
}

// settle lets Keeper catch up, and checks that it has done exactly what was asked, and then stays quiet.
func (q *sequence) settle() {
	q.rest()
	q.checkNothingKeptIsLost()
	r, ready := q.retention()
	for _, o := range []*thing{q.claim, q.password, q.extra} {
		q.checkSettled(o, rememberedOf(r, o))
		q.checkLapse(o, r)
	}
	for _, o := range q.objects {
		o.askedFor, o.takenBack = o.kept(), false
	}
	q.checkNamespaceIsHeld()
	switch anyKept := slices.ContainsFunc(q.objects, (*thing).kept); {
	case !anyKept && q.namespaceHeld:
		q.checkHeldNamespaceIsExplained()
	case anyKept && (!ready || r.Status.Revision != len(q.written)):
		q.Fatalf("the Retention is not Ready for revision %d: %+v", len(q.written), r.Status)
	case !anyKept && r.Name != "":
		q.Fatalf("nothing is kept, and there is a Retention: %+v", r)
	case anyKept != q.Guarded("namespace/"+q.Namespace), !anyKept && len(q.Traces("namespace/"+q.Namespace)) > 0:
		q.Fatalf("something is kept: %t; the Namespace has %v", anyKept, q.Metadata("namespace/"+q.Namespace).Annotations)
	}
	if policy, ready := q.policy(); policy.Name != "" && !ready {
		q.Fatalf("the policy is not Ready: %+v", policy.Status)
	}
	q.checkRecords()
	q.checkQuiet()
	q.rested, q.retentionLost = true, false
}

// checkSettled takes Keeper's word where a race may have gone either way, as for a policy that came while the release went.
func (q *sequence) checkSettled(o *thing, remembered *v1alpha1.RememberedKeep) {
	if o.uid == "" {
		return
	}
	var marked, forPolicy, forClaim bool
	if remembered != nil {
		marked = len(remembered.Marks) > 0
		forClaim = slices.ContainsFunc(remembered.Causes, func(c v1alpha1.Cause) bool { return c.Holder != nil })
		forPolicy = slices.ContainsFunc(remembered.Causes, func(c v1alpha1.Cause) bool { return c.Holder == nil })
	}
	needed := o == q.password && q.claim.kept()
	mayOutlastPolicy := o.askedFor && (!q.installed() || q.hasDefaultLapse())
	switch {
	case marked != o.marked || q.hasMark(o) != o.marked:
		q.Fatalf("the mark of %s is wrong: %+v, %+v", o, *o, remembered)
	case !forPolicy && (o.keptForPolicy || o.selected && (o.listed || !q.unkept(o))), q.unkept(o) && (!o.selected || o.listed), forPolicy && !o.selected && !mayOutlastPolicy:
		q.Fatalf("the policy's keep of %s is wrong: %+v, %+v", o, *o, remembered)
	case !forClaim && (o.keptForClaim || needed && o.listed && q.claim.listed), forClaim && !needed:
		q.Fatalf("the claim's keep of %s is wrong: %+v, %+v", o, *o, remembered)
	}
	if o.keptForPolicy, o.policyKeepStored, o.keptForClaim = forPolicy, forPolicy, forClaim; o.kept() != q.Guarded(o.String()) || (o.kept() || q.unkept(o)) != (len(q.Traces(o.String())) > 0) {
		q.Fatalf("%s is kept: %t; it has %v", o, o.kept(), q.Metadata(o.String()).Annotations)
	}
}

func (q *sequence) hasMark(o *thing) bool {
	live := q.Metadata(o.String())
	return live != nil && map[bool]map[string]string{true: live.Labels, false: live.Annotations}[o.marker.label][o.marker.key] == o.marker.value
}

// checkRecords holds each revision to the seals that are due. With nothing kept, that is the fourth promise: each is as Helm wrote it.
func (q *sequence) checkRecords() {
	history := q.helm.History()
	if len(history) != len(q.written) {
		q.Fatalf("of %d revisions, Helm reads %d", len(q.written), len(history))
	}
	for i, r := range history {
		if wrote := q.helm.Statuses[r.Number]; r.Info.Status != wrote {
			q.Fatalf("revision %d is %s, and Helm wrote %s", r.Number, r.Info.Status, wrote)
		}
		for _, o := range q.objects {
			if sealed := q.helm.Skips(r, o.name); sealed && !o.kept() || !sealed && o.kept() && o.listed && i == len(history)-1 {
				q.Fatalf("%s is kept: %t; in revision %d it is sealed: %t", o, o.kept(), r.Number, sealed)
			}
		}
		if r.Manifest != q.written[i] && !slices.ContainsFunc(q.objects, (*thing).kept) {
			q.Fatalf("nothing is kept, and revision %d has changed:\n%s", r.Number, r.Manifest)
		}
	}
}

// checkQuiet is the fifth promise: one more pass over every release writes nothing.
func (q *sequence) checkQuiet() {
	before := q.writes
	q.keeper.enqueueOrAll()
	if q.rest(); q.writes != before {
		q.Fatal("Keeper had come to rest, and yet another pass has something to write")
	}
}
