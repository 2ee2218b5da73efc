package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/runtime/conditions"

	"keeper.dev/keeper/test/internal/gitopsrig"
	"keeper.dev/keeper/test/internal/world"
)

// measureReview previews a commit that drops one claim from a repository of 50 Kustomizations, each with five objects.
func measureReview(t *testing.T, r *report) {
	const apps, runs = 50, 3
	flux, err := exec.LookPath("flux")
	if err != nil {
		t.Skip("the baseline needs flux on PATH")
	}
	s := world.Fresh(t).Story(t)
	rig, err := gitopsrig.Start(t.Context(), s.World)
	s.Check(err)
	kustomization := func(name string) string {
		return fmt.Sprintf(`---
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s, namespace: %s},
  spec: {interval: 1h, prune: true, path: ./%[1]s, targetNamespace: %[2]s, sourceRef: {kind: GitRepository, name: repo}}}
`, name, s.NS)
	}
	files := gitopsrig.Files{"chart/Chart.yaml": "{apiVersion: v2, name: unused, version: 1.0.0}"}
	for i := 1; i < apps; i++ {
		name := fmt.Sprint("app-", i)
		files["root/"+name+".yaml"] = kustomization(name)
		files[name+"/app.yaml"] = strings.ReplaceAll(appManifests, "NAME", name)
		files[name+"/claim.yaml"] = strings.ReplaceAll(claimManifest, "NAME", name)
	}
	checkout := rig.Checkout(s, files)
	s.Apply(kustomization("root"))
	s.Eventually(func() error {
		var all kustomizev1.KustomizationList
		s.Check(s.Client.List(s.Context(), &all))
		waiting := apps
		for _, ks := range all.Items {
			if conditions.IsReady(&ks) {
				waiting--
			}
		}
		if waiting > 0 {
			return fmt.Errorf("%d Kustomizations are not ready", waiting)
		}
		return nil
	})
	s.Check(os.Remove(filepath.Join(checkout.Dir(), "app-7", "claim.yaml")))

	var ours, theirs []time.Duration
	for range runs {
		ours = append(ours, timed(func() {
			s.Contains(s.Keeper("preview", "kustomization/root", "--path", checkout.Dir()).OK(), "app-7-data")
		}))
		theirs = append(theirs, timed(func() {
			diff := s.Exec(nil, flux, "diff", "kustomization", "root", "-n", s.NS, "--recursive", "--progress-bar=false",
				"--path", filepath.Join(checkout.Dir(), "root"), "--local-sources", "GitRepository/"+s.NS+"/repo="+checkout.Dir())
			s.Contains(diff.Stdout+diff.Stderr, "app-7-data deleted")
		}))
	}
	r.add(figure{fmt.Sprintf("Preview of a commit, %d Kustomizations", apps), "flux diff kustomization --recursive", "ms", medianMillis(ours), medianMillis(theirs), 1})
}

const claimManifest = `apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: NAME-data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`

const appManifests = `apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME}
spec:
  replicas: 0
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}}
    spec: {containers: [{name: app, image: app.invalid/app, envFrom: [{configMapRef: {name: NAME}}]}]}
---
apiVersion: v1
kind: Service
metadata: {name: NAME}
spec: {clusterIP: None, selector: {app: NAME}, ports: [{port: 80}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: NAME}
data: {MODE: production}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: NAME}
`
