package controller

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestKeeperCatchesUpWithinThreeSecondsOfAnOutage(t *testing.T) {
	for _, length := range []time.Duration{time.Second, 20 * time.Second, 45 * time.Second, 10 * time.Minute, 10*time.Minute + 17*time.Second} {
		t.Run(length.String(), func(t *testing.T) {
			play(t, 1, func(q *sequence) {
				q.run(q.installing())
				q.settle()
				q.calm = true
				q.beginOutage()
				q.outageEnds = time.Now().Add(length)
				q.toggleMark(q.claim)
				for q.trouble == outage {
					if q.keeper.sees(nil) == nil {
						q.Fatal("the controller is ready while it is blind")
					}
					q.work(100)
					q.sleep(statusPace)
				}
				back := time.Now()
				for ; time.Since(back) < time.Minute; q.sleep(statusPace) {
					q.work(1000)
					if _, ready := q.retention(); ready && q.keeper.sees(nil) == nil {
						break
					}
				}
				if took := time.Since(back); took > 3*time.Second {
					q.Errorf("the controller has caught up only after %s", took)
				}
			})
		})
	}
}

func TestAnObjectOfAnyKindThatDoesNotDecodeTroublesNoOtherPolicy(t *testing.T) {
	const definition = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[3]ss.%[1]s}, spec: {
  group: %[1]s, scope: Namespaced, names: {kind: %[2]s, plural: %[3]ss}, versions: [{name: %[4]s, served: true, storage: true}]}}`
	for kind, apiVersion := range map[string]string{
		"KeepPolicy": "keeper.dev/v1alpha1", "ClusterKeepPolicy": "keeper.dev/v1alpha1", "TrashPolicy": "keeper.dev/v1alpha1", "Retention": "keeper.dev/v1alpha1",
		"HelmRelease": "helm.toolkit.fluxcd.io/v2", "Kustomization": "kustomize.toolkit.fluxcd.io/v1", "Application": "argoproj.io/v1alpha1",
		"BundleDeployment": "fleet.cattle.io/v1alpha1",
	} {
		t.Run(kind, func(t *testing.T) {
			play(t, 1, func(q *sequence) {
				q.stopKeeper()
				if group, version, _ := strings.Cut(apiVersion, "/"); group != "keeper.dev" {
					q.Create(fmt.Sprintf(definition, group, kind, strings.ToLower(kind), version))
				}
				q.In("other").Create(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: bad}, spec: [1]}", apiVersion, kind))
				q.run(q.installing())
				q.togglePolicy(q.claim)
				q.calm = true
				q.startKeeper()
				for range 20 {
					q.work(1000)
					q.sleep(time.Second)
				}
				if policy, ready := q.policy(); !ready || policy.Status.Objects != 1 {
					q.Errorf("the policy does not hold: %+v", policy.Status)
				}
				if r, ready := q.retention(); !ready {
					q.Errorf("the Retention is not Ready: %+v", r.Status)
				}
				q.Check(q.keeper.sees(nil))
				q.checkReadyIsTrue()
			})
		})
	}
}
