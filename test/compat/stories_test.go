package compat

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/helmoprig"
	"keeper.dev/keeper/test/internal/world"
)

// A story makes a release store something, in the namespace of the story's name. The names of its
// cluster-scoped objects contain that name. A new stored format needs a story here.
type story struct {
	name string
	// deploy runs while the guard is installed and no controller runs, and keep once one does.
	deploy, keep func(*world.Story)
	// stores lists phrases that the story's records or objects must have in the end.
	stores []string
}

const (
	// century keeps a fixture's countdowns running, however old it gets.
	century       = "876000h"
	operatorGroup = "operator.example.com"

	chartKept = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: chart-kept\n  annotations:\n    helm.sh/resource-policy: keep"
	chartList = `apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Secret, metadata: {name: listed-auth}, stringData: {password: in-a-list}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: listed-plain}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: listed-released, annotations: {helm.sh/resource-policy: keep}}}`
	plainList = "apiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: ConfigMap, metadata: {name: listed-alone}}]"
	workload  = `apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 0
  volumeClaimTemplates: [{metadata: {name: logs}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, image: db.invalid/db, envFrom: [{secretRef: {name: db-auth}}]}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: db-data}}]`
	volume = `{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s}, spec: {claimRef: {namespace: %[1]s, name: db-data},
accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: volumes.invalid, volumeHandle: %[1]s}}}`
)

var stories = []story{{
	name:   "marks",
	stores: []string{"keeper.dev/seal: early", "# keeper.dev/released: ", "keeper-mark", "kept-for: dependents", "kept-in: "},
	deploy: func(s *world.Story) {
		values := world.Values{Claim: world.ClaimValues{Volume: s.NS}, Extra: []string{chartKept, workload}}
		s.Apply(fmt.Sprintf(volume, s.NS))
		s.Helm(4).Deploy("db", values).OK()
		s.On(s.Claim("db-data"), "wait", "--for=jsonpath={.status.phase}=Bound", "--timeout=2m").OK()
		s.Apply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: logs-db-0, labels: {app: db}},
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
		s.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: loose, labels: {kapp.k14s.io/app: '1'}}}")
	},
	keep: func(s *world.Story) {
		s.Mark(s.Claim("db-data"), s.Claim("logs-db-0"))
		s.Keeper("keep", "cm/loose", "--reason=Of no release").OK()
		s.Keeper("unkeep", "cm/chart-kept").OK()
		s.Sealed("db", s.Claim("db-data"), s.Ref("Secret", "db-auth"))
	},
}, {
	name:   "list",
	stores: []string{"# keeper.dev/original: ", "# keeper.dev/original-in-secret\n", "# keeper.dev/part\n", "# keeper.dev/part released\n"},
	deploy: func(s *world.Story) { s.Helm(3).Deploy("db", world.Values{Extra: []string{chartList, plainList}}).OK() },
	keep: func(s *world.Story) {
		s.On(s.Ref("ConfigMap", "listed-released"), "annotate", object.KeepKey+"=false").OK()
		s.Keeper("keep", "secret/listed-auth", "cm/listed-alone").OK()
	},
}, {
	name:   "whole",
	stores: []string{"keeper.dev/pre-delete", "keeper.dev/post-delete"},
	deploy: func(s *world.Story) {
		h := s.Helm(3)
		h.Driver = "configmap"
		h.Deploy("db", world.Values{Extra: []string{world.HookMap("before", "pre-delete"), world.HookMap("after", "post-delete")}}).OK()
	},
	keep: func(s *world.Story) { s.Keeper("keep", "release/db", "--reason=All of it").OK() },
}, {
	name:   "policies",
	stores: []string{"lapsingSince: ", "removedAt: ", "retainFor: ", "kind: ClusterKeepPolicy"},
	deploy: func(s *world.Story) {
		s.Helm(4).Deploy("db", world.Values{}).OK()
		s.Helm(4).Deploy("removed", world.Values{}).OK()
	},
	keep: func(s *world.Story) {
		s.Apply(`{apiVersion: keeper.dev/v1alpha1, kind: KeepPolicy, metadata: {name: pruned}, spec: {releases: [db], keep: [{kind: cm}]}}
---
{apiVersion: keeper.dev/v1alpha1, kind: KeepPolicy, metadata: {name: passwords}, spec: {releases: ["d?"], reason: Passwords,
 keep: [{kind: Secret, name: "*-auth", selector: {matchLabels: {app.kubernetes.io/managed-by: Helm}}}], except: [{name: "*-cache"}]}}
---
{apiVersion: keeper.dev/v1alpha1, kind: ClusterKeepPolicy, metadata: {name: policies}, spec: {keep: [{kind: pvc}], retainFor: ` + century + `,
 namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: policies}}}}`)
		s.Sealed("db", s.Claim("db-data"), s.Ref("Secret", "db-auth"), s.Ref("ConfigMap", "db-config"))
		s.Sealed("removed", s.Claim("removed-data"))
		s.Kubectl("delete", "keeppolicy/pruned").OK()
		s.Helm(4).Do("uninstall", "removed").OK()
		s.Holds("removed", v1alpha1.StateOrphaned, s.Claim("removed-data"))
	},
}, {
	name:   "adopted",
	stores: []string{"keeper-adopt", "kept-for: keeper adopt"},
	deploy: func(s *world.Story) { s.Helm(4).Deploy("db", world.Values{}).OK() },
	keep: func(s *world.Story) {
		s.Keeper("keep", "release/db", "--kind=secret").OK()
		s.Apply("{apiVersion: keeper.dev/v1alpha1, kind: KeepPolicy, metadata: {name: claims}, spec: {keep: [{kind: pvc}]}}")
		s.Sealed("db", s.Claim("db-data"))
		s.Helm(4).Do("uninstall", "db").OK()
		s.Holds("db", v1alpha1.StateOrphaned, s.Claim("db-data"))
		s.Keeper("adopt", "pvc/db-data", "--to=release/orders").OK()
	},
}, {
	// The first revision is sealed late, so that both are still as Helm wrote them when the controller starts.
	name:   "passwords",
	stores: []string{"# keeper.dev/leftover\n", "pre-rollback", object.UnfrozenPrefix + "db: passwords/db-v2"},
	deploy: func(s *world.Story) {
		on := func(secret string) world.Values {
			return world.Values{Extra: []string{strings.Replace(workload, "db-auth", secret, 1),
				"apiVersion: v1\nkind: Secret\nmetadata: {name: " + secret + "}\nstringData: {password: x{{ randAlphaNum 24 }} }"}}
		}
		s.Helm(3).Deploy("db", on("db-v1"), "--labels", object.SealingKey+"=late").OK()
		s.Keeper("keep", "pvc/db-data").OK()
		s.Helm(3).Deploy("db", on("db-v2"), "--labels", object.SealingKey+"=early").OK()
	},
	keep: func(s *world.Story) { s.Sealed("db", s.Claim("db-data"), s.Ref("Secret", "db-v2")) },
}, {
	// The post-delete hook makes Keeper leave the rest of the uninstall, and so the record, to Helm.
	name:   "denied",
	stores: []string{"keeper.dev/seal: denied", "keeper.dev/seal: unserved"},
	deploy: func(s *world.Story) {
		h, crd := s.Helm(4), world.CRDRef(s.Group(), "Database")
		values := world.Values{Extra: []string{world.CRD(s.Group(), "Database"), world.HookMap("farewell", "post-delete")}}
		h.Deploy("db", values).OK()
		s.On(crd, "wait", "--for=condition=Established").OK()
		values.Extra = append(values.Extra, "apiVersion: "+s.Group()+"/v1\nkind: Database\nmetadata: {name: main}")
		h.Deploy("db", values).OK()
		s.Mark(s.Claim("db-data"))
		h.Do("uninstall", "db").Fails()
		s.Gone(crd)
	},
	keep: func(s *world.Story) { s.NotReady("db", "UninstallUnfinished") },
}, {
	// The operator dies after its first attempt, so its resource stays, with the sealed copy of the manifest.
	name:   "operator",
	stores: []string{"keeper.dev/retry: ", "reason: Parent", "keeper.dev/seal: denied"},
	deploy: func(s *world.Story) {
		operator, err := helmoprig.Install(s.Context(), s.World, operatorGroup)
		s.Check(err)
		defer operator.Kill()
		s.Apply(`{apiVersion: ` + operatorGroup + `/v1, kind: App, spec: {}, metadata: {name: db, annotations: {
keeper.dev/keep-children: pvc, helm.sdk.operatorframework.io/uninstall-wait: "true"}}}`)
		s.On(operatorApp(s), "wait", "--for=condition=Deployed", "--timeout=2m").OK()
		s.Mark(s.Claim("db-data"))
		s.On(operatorApp(s), "delete", "--wait=false").OK()
		s.On(operatorApp(s), "wait", "--for=condition=ReleaseFailed", "--timeout=2m").OK()
	},
	keep: func(s *world.Story) {
		s.Eventually(func() error {
			if !strings.Contains(operatorsCopy(s), "keeper.dev/seal") {
				return errors.New("the operator's copy is not sealed")
			}
			return nil
		})
	},
}}

func operatorApp(s *world.Story) object.Ref { return s.Ref("App."+operatorGroup, "db") }

func operatorsCopy(s *world.Story) string {
	s.Helper()
	text, _, err := unstructured.NestedString(s.Get(operatorApp(s)).Object, "status", "deployedRelease", "manifest")
	s.Check(err)
	return text
}
