package controller

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/request"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// step is one thing that a user does, or that happens to them.
type step struct {
	name string
	do   func()
}

// choose picks a step that is possible now. Most steps do not wait for Keeper, and so race with it.
func (q *sequence) choose() step {
	o, drop := oneOf(q, q.objects...), q.chance(30)
	policy := step{"toggle the policy for " + o.name, func() { q.togglePolicy(o) }}
	steps := []step{policy, policy, q.fault(), q.fault(), q.mishap(o)}
	if o.uid != "" {
		mark := step{"toggle the mark of " + o.name, func() { q.toggleMark(o) }}
		steps = append(steps, mark, mark, mark)
	}
	if q.installed() {
		upgrade := step{fmt.Sprintf("upgrade (drop: %t)", drop), func() { q.deploy(q.helm.Upgrade, drop) }}
		steps = append(steps, upgrade, upgrade, step{"uninstall", q.uninstall})
	} else {
		steps = append(steps, q.installing(), q.installing(), q.installing())
	}
	if q.clusterWide {
		label := step{"toggle the Namespace's label", q.toggleLabel}
		steps = append(steps, label, label)
	}
	if q.hasDefaultLapse() {
		steps = append(steps, policy, q.passing(oneOf(q, 23*time.Hour, 25*time.Hour, 30*24*time.Hour)))
	}
	if len(q.written) > 1 {
		steps = append(steps, step{"roll back", q.rollBack})
	}
	chosen := oneOf(q, steps...)
	switch throw := q.dice.IntN(100); {
	case throw < 10:
		return step{"wait", q.settle}
	case throw < 12 && o.uid != "":
		return step{"wipe " + o.name + " while Keeper is down, and delete it", func() { q.wipeAndDelete(o) }}
	case throw < 15 && q.installed():
		return step{"replace by force", func() { q.wiping(func() { q.deploy(q.helm.Replace, false) }) }}
	case throw >= 98:
		return step{"leave the namespace out, and cover it again", q.leaveOutAndCoverAgain}
	case throw >= 94:
		chosen = step{"toggle an aggregated API", q.toggleAggregatedAPI}
	case throw >= 90:
		chosen = q.restoring()
	}
	return step{chosen.name, func() { chosen.do(); q.rested = false }}
}

func (q *sequence) fault() step {
	t := oneOf(q, refusedPatches, refusedRecords, refusedRetentions, lasting404s, failedLists,
		slowPatches, slowRecords, slowRetentions, stuckSecrets, stuckConfigMaps, stuckRetentions, stuckPolicies, stuckNamespaces, stuckAdmissionPolicies)
	if t == stuckPolicies && q.clusterWide {
		t = stuckClusterPolicies
	}
	begin := step{"begin a trouble: " + string(t), func() { q.afflict(t) }}
	return oneOf(q, begin, begin, begin, begin,
		step{"begin an outage", q.beginOutage},
		step{"stop Keeper", q.stopKeeper},
		step{"restart Keeper", func() { q.stopKeeper(); q.startKeeper() }})
}

// mishap is a step that nobody meant to end a keep with.
func (q *sequence) mishap(o *thing) step {
	writes := 1 + q.dice.IntN(4)
	return oneOf(q,
		step{"delete the Retention", func() { q.Check(q.Delete("retention/db")); q.retentionLost = true }},
		step{"store a policy that does not decode", func() {
			q.Apply("kubectl", "{apiVersion: keeper.dev/v1alpha1, kind: KeepPolicy, metadata: {name: bad}, spec: {keep: everything}}")
		}},
		step{"a tool takes over " + o.name, func() { q.takeOver(o) }},
		step{"delete an owner of " + o.name, func() { q.deleteOwner(o) }},
		step{"delete " + o.name, func() { q.delete(o) }},
		step{fmt.Sprintf("kill an unkeep after write %d", writes), func() { _ = q.unkeep(writes) }}, // however it ends, the promises hold
	)
}

func (q *sequence) installing() step {
	return step{"install", func() {
		for _, o := range q.objects {
			if !o.selected {
				q.beginLapse(o) // the keep has only outlasted its policy because the release was gone
			}
		}
		q.deploy(q.helm.Install, false)
	}}
}

func (q *sequence) deploy(run func(chart string) error, drop bool) {
	chart := fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: password}, stringData: {password: constant}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, labels: {revision: "%d"}}}
`, len(q.written)+1)
	if !drop {
		chart += "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}\n"
	}
	q.wrote(sandbox.Render(chart), run(chart))
}

// wrote takes in a new revision. It passes over the failures that docs/helm.md allows, both of which are about a dropped object.
func (q *sequence) wrote(manifest string, err error) {
	if !errors.Is(err, sandbox.ErrNotInRevision) && (!apierrors.IsForbidden(err) || !q.mayBeKept(q.extra)) {
		q.Check(err)
	}
	q.written = append(q.written, manifest)
	for _, o := range q.objects {
		o.listed = strings.Contains(manifest, "{name: "+o.name)
	}
}

// rollBack is a replacement for an object that an upgrade has dropped: Helm 4.3 removes all that the old revision lacks.
func (q *sequence) rollBack() {
	do := func() { q.wrote(q.written[len(q.written)-2], q.helm.Rollback()) }
	if q.extra.uid != "" && !q.extra.listed && q.helm.Major == 4 && !q.helm.ServerSide {
		q.wiping(do)
	} else {
		do()
	}
}

// wiping waits before and after, since Keeper can put back only a keep that it has seen, and needs time for that.
func (q *sequence) wiping(do func()) {
	q.settle()
	do()
	q.checkNothingKeptIsLost()
	q.dawdle()
	if q.chance(30) {
		q.stopKeeper()
	}
	q.settle()
}

// wipeAndDelete is kubectl replace with a copy that has only Helm's metadata. With no controller, only the API server stands in the way.
func (q *sequence) wipeAndDelete(o *thing) {
	q.settle()
	q.stopKeeper()
	var annotations, labels []string
	for _, key := range append(q.Traces(o.String()), o.marker.key) {
		if key != object.EndedKey {
			annotations, labels = append(annotations, key+"-"), append(labels, key+"-")
		}
	}
	q.Annotate(o.String(), annotations...)
	q.Label(o.String(), labels...)
	q.delete(o)
	q.settle()
}

// uninstall checks the second promise. The user has to try again only if a keep was coming or going meanwhile.
func (q *sequence) uninstall() {
	unsure := slices.ContainsFunc(q.objects, func(o *thing) bool { return q.mayBeKept(o) && !o.kept() })
	if refusal := q.helm.Uninstall(); refusal != nil {
		if q.rested || !slices.ContainsFunc(q.objects, q.mayBeKept) {
			q.Fatalf("the uninstall is refused for no reason: %v", refusal)
		}
		q.tally[refusedUninstall]++
		q.dawdle()
		q.rest()
		// Keeper leaves the history of an uninstall that it has finished, for one more uninstall to remove.
		if history := q.helm.History(); history[len(history)-1].Info.Status != sandbox.Uninstalled && !unsure {
			q.Fatalf("the uninstall is wedged: %v", refusal)
		}
		q.Check(q.helm.Uninstall())
	}
	for _, o := range q.objects {
		if o.listed && !q.mayBeKept(o) && q.Metadata(o.String()) != nil {
			q.Fatalf("%s has outlived the uninstall for no reason", o)
		}
		o.listed, o.takenBack = false, true // the next install has the number of an earlier revision
	}
	q.written = nil
}

func (q *sequence) toggleMark(o *thing) {
	change := o.marker.key + "=" + o.marker.value
	if o.marked = !o.marked; !o.marked {
		change, o.takenBack = o.marker.key+"-", true
	}
	if o.askedFor = true; o.marker.label {
		q.Label(o.String(), change)
	} else {
		q.Annotate(o.String(), change)
	}
}

func (q *sequence) takeOver(o *thing) {
	q.wiping(func() {
		if o.uid != "" {
			q.TakeOver(o.String(), map[bool]string{true: "kubectl-label", false: "kubectl-annotate"}[o.marker.label], "kustomize-controller")
		}
	})
}

// deleteOwner sets the garbage collector on the object.
func (q *sequence) deleteOwner(o *thing) {
	if o.uid != "" {
		q.Create("{apiVersion: v1, kind: ServiceAccount, metadata: {name: owner}}")
		q.Own("serviceaccount/owner", o.String())
		q.dawdle()
		q.Check(q.Delete("serviceaccount/owner"))
	}
}

func (q *sequence) delete(o *thing) {
	if err := q.Delete(o.String()); err != nil && !q.mayBeKept(o) {
		q.Fatalf("the deletion of %s is refused for no reason: %v", o, err)
	}
}

// unkeep is keeper unkeep --all. Wherever it stops, it may have taken back any mark, and what the policy no longer reaches.
func (q *sequence) unkeep(writes int) error {
	for _, o := range q.objects {
		o.takenBack = true
		if !o.selected || !o.listed {
			o.endPolicyKeep()
		}
	}
	err := q.command("unkeep", writes, func(ctx context.Context, client cluster.Cluster) error {
		session := &request.Session{Client: client, Warn: func(string) {}, Screen: io.Discard}
		if err := session.Open(ctx); err != nil {
			return err
		}
		_, err := session.Unkeep(ctx, request.Targets{Namespace: q.Namespace}, false)
		return err
	})
	for _, o := range q.objects {
		o.marked = o.marked && q.hasMark(o)
	}
	return err
}

// end takes every keep back, by hand or with unkeep. Then nothing of Keeper's may be left, and an uninstall has to take everything.
func (q *sequence) end() {
	if q.groupIsDown {
		q.run(step{"wait", q.settle})
		q.run(step{"bring the aggregated API back", q.toggleAggregatedAPI})
	}
	byHand := q.chance(70)
	if byHand && !q.installed() {
		q.run(q.installing())
	}
	for _, o := range q.objects {
		if o.named {
			q.run(step{"deselect " + o.name, func() { q.togglePolicy(o) }})
		}
		if o.marked && byHand {
			q.run(step{"unmark " + o.name, func() { q.toggleMark(o) }})
		}
	}
	if byHand && q.hasDefaultLapse() {
		q.outwaitLapses()
	}
	if !byHand || q.claim.keptForPolicy {
		q.run(step{"wait", q.settle})
		q.run(step{"unkeep", func() {
			q.calm = true
			q.Check(q.unkeep(math.MaxInt32))
		}})
	}
	q.run(step{"wait", q.settle})
	if i := slices.IndexFunc(q.objects, q.mayBeKept); i >= 0 {
		q.Fatalf("%s is still kept", q.objects[i])
	}
	if q.installed() {
		q.run(step{"uninstall", q.uninstall})
	}
}
