package fleet

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"keeper.dev/keeper/test/internal/world"
)

// contexts has the three clusters under names that mislead, a second context of the downstream one, and a server that refuses.
func contexts(a *app) (flag string) {
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	a.Cleanup(down.Close)
	return a.Contexts("hub", map[string]string{
		"hub": edge.Upstream.Kubeconfig, "edge": local.Downstream.Kubeconfig, "prod-1": edge.Downstream.Kubeconfig, "prod-2": edge.Downstream.Kubeconfig,
		"down": a.File(fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: c, clusters: [{name: c, cluster: {server: %q}}], contexts: [{name: c, context: {cluster: c}}]}`, down.URL)),
	})
}

// exits checks a command's exit code, and that its output has each phrase, whatever the widths of its columns.
func exits(a *app, ran world.Ran, code int, phrases ...string) {
	a.Helper()
	if ran.Code != code {
		a.Fatalf("exit %d, want %d:\n%s%s", ran.Code, code, ran.Stdout, ran.Stderr)
	}
	a.Contains(regexp.MustCompile(` +`).ReplaceAllString(ran.Stdout+ran.Stderr, " "), phrases...)
}

func TestTheWholeFleetFromTheManagementCluster(t *testing.T) {
	t.Parallel()
	at(t, edge, func(a *app) {
		a.noClaim, a.extra["disks"] = true, a.DiskClaim("kept", "")+"\n---\n"+a.DiskClaim("loose", "")
		a.git.Labels = map[string]string{"fleet.cattle.io/repo-name": a.release()}
		a.push()
		kept, loose := a.Fill(a.Claim("kept")), a.Fill(a.Claim("loose"))
		bundle, kubeconfig := a.BundleRef(a.name), contexts(a)
		a.Up.Serve("fleet.cattle.io", "GitRepo")
		a.Up.Apply("---\n{apiVersion: fleet.cattle.io/v1, kind: GitRepo, metadata: {name: "+a.release()+"}}", "-n", bundle.Namespace)
		keeper := func(line string) world.Ran { return a.Keeper(append(strings.Fields(line), kubeconfig)...) }
		repo := "gitrepo/" + a.release() + " -n " + bundle.Namespace

		// A command that writes gives the one to run downstream, and that works.
		keep := "keep release/" + a.release() + " -n " + a.NS + " --kind secret"
		exits(a, keeper("keep "+repo+" --kind secret"), 1, "cluster fleet-edge/edge", "keeper "+keep+" --context CONTEXT\n")
		exits(a, keeper(keep+" --context CONTEXT"), 1, "CONTEXT")
		keeper(keep + " --context prod-1").OK()
		keeper("keep pvc/kept --context prod-1").OK()
		exits(a, keeper("adopt release/old --to bundle/"+bundle.Name+" --to-namespace "+bundle.Namespace), 1,
			"keeper adopt release/old -n "+a.NS+" --to release/"+a.release()+" --to-namespace "+a.NS)
		exits(a, keeper("trash restore bundle/"+bundle.Name+" -n "+bundle.Namespace), 1, "keeper trash restore release/"+a.release()+" -n "+a.NS)

		exits(a, keeper("preview "+repo+" --contexts prod-* --fail-on loss"), 0, "followed into context prod-1",
			"prod-1 PersistentVolumeClaim "+a.NS+"/loose 1Gi trashed", "prod-2 yes the same cluster as prod-1", "keeper --context prod-1 trash restore pvc/loose",
			"would put 1Gi of data in the trash")
		exits(a, keeper("preview "+repo+" --all-contexts --fail-on data"), 2, "down unknown NO ANSWER", "edge yes no sign that the deletion reaches it")
		exits(a, keeper("preview "+repo+" --all-contexts --fail-on loss -o markdown"), 1, "cannot tell whether", "| `down` | unknown |", "no answer from down")
		exits(a, keeper("preview "+repo+" --contexts edge --fail-on loss"), 1, "Not seen", "it has not seen cluster fleet-edge/edge")
		exits(a, keeper("preview release/"+a.release()+" --contexts edge,prod-1"), 0, "does not exist", "In prod-1:")
		exits(a, keeper("preview release/none --contexts edge,prod-1"), 1, "none of the clusters has")

		// What was previewed happens, and shows from the management cluster.
		a.remove()
		kept.Intact()
		loose.Trashed()
		exits(a, keeper("trash list --contexts prod-*,hub"), 0, "prod-1 "+a.NS+" loose", "hub no", "2 clusters: 1 protected, 1 not protected.", "In all: 1 volume (1Gi).")
		exits(a, keeper("list --contexts prod-*"), 0, "prod-1 "+a.NS+" pvc/kept release/"+a.release()+" (gone) Orphaned", "1 cluster: 1 protected.")
		exits(a, keeper("audit --contexts prod-1"), 0, "1 claim (1Gi) kept")
		exits(a, keeper("audit --contexts prod-1,down"), 1, "There may be more.")
		// The command for a cluster that a hub applies to names a kind which that cluster does not serve.
		exits(a, keeper("adopt pvc/kept --to kustomization/apps --to-namespace hub --context prod-1 --dry-run"), 0, "now belongs to kustomization hub/apps")
		var listed struct {
			Summary struct {
				Bytes, Unanswered int
				Complete          bool
			}
		}
		ran := keeper("list --contexts prod-*,down -o json")
		a.Check(json.Unmarshal([]byte(ran.Stdout), &listed))
		if got := listed.Summary; ran.Code != 1 || got.Bytes != 1<<30 || got.Unanswered != 1 || got.Complete {
			a.Fatalf("exit %d:\n%s", ran.Code, ran.Stdout)
		}
	}, raw)
}

func TestKeepingABundleOfTwoClustersFailsForTheOther(t *testing.T) {
	t.Parallel()
	at(t, local, func(a *app) {
		a.push()
		bundle := a.BundleRef(a.name)
		a.Beside("far").Apply(fmt.Sprintf(`---
{apiVersion: fleet.cattle.io/v1alpha1, kind: BundleDeployment, spec: {options: {namespace: shop, helm: {releaseName: db}}}, metadata: {name: %[1]s, labels: {
  fleet.cattle.io/bundle-name: %[1]s, fleet.cattle.io/bundle-namespace: %[2]s, fleet.cattle.io/cluster: far, fleet.cattle.io/cluster-namespace: %[2]s}}}`, bundle.Name, bundle.Namespace))
		exits(a, keeperOn(a, "keep", bundle, "--reason", "it's data"), 1, a.claim().String()+" is kept", `keeper keep release/db -n shop --reason 'it'\''s data'`)
		a.Sealed(a.release(), a.claim(), a.config(), a.secret())
		exits(a, keeperOn(a, "unkeep", bundle), 1, "keeper unkeep release/db -n shop")
		a.Untouched(a.claim(), a.config(), a.secret())
	}, raw)
}
