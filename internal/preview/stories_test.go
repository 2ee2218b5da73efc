package preview_test

import (
	"fmt"
	"slices"
	"strings"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster/memory"
	"keeper.dev/keeper/internal/preview"
	"keeper.dev/keeper/internal/terminal"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// The documents and the steps that the stories of changes share.

func claimWith(spec string, metadata ...string) string {
	return strings.Replace(sandbox.Claim(metadata...), "spec: {", "spec: {"+spec, 1)
}

func renamed(document, from, to string) string { return strings.ReplaceAll(document, from, to) }

// statefulSet has the claim template "data". The fields of its spec end in a comma.
func statefulSet(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: %s}, spec: {%s selector: {matchLabels: {app: db}},
  template: {spec: {containers: [{name: db, image: "registry.example.com/postgres:17"}]}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 1Gi}}}}]}}`, name, spec)
}

const deletesWhenScaled = "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete},"

// withClaims makes bound claims, as a StatefulSet's controller would.
func withClaims(s *sandbox.Sandbox, names ...string) {
	s.Helper()
	for _, name := range names {
		s.Create(renamed(sandbox.Claim(), "name: data", "name: "+name))
		s.ProvisionFor(name, nil)
	}
}

func kustomization(name, spec string, metadata ...string) string {
	return fmt.Sprintf("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {%s}, spec: {%s sourceRef: {kind: GitRepository, name: repo}}}",
		strings.Join(append([]string{"name: " + name, "namespace: shop"}, metadata...), ", "), spec)
}

// helmRelease is db, of the chart app unless the fields of its spec name another.
func helmRelease(spec string) string {
	if !strings.Contains(spec, "chart:") && !strings.Contains(spec, "chartRef:") {
		spec += "chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts}}},"
	}
	return "{apiVersion: helm.toolkit.fluxcd.io/v1, kind: HelmRelease, metadata: {name: db}, spec: {" + spec + " interval: 1h}}"
}

func withFlux(s *sandbox.Sandbox) {
	s.Create(sandbox.Chart(sandbox.CRD("kustomize.toolkit.fluxcd.io", "Kustomization", "kustomizations"),
		sandbox.CRD("helm.toolkit.fluxcd.io", "HelmRelease", "helmreleases"), sandbox.CRD("source.toolkit.fluxcd.io", "OCIRepository", "ocirepositories")))
}

// manifests reads documents, and puts those that name no namespace into shop.
func manifests(s *sandbox.Sandbox, documents ...string) app.Manifests {
	s.Helper()
	if len(documents) == 0 {
		return app.Manifests{}
	}
	read, err := preview.ReadManifests(s.Connect().Tools(), strings.NewReader(sandbox.Chart(documents...)), []string{"-"})
	s.Check(err)
	for _, u := range read.Objects {
		if u.GetNamespace() == "" {
			u.SetNamespace(s.Namespace)
		}
	}
	return read
}

// reconcile applies documents as the Kustomization of that name, which has to exist.
func reconcile(s *sandbox.Sandbox, name string, documents ...string) {
	s.Helper()
	var entries []any
	for _, u := range manifests(s, documents...).Objects {
		labels := map[string]string{"kustomize.toolkit.fluxcd.io/name": name, "kustomize.toolkit.fluxcd.io/namespace": s.Namespace}
		for key, value := range u.GetLabels() {
			labels[key] = value
		}
		u.SetLabels(labels)
		text, err := u.MarshalJSON()
		s.Check(err)
		s.Apply("kustomize-controller", string(text))
		ref := s.Ref(u.GroupVersionKind().GroupKind().String() + "/" + u.GetName())
		entries = append(entries, map[string]any{"id": strings.Join([]string{ref.Namespace, ref.Name, ref.Group, ref.Kind}, "_"), "v": "v1"})
	}
	s.Patch("kustomization/"+name, "status", map[string]any{"status": map[string]any{"inventory": map[string]any{"entries": entries}}})
}

// installed gives HelmRelease db the status that Flux writes once it has installed its release.
func installed(s *sandbox.Sandbox) {
	s.Patch("helmrelease/db", "status", map[string]any{"status": map[string]any{"storageNamespace": "shop", "history": []any{
		map[string]any{"name": "db", "namespace": "shop", "version": 1, "status": "deployed", "chartName": "app"},
	}}})
}

func foreseeNext(s *sandbox.Sandbox, target string, next app.Manifests, meddlers ...memory.Meddler) preview.Preview {
	s.Helper()
	ref := cascade.AppRef(s.Key(strings.TrimPrefix(target, "release/")))
	if !strings.HasPrefix(target, "release/") {
		ref = s.Ref(target)
	}
	p, err := preview.OfManifests(s.Context(), s.Connect(append(meddlers, s.ReadOnly)...), ref, next, nil)
	s.Check(err)
	return p
}

// outcome is what a story expects.
type outcome struct {
	// fates has "FATE KIND/NAME" for each object that the tree has, less apps, records and what only changes.
	fates string
	// checks has "CHECK=CODE" for each check but any that does not exit 0.
	checks string
	says   string
}

func (want outcome) holds(s *sandbox.Sandbox, p preview.Preview) {
	s.Helper()
	var fates, checks []string
	p.Target.Each(func(n *cascade.Node) {
		fate := string(n.Fate)
		if n.Race {
			fate = "race"
		}
		kind := map[string]string{object.ClaimKind.Kind: "pvc", object.VolumeKind.Kind: "pv"}[n.Kind]
		if kind == "" {
			kind = strings.ToLower(n.Kind)
		}
		if n.Fate != cascade.Changed && !n.IsApp() && !n.Record {
			fates = append(fates, fate+" "+kind+"/"+n.Name)
		}
	})
	for _, check := range preview.Checks() {
		if code := exitCode(p, check); code != 0 && check != preview.CheckAny {
			checks = append(checks, fmt.Sprintf("%s=%d", check, code))
		}
	}
	slices.Sort(fates)
	text := preview.Text(p.Result, terminal.Screen{})
	if got := (outcome{strings.Join(fates, ", "), strings.Join(checks, " "), want.says}); got != want {
		s.Errorf("got  %q, %q\nwant %q, %q\n%s", got.fates, got.checks, want.fates, want.checks, text)
	}
	says(s, text, want.says)
	if strings.Contains(text+preview.Markdown(p), "hunter2") {
		s.Errorf("a value is shown:\n%s", text)
	}
}

const (
	losesData = "deleted pv/data, deleted pvc/data"
	lost      = "data=2 loss=2"
	// unknown is the exit codes for an app with data whose next manifests are not known.
	unknown = "data=1 loss=1 marked=1 unmounted=1 unkept=1 refused=1"
)
