package object_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/core/object"
)

func TestPods(t *testing.T) {
	const mount = "{volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}"
	mountsData := &object.Pods{Claims: []string{"data"}}
	for name, tc := range map[string]struct {
		reason, workload string
		want             *object.Pods
	}{
		"EveryReference": {
			reason: "Secrets count from env, envFrom, volumes and projected volumes, once each, but not for pulling images.",
			workload: `
kind: Deployment
metadata: {name: db, namespace: shop}
spec:
  template:
    spec:
      imagePullSecrets: [{name: registry}]
      initContainers:
        - env: [{name: A, valueFrom: {secretKeyRef: {name: init, key: a}}}]
      containers:
        - env:
            - {name: A, value: plain}
            - {name: B, valueFrom: {configMapKeyRef: {name: settings, key: b}}}
            - {name: C, valueFrom: {secretKeyRef: {name: env, key: c}}}
            - {name: D, valueFrom: {secretKeyRef: {name: env, key: d}}}
        - envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: env-from}}]
      volumes:
        - {name: b, persistentVolumeClaim: {claimName: logs}}
        - {name: a, persistentVolumeClaim: {claimName: data}}
        - {name: c, secret: {secretName: volume}}
        - {name: d, projected: {sources: [{configMap: {name: settings}}, {secret: {name: projected}}]}}`,
			want: &object.Pods{Namespace: "shop", Claims: []string{"data", "logs"}, Secrets: []string{"env", "env-from", "init", "projected", "volume"}},
		},
		"ClaimTemplates": {
			reason:   "A StatefulSet's claims are named after the template and the set.",
			workload: "{kind: StatefulSet, metadata: {name: db}, spec: {volumeClaimTemplates: [{metadata: {name: data}}, {metadata: {name: wal}}]}}",
			want:     &object.Pods{Templates: []string{"data-db", "wal-db"}},
		},
		"Pod": {
			reason:   "A Pod is its own template.",
			workload: "{kind: Pod, spec: " + mount + "}",
			want:     mountsData,
		},
		"CronJob": {
			reason:   "A CronJob's pod template is inside its Job's.",
			workload: "{kind: CronJob, spec: {jobTemplate: {spec: {template: {spec: " + mount + "}}}}}",
			want:     mountsData,
		},
		"CustomWorkload": {
			reason:   "Any kind with a pod template in the usual place counts.",
			workload: "{kind: Rollout, spec: {template: {spec: " + mount + "}}}",
			want:     mountsData,
		},
		"NoClaim": {
			reason:   "Pods that mount no claim tie no Secret to one.",
			workload: "{kind: Pod, spec: {volumes: [{name: a, secret: {secretName: key}}]}}",
		},
		"EphemeralClaim": {
			reason:   "An ephemeral claim goes with its pod.",
			workload: "{kind: Pod, spec: {volumes: [{name: a, ephemeral: {volumeClaimTemplate: {spec: {}}}}]}}",
		},
		"NoWorkload": {
			reason:   "Volumes outside a pod template mean something else.",
			workload: "{kind: Backup, spec: " + mount + "}",
		},
		"OtherShapes": {
			reason:   "Templates leave nulls behind, and custom kinds use the same words for other things.",
			workload: "{kind: Pod, spec: {volumeClaimTemplates: 3, containers: {a: b}, initContainers: [null, {env: text}], volumes: [7, {secret: []}, {persistentVolumeClaim: {claimName: data}}]}}",
			want:     mountsData,
		},
	} {
		t.Run(name, func(t *testing.T) {
			var workload map[string]any
			if err := yaml.Unmarshal([]byte(tc.workload), &workload); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(tc.want, object.ReadPods(workload), cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("%s (-want +got):\n%s", tc.reason, diff)
			}
		})
	}
}
