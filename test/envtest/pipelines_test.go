package envtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// These stories follow docs/ci.md.

// step runs a block of that page.
func step(h world.Helm, heading string, block int, variables ...string) world.Ran {
	h.Helper()
	return h.Shell("NAMESPACE=" + h.NS + "\n" + strings.Join(variables, "\n") + "\n" + h.Blocks("ci.md", heading)[block])
}

func TestThePageOnPipelines(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	chart := "CHART=" + world.Chart("app")
	h.Apply(h.Blocks("ci.md", "Set the cluster up once")[0], "--dry-run=server")

	h.Contains(step(h, "Deploy", 0, chart).OK(), "nothing to keep")
	disk := h.NewDisk("uploads", "")
	step(h, "Deploy", 0, chart).OK()

	h.Contains(step(h, "Spare an environment for a while", 0).OK(), "This keep ends at")
	spared := h.Note(h.Claim("db-data"), h.Ref("ConfigMap", "db-config"))
	h.Contains(step(h, "Deploy", 0, chart).OK(), "db-data is kept")
	h.Contains(h.Keeper("list").OK(), "The keep ends in ")
	step(h, "Tear down", 0).Fails("is kept")
	step(h, "Tear down", 1, "NAMESPACE=").Fails("--namespace is empty")
	spared.Remain()
	disk.Intact()

	step(h, "Tear down", 1).OK()
	disk.Wiped()
	step(h, "Tear down", 1).OK()
	step(h, "Tear down", 0).OK()
}

// It stops the shared controller, so it runs beside no other test.
func TestWaitDoesNotPassOnAnEarlierRevision(t *testing.T) {
	h := worlds.Kept.Story(t).Helm(3)
	h.Deploy("db", world.Annotated(object.KeepKey, "true")).OK()
	h.Deploy("web", world.NoClaim()).OK()
	h.Contains(h.Keeper("wait", "release/db", "pvc/db-data").OK(), "an uninstall of release "+h.NS+"/db skips it")
	finds := func(phrase string, args ...string) {
		h.Helper()
		ran := h.Keeper(append([]string{"wait", "--timeout=5s"}, args...)...)
		if ran.Fails(phrase); ran.Code != 2 {
			t.Errorf("keeper wait %v exits %d, want 2", args, ran.Code)
		}
	}
	finds("is not kept", "configmap/db-config")

	h.StopKeeper()
	h.Keeper("wait", "release/db", "release/web").OK()
	h.Deploy("db", world.Annotated(object.KeepKey, "true")).OK()
	h.Kubectl("wait", "retention/db", "--for=condition=Ready").OK() // which is why that is no check
	finds("has not caught up", "release/db")
	h.Mark(h.Ref("ConfigMap", "web-config"))
	finds("has not caught up", "release/web")

	h.StartKeeper()
	h.Keeper("wait", "release/db", "release/web").OK()
	kept := h.Note(h.Claim("db-data"), h.Ref("ConfigMap", "web-config"))
	h.Do("uninstall", "db", "web").OK()
	kept.Remain()
}

func TestAKeepForATimeEndsByItself(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	for _, release := range []string{"db", "web", "old"} {
		h.Deploy(release, world.Values{}).OK()
	}
	pinned, lasting := h.Claim("db-data"), h.Claim("old-data")
	h.Keeper("keep", world.Arg(pinned), "--for", "0s").Fails("above zero")
	h.Keeper("keep", world.Arg(lasting), "--for", "1H").OK()
	h.On(lasting, "delete").Fails("kept by keeper.dev/keep=until 2")
	h.Keeper("keep", world.Arg(lasting)).OK()
	h.Contains(h.Keeper("keep", world.Arg(lasting), "--for", "1s").Stderr, "no time limit for "+lasting.String())

	// Each keep holds for an hour, and then its time is brought forward.
	h.Keeper("keep", world.Arg(pinned), "release/web", "--for", "1h", "--reason", "a demo").OK()
	if status := world.StatusOf(h.Holds("db", v1alpha1.StateSealed, pinned), pinned); status.Until == nil {
		t.Errorf("the Retention shows no end: %+v", status)
	}
	h.On(h.Claim("web-data"), "delete").Fails("is kept")
	soon := time.Now().Add(3 * time.Second).UTC().Format(time.RFC3339)
	h.On(pinned, "annotate", "--overwrite", object.KeepKey+"=until "+soon).OK()
	h.Kubectl("patch", "retention/web", "--type=merge", "-p", fmt.Sprintf(`{"spec":{"keepUntil":%q}}`, soon)).OK()
	for _, release := range []string{"db", "web"} {
		h.Contains(h.Event(h.Ref("Retention.keeper.dev", release), "KeepExpired"), soon)
		h.NoRetention(release)
		h.Untouched(h.Claim(release+"-data"), h.Ref("Secret", release+"-auth"))
	}
	kept := h.Note(lasting)
	h.Do("uninstall", "db", "web", "old").OK()
	h.Gone(pinned, h.Claim("web-data"))
	kept.Remain()
}

const (
	shopClaim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: db-data, labels: {app: shop}}\n" +
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}\n---\n"
	shopSecret = "apiVersion: v1\nkind: Secret\nmetadata: {name: stale, labels: {app: shop}}\n---\n"
	shopConfig = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: config, labels: {app: shop}}\n"
)

func TestTheRecipesForKubectlsPrune(t *testing.T) {
	for name, c := range map[string]struct {
		flags string
		// recipe is the block of the page. After the second, the prune is run as before.
		recipe int
	}{
		"Selector": {"-l app=shop", 0}, "Forgetting": {"-l app=shop", 1}, "ApplySet": {"--applyset=shop", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := worlds.Kept.Story(t).Helm(4)
			prune := func(manifests string) world.Ran {
				return h.Shell(fmt.Sprintf("KUBECTL_APPLYSET=true kubectl apply -n %s -f %s --prune %s", h.NS, h.File(manifests), c.flags))
			}
			// A prune by selector reaches volumes and Namespaces too, but no other story gives those this label.
			prune(shopClaim + shopSecret + shopConfig).OK()
			h.Keeper("keep", "pvc/db-data").OK()
			kept := h.Note(h.Claim("db-data"))
			prune(shopConfig).Fails("is kept")
			if step(h, "kubectl apply --prune", c.recipe, "MANIFESTS="+h.File(shopConfig)).OK(); c.recipe == 1 {
				prune(shopConfig).OK()
			}
			h.Gone(h.Ref("Secret", "stale"))
			kept.Remain()
		})
	}
}

func TestTiltsMarkerIsAMark(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		s.Apply(shopClaim)
		s.On(s.Claim("db-data"), "annotate", "tilt.dev/down-policy=keep").OK()
		noted := s.Note(s.Claim("db-data"))
		s.On(s.Claim("db-data"), "delete")
		noted.Survive()
	})
}

func TestTheRecipeForTilt(t *testing.T) {
	tilt := upstream(t, "tilt")
	t.Parallel()
	s := worlds.Kept.Story(t)
	dir := t.TempDir()
	s.Check(os.WriteFile(filepath.Join(dir, "app.yaml"), []byte(shopClaim+shopConfig), 0o600))
	down := func(tiltfile string) world.Ran {
		path := filepath.Join(dir, "Tiltfile")
		s.Check(os.WriteFile(path, []byte("allow_k8s_contexts(k8s_context())\n"+tiltfile), 0o600))
		s.Apply(shopClaim + shopConfig)
		// Tilt is to reach nothing but the story's API server.
		return s.Exec([]string{"TILT_DISABLE_ANALYTICS=1", "DOCKER_HOST=unix://" + filepath.Join(dir, "none.sock")}, tilt, "down", "-f", path, "--namespace", s.NS)
	}
	s.Apply(shopClaim)
	s.Keeper("keep", "pvc/db-data").OK()
	kept := s.Note(s.Claim("db-data"))
	s.On(s.Claim("db-data"), "annotate", "tilt.dev/down-policy=keep").OK() // on the live object, that is no help
	down("k8s_yaml('app.yaml')").Fails("is kept")
	down(s.Blocks("ci.md", "Tilt")[0]).OK()
	s.Gone(s.Ref("ConfigMap", "config"))
	kept.Remain()
}
