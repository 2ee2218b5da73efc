package faults

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// checkReady checks the third promise: whatever is Ready holds. From then on
// the model counts on that, so a later step that loses such an object fails.
func (m *model) checkReady(ctx context.Context) error {
	return errors.Join(m.checkReadyPolicy(ctx), m.checkReadyRetention(ctx))
}

// policy returns the zero value if there is none.
func (m *model) policy(ctx context.Context) (p v1alpha1.KeepPolicy, err error) {
	err = m.client.Get(ctx, client.ObjectKey{Namespace: m.namespace, Name: modelPolicy}, &p)
	return p, client.IgnoreNotFound(err)
}

func (m *model) checkReadyPolicy(ctx context.Context) error {
	p, err := m.policy(ctx)
	if err != nil || p.Status.ObservedGeneration != p.Generation || !apimeta.IsStatusConditionTrue(p.Status.Conditions, meta.ReadyCondition) {
		return err
	}
	for _, o := range m.objects {
		o.ruleWritten = true
		if o.selected && o.olderThanPolicy {
			if err := m.checkGuarded(ctx, o); err != nil {
				return fmt.Errorf("the policy is Ready, but %w: %+v", err, p.Status)
			}
			o.byPolicy = yes
		}
	}
	return nil
}

func (m *model) checkReadyRetention(ctx context.Context) error {
	var r v1alpha1.Retention
	err := m.client.Get(ctx, client.ObjectKey{Namespace: m.namespace, Name: modelRelease}, &r)
	if err != nil || r.Status.ObservedGeneration != r.Generation || !conditions.IsReady(&r) {
		return client.IgnoreNotFound(err)
	}
	for _, o := range m.objects {
		if o.overtaken || o == m.secret && m.claim.overtaken || !slices.ContainsFunc(r.Spec.Kept, func(w v1alpha1.RememberedKeep) bool { return w.UID == o.uid }) {
			continue
		}
		err := m.checkGuarded(ctx, o)
		state := world.StatusOf(&r, object.Ref{Kind: o.kind, Namespace: m.namespace, Name: o.name}).State
		if err == nil && o.listed && r.Status.Revision == len(m.statuses) {
			err = m.checkSealed(o)
		}
		if err != nil {
			return fmt.Errorf("the Retention is Ready and says %q, but %w: %+v", state, err, r.Status)
		}
	}
	return nil
}

// checkGuarded asks the API server.
func (m *model) checkGuarded(ctx context.Context, o *modelled) error {
	m.checks.Add(1)
	if err := m.client.Delete(ctx, m.stub(o), client.DryRunAll); !strings.Contains(fmt.Sprint(err), "is kept") {
		return errors.Join(fmt.Errorf("%s is not guarded", o.name), err)
	}
	return nil
}

// checkSealed demands Helm's keep in the object's document, where the chart has none.
func (m *model) checkSealed(o *modelled) error {
	revisions, err := m.helm.history()
	if err != nil {
		return err
	}
	for document := range strings.SplitSeq(revisions[len(m.statuses)].Manifest, "\n---\n") {
		if strings.Contains(document, "{name: "+o.name) && strings.Contains(document, object.PolicyKey+": keep") {
			return nil
		}
	}
	return fmt.Errorf("%s is not sealed", o.name)
}

// awaitVerdict waits until the policy has a status, Ready or not. No trouble, here or in another namespace, may freeze that.
func (m *model) awaitVerdict(ctx context.Context) error {
	return world.Poll(ctx, func() error {
		p, err := m.policy(ctx)
		if err == nil && p.Status.ObservedGeneration != p.Generation {
			err = fmt.Errorf("the status of the policy is not that of generation %d: %+v", p.Generation, p.Status)
		}
		return err
	})
}
