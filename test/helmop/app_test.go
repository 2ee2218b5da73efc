package helmop

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/helmoprig"
	"keeper.dev/keeper/test/internal/world"
)

const waitKey = "helm.sdk.operatorframework.io/uninstall-wait"

// An app is one resource of an operator, and so one release.
type app struct {
	*world.Story
	operator                     *helmoprig.Operator
	name                         string
	ref, claim, config, password object.Ref
	values                       world.Values
	annotations                  map[string]string
}

// newApp describes an app of the world's shared operator. It creates nothing.
func newApp(s *world.Story, name string) *app { return appOf(operators[s.World], s, name) }

func appOf(o *helmoprig.Operator, s *world.Story, name string) *app {
	a := &app{
		Story: s, operator: o, name: name, ref: object.NewRef(o.Kind.GroupKind(), s.NS, name), annotations: map[string]string{},
		claim: s.Claim(name + "-data"), config: s.Ref("ConfigMap", name+"-config"), password: s.Ref("Secret", name+"-auth"),
	}
	s.Cleanup(func() {
		if s.Failed() {
			log := a.log()
			s.Logf("the operator's last words on %s:\n%s", name, strings.Join(log[max(0, len(log)-5):], ""))
		}
	})
	return a
}

func (a *app) addClaim(claim object.Ref, annotations string) {
	a.values.Extra = append(a.values.Extra, fmt.Sprintf(`apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %s, annotations: %s}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`, claim.Name, annotations))
}

// mountClaim adds a workload that mounts the claim and reads the password.
func (a *app) mountClaim() object.Ref {
	a.values.Extra = append(a.values.Extra, fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: 0
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      containers: [{name: db, image: db.invalid/db, envFrom: [{secretRef: {name: %[2]s}}]}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: %[3]s}}]
`, a.name, a.password.Name, a.claim.Name))
	return a.Ref("Deployment.apps", a.name)
}

// apply creates the resource, or gives it the app's present values.
func (a *app) apply() {
	a.Helper()
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&a.values)
	a.Check(err)
	u := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	u.SetGroupVersionKind(a.operator.Kind)
	u.SetNamespace(a.NS)
	u.SetName(a.name)
	u.SetAnnotations(a.annotations)
	a.Check(a.Client.Apply(a.Context(), client.ApplyConfigurationFromUnstructured(u), client.FieldOwner("gitops")))
}

func (a *app) deploy() {
	a.Helper()
	a.apply()
	a.awaitDeployed()
}

func (a *app) awaitDeployed() {
	a.Helper()
	a.awaitStatus("deployed", func(s appStatus) bool { return s.is("Deployed") && !s.is("ReleaseFailed") })
}

// awaitDenial waits until the guard has failed the operator's uninstall.
func (a *app) awaitDenial() {
	a.Helper()
	a.awaitStatus("failing to uninstall", func(s appStatus) bool {
		return slices.ContainsFunc(s.Conditions, func(c metav1.Condition) bool { return c.Reason == "UninstallError" })
	})
}

type appStatus struct {
	Conditions []metav1.Condition `json:"conditions"`
}

func (s appStatus) is(condition string) bool {
	return slices.ContainsFunc(s.Conditions, func(c metav1.Condition) bool { return c.Type == condition && c.Status == metav1.ConditionTrue })
}

func (a *app) awaitStatus(what string, test func(appStatus) bool) {
	a.Helper()
	a.Eventually(func() error {
		var resource struct {
			Status appStatus `json:"status"`
		}
		a.Check(runtime.DefaultUnstructuredConverter.FromUnstructured(a.Get(a.ref).Object, &resource))
		if !test(resource.Status) {
			return fmt.Errorf("%s is not %s: %+v", a.ref, what, resource.Status)
		}
		return nil
	})
}

// guarded waits until the keeps hold. A live release of an operator is never sealed.
func (a *app) guarded(refs ...object.Ref) {
	a.Helper()
	a.Holds(a.name, v1alpha1.StateGuarded, refs...)
}

// awaitRemoval waits until the resource, its records and these objects are gone.
func (a *app) awaitRemoval(others ...object.Ref) {
	a.Helper()
	a.Gone(append(others, a.ref)...)
	a.NoRecords(a.name)
}

// comeBack creates the resource again, and asserts that it takes the kept objects over.
func (a *app) comeBack(kept world.Noted, refs ...object.Ref) {
	a.Helper()
	if a.Bare {
		return
	}
	a.deploy()
	for _, ref := range refs {
		a.OwnedBy(ref, a.ref)
	}
	a.guarded(refs...)
	kept.Remain()
}

// log returns the operator's lines about the app.
func (a *app) log() []string {
	return slices.DeleteFunc(slices.Collect(strings.Lines(a.operator.Log())), func(line string) bool {
		return !strings.Contains(line, fmt.Sprintf(`"namespace":%q,"name":%q`, a.NS, a.name))
	})
}

func (a *app) logged(message string) int { return strings.Count(strings.Join(a.log(), ""), message) }
