package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/release/common"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/meddler"
	"keeper.dev/keeper/test/internal/world"
)

// step is one thing that a user does.
type step struct {
	name string
	do   func(context.Context) error
}

// choose picks a step that is possible now. Most steps do not wait for Keeper, and so race with it.
func (m *model) choose(random *rand.Rand) step {
	o := m.objects[random.IntN(len(m.objects))]
	steps := []step{
		{"wait", m.settle},
		{"toggle the policy for " + o.name, func(ctx context.Context) error { return m.togglePolicy(ctx, o) }},
	}
	switch random.IntN(20) {
	case 0:
		steps = append(steps, step{"restart Keeper", m.keeper.restart})
	case 1:
		steps = append(steps, step{"an outage", m.outage})
	}
	mishaps, troubles := m.mishaps(o, 1+random.IntN(4)), meddler.Troubles()
	steps = append(steps, mishaps[random.IntN(len(mishaps))], m.afflict(troubles[random.IntN(len(troubles))]))
	if slices.ContainsFunc(m.objects, func(o *modelled) bool { return o.selected }) {
		steps = append(steps, step{"wait for the policy's status", m.awaitVerdict})
	}
	if o.uid != "" {
		toggle := step{"toggle the mark of " + o.name, func(ctx context.Context) error { return m.toggleMark(ctx, o) }}
		steps = append(steps, toggle, toggle, toggle)
	}
	drop, serverSide := random.IntN(3) == 0, random.IntN(2) == 0
	if !m.installed() {
		install := step{"install", func(ctx context.Context) error { return m.install(ctx, serverSide) }}
		steps = append(steps, install, install, install)
	} else {
		steps = append(steps, step{"uninstall", m.uninstall}, step{"replace", func(ctx context.Context) error {
			return m.replace(ctx, func() error { return m.helm.upgrade(ctx, false, true) })
		}},
			step{fmt.Sprintf("upgrade (drop: %t)", drop), func(ctx context.Context) error { return m.wrote(m.helm.upgrade(ctx, drop, false)) }})
	}
	if len(m.statuses) > 1 {
		steps = append(steps, step{"rollback", m.rollback})
	}
	return steps[random.IntN(len(steps))]
}

// wrote passes over the failures that docs/helm.md allows, both of which are about the object that the chart can drop.
func (m *model) wrote(err error) error {
	if err != nil && (strings.Contains(err.Error(), "configmap/c is kept") || strings.Contains(err.Error(), `"c" found`) ||
		strings.Contains(err.Error(), `"c" not found`)) {
		err = nil
	}
	return errors.Join(err, m.readHistory())
}

func (m *model) install(ctx context.Context, serverSide bool) error {
	return errors.Join(m.helm.install(ctx, serverSide), m.readHistory())
}

// replace waits before and after, since repair after a forced replacement holds only once the Retention is Ready.
func (m *model) replace(ctx context.Context, do func() error) error {
	if err := m.settle(ctx); err != nil {
		return err
	}
	// No wait shows that Keeper has seen a mark go and come again, and it puts back only what it last saw. So that is done anew, slowly.
	for _, o := range m.objects {
		if o.remarked && o.byMark == yes {
			if err := errors.Join(m.toggleMark(ctx, o), m.settle(ctx), m.toggleMark(ctx, o), m.settle(ctx)); err != nil {
				return err
			}
		}
	}
	if err := m.wrote(do()); err != nil {
		return err
	}
	return errors.Join(m.observe(ctx), m.settle(ctx))
}

// rollback is a replacement for an object that an upgrade has dropped: Helm 4.3 removes all that the old revision lacks.
func (m *model) rollback(ctx context.Context) error {
	if slices.ContainsFunc(m.objects, func(o *modelled) bool { return !o.listed && o.uid != "" }) {
		return m.replace(ctx, m.helm.rollback)
	}
	return m.wrote(m.helm.rollback())
}

// uninstall checks the second promise. It tries again only if a keep was being taken back meanwhile.
func (m *model) uninstall(ctx context.Context) error {
	refusal, polls := m.helm.uninstall(), 0
	if refusal != nil {
		for _, o := range m.objects {
			o.allowForAnOldRule()
		}
	}
	m.followClaim()
	unsure := slices.ContainsFunc(m.objects, func(o *modelled) bool { return o.kept() == maybe })
	if refusal != nil && !slices.ContainsFunc(m.objects, func(o *modelled) bool { return o.kept() != no }) {
		return refusal
	}
	m.spoiler.Heal(m.namespace)
	if err := world.Poll(ctx, func() error {
		revisions, err := m.helm.history()
		if err != nil || len(revisions) == 0 {
			return err
		}
		// Keeper leaves the history of an uninstall that it has finished.
		if head := revisions[len(m.statuses)]; head != nil && head.Info.Status == common.StatusUninstalled {
			return m.helm.uninstall()
		}
		// Each attempt rewrites the record, so Keeper needs room between two.
		if polls++; unsure && polls%10 == 0 {
			refusal = m.helm.uninstall()
		}
		return errors.Join(errors.New("the uninstall is wedged"), refusal)
	}); err != nil {
		return err
	}
	for _, o := range m.objects {
		o.overtaken = true // the next install has the number of an earlier revision
		if live, err := m.getOnceDeleted(ctx, o); err != nil || live != nil && o.listed && o.kept() == no {
			return errors.Join(fmt.Errorf("%s has outlived the uninstall for no reason", o.name), err)
		}
	}
	return m.readHistory()
}

func (m *model) toggleMark(ctx context.Context, o *modelled) error {
	value := `"true"`
	o.remarked = o.byMark == maybe
	if o.byMark == yes {
		value, o.byMark, o.overtaken = "null", maybe, true
	} else {
		o.byMark = yes
	}
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %s}}}`, object.KeepKey, value)
	return m.client.Patch(ctx, m.stub(o), client.RawPatch(types.MergePatchType, patch), client.FieldOwner("kubectl-annotate"))
}

// togglePolicy creates, edits or deletes the policy.
func (m *model) togglePolicy(ctx context.Context, toggled *modelled) error {
	existed := slices.ContainsFunc(m.objects, func(o *modelled) bool { return o.selected })
	toggled.selected, toggled.overtaken, toggled.onceSelected = !toggled.selected, toggled.overtaken || toggled.selected, true
	toggled.ruleWritten = toggled.ruleWritten && !toggled.selected
	policy := &v1alpha1.KeepPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: m.namespace, Name: modelPolicy}}
	edit := client.MergeFrom(policy.DeepCopy())
	for _, o := range m.objects {
		if o.olderThanPolicy = o.listed && o.uid != ""; o.selected {
			policy.Spec.Keep = append(policy.Spec.Keep, v1alpha1.ObjectSelector{Name: o.name})
		}
	}
	switch {
	case !existed:
		return m.client.Create(ctx, policy)
	case len(policy.Spec.Keep) == 0:
		return m.client.Delete(ctx, policy)
	}
	return m.client.Patch(ctx, policy, edit)
}

// ending takes every keep back, which checks the fourth promise.
func (m *model) ending() []step {
	var steps []step
	if !m.installed() {
		steps = append(steps, step{"install", func(ctx context.Context) error { return m.install(ctx, false) }})
	}
	// Keeper may still act on a policy that came and went between two of its looks, which no wait would show.
	steps = append(steps, step{"wait", m.settle})
	for _, o := range m.objects {
		if o.byMark == yes {
			steps = append(steps, step{"unmark " + o.name, func(ctx context.Context) error { return m.toggleMark(ctx, o) }})
		}
		if o.selected {
			steps = append(steps, step{"deselect " + o.name, func(ctx context.Context) error { return m.togglePolicy(ctx, o) }})
		}
	}
	return append(steps, step{"wait", m.settle}, step{"uninstall", m.uninstall}, step{"wait for the Namespace", func(ctx context.Context) error {
		return world.Poll(ctx, func() error {
			namespace, err := m.get(ctx, "Namespace", "", m.namespace)
			if err == nil && touched(namespace) {
				err = errors.New("the Namespace is still tagged")
			}
			return err
		})
	}})
}
