package fluxrig

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// Flux is the rig as one story sees it. Names are of HelmReleases in the story's namespace.
type Flux struct {
	rig *Rig
	s   *world.Story
}

// In returns the rig for a story. If that fails, the controller's lines about it are logged.
func (r *Rig) In(s *world.Story) *Flux {
	s.Cleanup(func() {
		if !s.Failed() {
			return
		}
		for line := range strings.Lines(r.Controller.Log()) {
			if strings.Contains(line, `"`+s.NS+`"`) {
				s.Log(strings.TrimSpace(line))
			}
		}
	})
	return &Flux{r, s}
}

// Ref names a HelmRelease.
func (f *Flux) Ref(name string) object.Ref {
	return f.s.Ref(helmv2.HelmReleaseKind+"."+helmv2.GroupVersion.Group, name)
}

// Draft returns a HelmRelease of the HelmChart of the same name, after publishing the
// app chart there if nothing is. The change may be nil. It finds Install, Upgrade,
// Rollback and Uninstall set, with waiting off because no claim would ever bind,
// and without the validation that would take most of the suite's time.
func (f *Flux) Draft(name string, values world.Values, change func(*helmv2.HelmReleaseSpec)) *helmv2.HelmRelease {
	f.s.Helper()
	if f.published("", name) == "" {
		f.Publish(name, world.Chart("app"), "", "")
	}
	raw, err := json.Marshal(values)
	f.s.Check(err)
	hr := f.stub(name)
	hr.Spec = helmv2.HelmReleaseSpec{
		// Longer than any test, so that every pass has a cause.
		Interval:  metav1.Duration{Duration: time.Hour},
		ChartRef:  &helmv2.CrossNamespaceSourceReference{Kind: helmChartKind, Name: name},
		Values:    &apiextensionsv1.JSON{Raw: raw},
		Install:   &helmv2.Install{DisableWait: true, DisableOpenAPIValidation: true},
		Upgrade:   &helmv2.Upgrade{DisableWait: true, DisableOpenAPIValidation: true},
		Rollback:  &helmv2.Rollback{DisableWait: true},
		Uninstall: &helmv2.Uninstall{DisableWait: true},
	}
	if change != nil {
		change(&hr.Spec)
	}
	return hr
}

// Apply creates the Draft, or puts its spec in place of the whole of an earlier one. It does not wait.
func (f *Flux) Apply(name string, values world.Values, change func(*helmv2.HelmReleaseSpec)) {
	f.s.Helper()
	hr := f.Draft(name, values, change)
	// A JSON patch cannot conflict with the controller's writes.
	patch, err := json.Marshal([]map[string]any{{"op": "replace", "path": "/spec", "value": hr.Spec}})
	f.s.Check(err)
	if err = f.s.Client.Patch(f.s.Context(), f.stub(name), client.RawPatch(types.JSONPatchType, patch)); apierrors.IsNotFound(err) {
		err = f.s.Client.Create(f.s.Context(), hr)
	}
	f.s.Check(err)
}

// Delete deletes the HelmRelease, and does not wait for it to go.
func (f *Flux) Delete(name string, options ...client.DeleteOption) {
	f.s.Helper()
	f.s.Check(f.s.Client.Delete(f.s.Context(), f.stub(name), options...))
}

// Get returns a HelmRelease that must exist.
func (f *Flux) Get(name string) *helmv2.HelmRelease {
	f.s.Helper()
	hr := f.stub(name)
	f.s.Check(f.s.Client.Get(f.s.Context(), client.ObjectKeyFromObject(hr), hr))
	return hr
}

// Reconcile asks for a pass and waits for it to end, well or badly. A deleted HelmRelease may be gone by then.
func (f *Flux) Reconcile(name string) {
	f.s.Helper()
	token := rand.Text()
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, meta.ReconcileRequestAnnotation, token)
	f.s.Check(client.IgnoreNotFound(f.s.Client.Patch(f.s.Context(), f.stub(name), client.RawPatch(types.MergePatchType, patch))))
	f.s.Eventually(func() error {
		hr := f.stub(name)
		if err := f.s.Client.Get(f.s.Context(), client.ObjectKeyFromObject(hr), hr); err != nil {
			return client.IgnoreNotFound(err)
		}
		// Keeper may have asked since, and a pass for its request serves as well.
		if hr.Status.LastHandledReconcileAt != hr.Annotations[meta.ReconcileRequestAnnotation] {
			return fmt.Errorf("HelmRelease %s has not handled the request", name)
		}
		return nil
	})
}

// KubeConfig stores the admin's credentials for another test cluster, and returns the value for spec.kubeConfig.
func (f *Flux) KubeConfig(remote *world.World) *meta.KubeConfigReference {
	f.s.Helper()
	content, err := os.ReadFile(remote.Kubeconfig)
	f.s.Check(err)
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.s.NS, GenerateName: "kubeconfig-"},
		Data:       map[string][]byte{"value": content},
	}
	f.s.Check(f.s.Client.Create(f.s.Context(), secret))
	return &meta.KubeConfigReference{SecretRef: &meta.SecretKeyReference{Name: secret.Name}}
}

func (f *Flux) stub(name string) *helmv2.HelmRelease {
	return &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: f.s.NS, Name: name}}
}
