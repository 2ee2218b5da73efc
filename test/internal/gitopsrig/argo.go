package gitopsrig

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

const (
	argoNamespace = "argocd"
	refreshKey    = "argocd.argoproj.io/refresh"
	argoFinalizer = "resources-finalizer.argocd.argoproj.io"
	trackingKey   = "application.resourceTrackingMethod"
)

var (
	applicationKind = schema.GroupVersionKind{Group: "argoproj.io", Version: "v1alpha1", Kind: "Application"}
	argoSettings    = object.NewRef(object.ConfigMapKind, argoNamespace, "argocd-cm")
)

// argo has the story's Applications in Argo CD's namespace, under names that begin with the story's.
type argo struct{ *Git }

func newArgo(g *Git) Tool {
	if !g.rig.realArgo {
		g.imitate(syncer{argo{g}}.round)
	}
	return argo{g}
}

// TrackByLabel switches Argo CD to label tracking until the story ends. Only a test that does not run in parallel with others may call it.
func TrackByLabel(s *world.Story) {
	s.Helper()
	set := func(method string) {
		s.On(argoSettings, "patch", "-p", fmt.Sprintf(`{"data": {%q: %q}}`, trackingKey, method)).OK()
	}
	set("label")
	s.Cleanup(func() { set("annotation") })
}

func (a argo) ref(name string) object.Ref {
	return object.NewRef(applicationKind.GroupKind(), argoNamespace, a.s.NS+"-"+name)
}

// spec has no retries, so that a refusal is final at once.
func (a argo) spec(o Options) map[string]any {
	destination := map[string]any{"server": "https://kubernetes.default.svc", "namespace": a.s.NS}
	if o.Remote {
		destination = map[string]any{"name": "absent", "namespace": a.s.NS}
	}
	return map[string]any{
		"apiVersion": applicationKind.GroupVersion().String(), "kind": applicationKind.Kind,
		"metadata": map[string]any{"finalizers": []any{argoFinalizer}},
		"spec": map[string]any{
			"project": "default", "destination": destination,
			"source":     map[string]any{"repoURL": a.URL(), "path": o.Path, "targetRevision": "main"},
			"syncPolicy": map[string]any{"automated": map[string]any{"prune": true, "selfHeal": true, "allowEmpty": true}, "retry": map[string]any{"limit": 0}},
		},
	}
}

func (a argo) applications() ([]unstructured.Unstructured, error) {
	var all unstructured.UnstructuredList
	all.SetGroupVersionKind(applicationKind)
	err := a.s.Client.List(a.s.Context(), &all, client.InNamespace(argoNamespace))
	var own []unstructured.Unstructured
	for _, u := range all.Items {
		if strings.HasPrefix(u.GetName(), a.s.NS+"-") {
			own = append(own, u)
		}
	}
	return own, err
}

func (a argo) notify() {
	all, err := a.applications()
	a.s.Check(err)
	for _, u := range all {
		a.refresh(&u)
	}
}

func (a argo) refresh(u *unstructured.Unstructured) {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"normal"}}}`, refreshKey)
	a.s.Check(client.IgnoreNotFound(a.s.Client.Patch(a.s.Context(), u, client.RawPatch(types.MergePatchType, patch))))
}

// outcome asks for one more comparison before it answers Synced, so that what has been written since the last counts too.
func (a argo) outcome(parent *unstructured.Unstructured) error {
	if err := a.lastSync(parent); err != nil {
		return err
	}
	a.refresh(parent)
	a.s.Eventually(func() error {
		if parent = a.s.Get(refOf(parent)); parent.GetAnnotations()[refreshKey] != "" {
			return errors.New("the Application has not been refreshed")
		}
		return nil
	})
	return a.lastSync(parent)
}

func (a argo) lastSync(parent *unstructured.Unstructured) error {
	status := object.Mapping(parent.Object).Child("status")
	sync, operation := status.Child("sync"), status.Child("operationState")
	pending := fmt.Errorf("%w: %v", errPending, status)
	switch phase := operation.Text("phase"); {
	case parent.Object["operation"] != nil || phase == "Running" || sync.Text("revision") != a.head():
		return pending
	case sync.Text("status") == "Synced":
		return nil
	case phase != "Succeeded" && operation.Child("syncResult").Text("revision") == a.head():
		return errors.New(operation.Text("message"))
	}
	return pending
}
