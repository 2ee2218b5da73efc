package preview_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/fanout"
	"keeper.dev/keeper/internal/preview"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// clusters are sandboxes by the names of their contexts. One that is nil does not answer.
type clusters map[string]*sandbox.Sandbox

// preview previews a deletion in namespace shop. hub is the current context, and was not asked for.
func (cs clusters) preview(t *testing.T, kind, name string) *preview.Across {
	t.Helper()
	connections := map[string]fanout.Connection{}
	for context, s := range cs {
		if s != nil { // all sandboxes have the same UIDs, and must not pass for one cluster
			connections[context] = fanout.Connection{Client: s.Connect(s.ReadOnly, sandbox.Forbid("get namespaces")), Address: cascade.Address{Server: "https://" + context}}
		}
	}
	g := fanout.NewGroup(t.Context(), slices.Sorted(maps.Keys(cs)), fanout.Options{Parallel: 4, Timeout: time.Hour,
		Open: func(_ context.Context, name string) (fanout.Connection, error) {
			if cs[name] == nil {
				return fanout.Connection{}, errors.New("connection refused")
			}
			return connections[name], nil
		}})
	across, err := preview.OfClusters(g, preview.Question{
		Current: "hub", Warn: func(message string) { t.Error(message) },
		Resolve: func(c fanout.Connection) (object.Ref, error) {
			gk, err := c.Client.Kinds().ResolveKind(kind)
			if err != nil {
				return object.Ref{}, err
			}
			return object.NewRef(gk, "shop", name), nil
		},
		Preview: func(ctx context.Context, c fanout.Connection, target object.Ref) (preview.Preview, error) {
			return preview.OfObject(ctx, c.Client, target, nil)
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return across
}

// summed gives what each cluster loses, the clusters that were not seen, and the answer of --fail-on loss.
func summed(a *preview.Across) string {
	var parts []string
	for _, answer := range a.Clusters.WithResults() {
		if size := answer.Result.Summary.DataSize; size != "" {
			parts = append(parts, answer.Context+" loses "+size)
		}
	}
	for _, u := range a.Unseen {
		parts = append(parts, "unseen "+u.Cluster)
	}
	found, err := a.Finds(preview.CheckLoss)
	return strings.Join(append(parts, fmt.Sprintf("found=%t undecided=%t", found, err != nil)), ", ")
}

// remoteTool makes a hub whose parent "apps" has applied pvc/data and configmap/config, and signs objects as its tool does.
type remoteTool struct {
	kind, cluster string
	parent        func(s *sandbox.Sandbox, remote bool)
	sign          func(s *sandbox.Sandbox, kind, name string)
}

func fluxParent(s *sandbox.Sandbox, name, spec string, inventory ...string) {
	s.Create(kustomization(name, "prune: true, "+spec))
	var entries []any
	for _, id := range inventory {
		entries = append(entries, map[string]any{"id": id, "v": "v1"})
	}
	s.Patch("kustomization/"+name, "status", map[string]any{"status": map[string]any{"inventory": map[string]any{"entries": entries}}})
}

func fluxSign(s *sandbox.Sandbox, object, parent string) {
	s.Label(object, "kustomize.toolkit.fluxcd.io/name="+parent, "kustomize.toolkit.fluxcd.io/namespace=shop")
}

const farAway = "kubeConfig: {secretRef: {name: far}},"

// register makes the Secret by which Flux and Argo CD find the cluster of a context.
func register(s *sandbox.Sandbox, context string) {
	kubeconfig := "{current-context: a, contexts: [{name: a, context: {cluster: b}}], clusters: [{name: b, cluster: {server: 'https://" + context + ":443/'}}]}"
	s.Create(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: far, labels: {argocd.argoproj.io/secret-type: cluster}},
  stringData: {name: far, server: 'https://%s', value: %q}}`, context, kubeconfig))
}

var remoteTools = []remoteTool{
	{"kustomization", "the cluster of Secret shop/far", func(s *sandbox.Sandbox, remote bool) {
		withFlux(s)
		fluxParent(s, "apps", map[bool]string{true: farAway}[remote], "shop_data__PersistentVolumeClaim", "shop_config__ConfigMap")
	}, func(s *sandbox.Sandbox, kind, name string) { fluxSign(s, kind+"/"+name, "apps") }},
	{"application", "cluster far", func(s *sandbox.Sandbox, remote bool) {
		s.Create(sandbox.CRD("argoproj.io", "Application", "applications"))
		s.Create(fmt.Sprintf(`{apiVersion: argoproj.io/v1, kind: Application, metadata: {name: apps, finalizers: [resources-finalizer.argocd.argoproj.io]},
  spec: {destination: {name: %s}}}`, map[bool]string{true: "far", false: "in-cluster"}[remote]))
		resource := func(kind, name string) any {
			return map[string]any{"kind": kind, "namespace": "shop", "name": name, "status": "Synced"}
		}
		s.Patch("application/apps", "status", map[string]any{"status": map[string]any{"resources": []any{resource("PersistentVolumeClaim", "data"), resource("ConfigMap", "config")}}})
	}, func(s *sandbox.Sandbox, kind, name string) {
		s.Annotate(kind+"/"+name, fmt.Sprintf("argocd.argoproj.io/tracking-id=apps:/%s:shop/%s", kind, name))
	}},
}

func TestADeletionIsFollowedByEvidence(t *testing.T) {
	const found, undecided = "found=true undecided=false", "found=false undecided=true"
	for _, tool := range remoteTools {
		makers := map[string]func(*sandbox.Sandbox){"far": func(s *sandbox.Sandbox) { withClaims(s, "data"); s.Create(sandbox.Config()) }}
		makers["left"] = func(s *sandbox.Sandbox) { withClaims(s, "data"); tool.sign(s, "PersistentVolumeClaim", "data") }
		makers["right"] = func(s *sandbox.Sandbox) {
			makers["left"](s)
			s.Create(sandbox.Config())
			tool.sign(s, "ConfigMap", "config")
		}
		makers["former"] = makers["right"]
		makers["own"] = func(s *sandbox.Sandbox) { makers["right"](s); tool.parent(s, false) }
		unseen := "unseen " + tool.cluster + ", "
		for name, c := range map[string]struct{ contexts, want string }{
			"TheRightOne":                {"right far", "right loses 1Gi, " + found},
			"NotByItsName":               {"far", unseen + undecided},
			"NotWhatItHasLeftBehind":     {"left right", "right loses 1Gi, " + found},
			"WhatItMayHaveLeftIsNoProof": {"left", "left loses 1Gi, " + unseen + found},
			"NorIsAllThatItHasLeft":      {"former", "former loses 1Gi, " + unseen + found},
			"ItsAddressDecides":          {"former right", "right loses 1Gi, " + found},
			"ANamesakeIsItsOwnTarget":    {"own", "own loses 1Gi, " + unseen + found},
			"AFindingOutranksASilence":   {"right down", "right loses 1Gi, " + found},
			"ASilenceIsNoAllClear":       {"down", unseen + undecided},
		} {
			t.Run(tool.kind+"/"+name, func(t *testing.T) {
				cs := clusters{"hub": sandbox.New(t)}
				tool.parent(cs["hub"], true)
				register(cs["hub"], "right")
				for context := range strings.FieldsSeq(c.contexts) {
					if cs[context] = nil; makers[context] != nil {
						cs[context] = sandbox.New(t)
						makers[context](cs[context])
					}
				}
				across := cs.preview(t, tool.kind, "apps")
				cs["hub"].Equal("the preview", c.want, summed(across))
				var text strings.Builder
				across.Print(&text)
				asJSON, err := json.Marshal(across)
				cs["hub"].Check(err)
				for _, output := range []string{text.String(), across.Markdown(), string(asJSON)} {
					if named := strings.Contains(output, "Not seen") || strings.Contains(output, `"unseen":[{`); named != strings.Contains(c.want, unseen) {
						t.Errorf("it names an unseen cluster: %t\n%s", named, output)
					}
				}
			})
		}
	}
}

func TestADeletionIsFollowedThroughASecondHub(t *testing.T) {
	cs := clusters{"hub": sandbox.New(t), "region": sandbox.New(t), "edge": sandbox.New(t)}
	withFlux(cs["hub"])
	fluxParent(cs["hub"], "regions", farAway, "shop_apps_kustomize.toolkit.fluxcd.io_Kustomization")
	withFlux(cs["region"])
	fluxParent(cs["region"], "apps", farAway, "shop_data__PersistentVolumeClaim")
	fluxSign(cs["region"], "kustomization/apps", "regions")
	register(cs["hub"], "region")
	register(cs["region"], "edge")
	withClaims(cs["edge"], "data")
	fluxSign(cs["edge"], "pvc/data", "apps")
	cs["hub"].Equal("the preview", "edge loses 1Gi, found=true undecided=false", summed(cs.preview(t, "kustomization", "regions")))
}

func TestABundleIsFollowedByAUserWhoMayReadNoSecretOnTheHub(t *testing.T) {
	s := sandbox.New(t)
	s.Create(sandbox.CRD("fleet.cattle.io", "BundleDeployment", "bundledeployments"))
	s.Create("{apiVersion: fleet.cattle.io/v1, kind: BundleDeployment, metadata: {name: db, labels: {fleet.cattle.io/cluster: far, fleet.cattle.io/cluster-namespace: shop}}}")
	s.Patch("bundledeployment/db", "status", map[string]any{"status": map[string]any{"release": "db/db:1"}})
	result, err := preview.OfObject(t.Context(), s.Connect(s.ReadOnly, sandbox.Forbid("list secrets", "get secrets")), s.Ref("bundledeployment/db"), nil)
	s.Check(err)
	if len(result.Remotes) != 1 || result.Remotes[0].Cluster != "cluster shop/far" {
		t.Errorf("it tells of %v, want the cluster shop/far", result.Remotes)
	}
}

func TestATargetThatOnlySomeClustersHave(t *testing.T) {
	cs := clusters{"hub": sandbox.New(t), "a": sandbox.New(t), "b": sandbox.New(t), "c|`d": sandbox.New(t)}
	for _, name := range []string{"hub", "a", "b"} {
		withClaims(cs[name], "data")
	}
	withClaims(cs["hub"], "only-here")
	across := cs.preview(t, "pvc", "data")
	cs["hub"].Check(across.Clusters.Err())
	cs["hub"].Equal("the preview", "a loses 1Gi, b loses 1Gi, found=true undecided=false", summed(across))
	if comment := across.Markdown(); !strings.Contains(comment, "would destroy 2Gi of data") || !strings.Contains(comment, "| `` c\\|`d `` | no |") {
		t.Errorf("the comment is:\n%s", comment)
	}
	if err := cs.preview(t, "pvc", "only-here").Clusters.Err(); err == nil || !strings.Contains(err.Error(), "none of the clusters") {
		t.Errorf("got %v for a target that none of those asked for has", err)
	}
}
