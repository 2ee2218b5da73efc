package gitops

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"keeper.dev/keeper/test/internal/gitopsrig"
)

// repository is a tree of Kustomizations, which random edits change.
type repository struct {
	dice      *rand.Rand
	namespace string
	// ignores is true if the rig reads .sourceignore.
	ignores bool
	root    *item
	// names counts the names given so far, as none is given twice.
	names, chartVersion int
	// leftovers are files that no Kustomization builds any more.
	leftovers gitopsrig.Files
}

// The kinds of items.
const (
	configMapKind     = "ConfigMap"
	claimKind         = "PersistentVolumeClaim"
	releaseKind       = "HelmRelease"
	kustomizationKind = "Kustomization"
)

// item is one manifest.
type item struct {
	kind, name, file string
	// ignored is true if .sourceignore names its file.
	ignored bool
	// edited is true once an edit of this commit has taken it, and racing if Flux may then delete it or not.
	edited, racing bool

	// These are for a ConfigMap or a claim. variable puts its Kustomization's tag into its name, and version is in an immutable field.
	spared, variable bool
	version          int

	// These are for a HelmRelease, which renders the claim and the ConfigMaps that its parts name.
	release string
	parts   []string

	// These are for a Kustomization. listed gives its folder a kustomization.yaml, and missing leaves the folder out of one commit.
	folder, tag                   string
	prune, force, listed, missing bool
	items                         []*item
}

func newRepository(seed uint64, namespace string, ignores bool) *repository {
	r := &repository{dice: rand.New(rand.NewPCG(seed, 2)), namespace: namespace, ignores: ignores, leftovers: gitopsrig.Files{}}
	r.root = r.newItem(kustomizationKind)
	r.root.prune = true
	for _, kind := range []string{kustomizationKind, kustomizationKind, releaseKind} {
		r.add(r.newItem(kind))
	}
	return r
}

func (r *repository) name(prefix string) string {
	r.names++
	return fmt.Sprint(prefix, "-", r.names)
}

func (r *repository) oneIn(n int) bool { return r.dice.IntN(n) == 0 }

func (r *repository) newItem(kind string) *item {
	it := &item{kind: kind, name: r.name(strings.ToLower(kind[:1])), file: r.name("file") + ".yaml", edited: true}
	switch kind {
	case kustomizationKind:
		it.folder, it.tag, it.prune, it.force, it.listed = r.name("apps/folder"), r.name("t"), !r.oneIn(6), r.oneIn(2), r.oneIn(2)
		it.items = []*item{r.newItem(claimKind), r.newItem(configMapKind), r.newItem(configMapKind)}
	case releaseKind:
		it.release, it.parts = r.name("release"), []string{"data", r.name("part"), r.name("part")}
	default:
		it.spared, it.variable = r.oneIn(6), r.oneIn(4)
	}
	return it
}

// each visits all that a Kustomization applies, at any depth.
func (it *item) each(visit func(it, parent *item)) {
	for _, below := range it.items {
		if !below.ignored {
			visit(below, it)
			below.each(visit)
		}
	}
}

func (it *item) nameUnder(parent *item) string {
	if it.variable {
		return it.name + "-" + parent.tag
	}
	return it.name
}

func (r *repository) manifest(it *item) string {
	metadata := "name: '" + it.nameUnder(&item{tag: "${tag}"}) + "'"
	if it.spared {
		metadata += ", annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}"
	}
	apiVersion, rest := "v1", ""
	switch it.kind {
	case configMapKind:
		rest = fmt.Sprintf("immutable: true\ndata: {version: '%d'}", it.version)
	case claimKind:
		rest = fmt.Sprintf("spec: {storageClassName: class-%d, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}", it.version)
	case releaseKind:
		apiVersion, rest = "helm.toolkit.fluxcd.io/v2", fmt.Sprintf(`spec: {interval: 1h, chartRef: {kind: HelmChart, name: chart}, releaseName: %s,
  install: {disableWait: true}, upgrade: {disableWait: true}, values: {name: %s, parts: [%s]}}`, it.release, it.name, strings.Join(it.parts, ", "))
	case kustomizationKind:
		apiVersion, rest = "kustomize.toolkit.fluxcd.io/v1", fmt.Sprintf(`spec: {interval: 1h, retryInterval: 2s, sourceRef: {kind: GitRepository, name: repo},
  path: ./%s, prune: %t, force: %t, targetNamespace: %s, postBuild: {substitute: {tag: %s}}}`, it.folder, it.prune, it.force, r.namespace, it.tag)
	}
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {%s}\n%s\n", apiVersion, it.kind, metadata, rest)
}

// chartTemplate also renders a ConfigMap that each version of the chart replaces.
const chartTemplate = `{{ range append .Values.parts (print "v" .Chart.Version) }}
---
apiVersion: v1
metadata:
  name: {{ $.Values.name }}-{{ . }}
{{- if eq . "data" }}
kind: PersistentVolumeClaim
spec: {storageClassName: class-0, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
{{- else }}
kind: ConfigMap
{{- end }}
{{ end }}`

func (r *repository) version() string { return fmt.Sprintf("1.%d.0", r.chartVersion) }

func (r *repository) files() gitopsrig.Files {
	files := gitopsrig.Files{"chart/Chart.yaml": "{apiVersion: v2, name: parts, version: " + r.version() + "}", "chart/templates/all.yaml": chartTemplate}
	for name, text := range r.leftovers {
		files[name] = text
	}
	r.write(files, r.root)
	r.root.each(func(it, _ *item) {
		if it.kind == kustomizationKind && !it.missing {
			r.write(files, it)
		}
	})
	return files
}

// write adds the folder of one Kustomization.
func (r *repository) write(files gitopsrig.Files, ks *item) {
	files[ks.folder+"/README"] = ""
	var listed []string
	for _, it := range ks.items {
		if files[ks.folder+"/"+it.file] = r.manifest(it); it.ignored {
			files[ks.folder+"/.sourceignore"] += it.file + "\n"
		} else {
			listed = append(listed, it.file)
		}
	}
	if ks.listed {
		files[ks.folder+"/kustomization.yaml"] = "resources: [" + strings.Join(listed, ", ") + "]\n"
	}
}

// pick returns an item that no edit of this commit has taken, and its Kustomization. It returns nil if none fits.
func (r *repository) pick(fits func(it, parent *item) bool) (it, parent *item) {
	var found [][2]*item
	r.root.each(func(it, parent *item) {
		if !it.edited && fits(it, parent) {
			found = append(found, [2]*item{it, parent})
		}
	})
	if len(found) == 0 {
		return nil, nil
	}
	chosen := found[r.dice.IntN(len(found))]
	chosen[0].edited = true
	return chosen[0], chosen[1]
}

// add puts the item into some Kustomization that is not under it. One that does not prune gets no parents, which would outlive it.
func (r *repository) add(it *item) {
	homes := []*item{r.root}
	r.root.each(func(home, _ *item) {
		if home.kind == kustomizationKind && (home.prune || !it.isParent()) {
			homes = append(homes, home)
		}
	})
	home := homes[r.dice.IntN(len(homes))]
	home.items = append(home.items, it)
}

func (it *item) isParent() bool { return it.kind == kustomizationKind || it.kind == releaseKind }

func (it *item) remove(gone *item) {
	it.items = slices.DeleteFunc(it.items, func(other *item) bool { return other == gone })
}
