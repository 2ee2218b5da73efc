package checkout

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/core/phrase"
)

// generate returns the artifact with the kustomization file that kustomize-controller would write into the folder.
func (b *builder) generate(ks *kustomizev1.Kustomization, a *artifact, folder string) (*overlay, error) {
	name := a.kustomizationIn(folder)
	if why := a.gapUnder(folder); why != "" && name == "" {
		return nil, unknownf("%s", why)
	}
	if !a.folders[folder] {
		return nil, failsf("its path %s does not exist", ks.Spec.Path)
	}
	var data []byte
	var err error
	if name == "" {
		name = path.Join(folder, konfig.DefaultKustomizationFileName())
		data, err = yaml.Marshal(types.Kustomization{Resources: a.resourcesIn(folder)})
	} else if data, err = a.read(name); err == nil {
		if err = admit(data); err != nil {
			err = fmt.Errorf("%s: %w", phrase.OneLine(name), err)
		}
	}
	if err != nil {
		return nil, err
	}
	ks = ks.DeepCopy()
	if ks.Spec.IgnoreMissingComponents {
		ks.Spec.IgnoreMissingComponents = false
		ks.Spec.Components = slices.DeleteFunc(ks.Spec.Components, func(component string) bool {
			at := path.Join(folder, component)
			return fluxkustomize.IsLocalRelativePath(component) && !a.folders[at] && !a.isFile(at) && a.gapAt(at) == ""
		})
	}
	files := newOverlay(a)
	files.written[name], err = b.amend(ks, name, data)
	return files, err
}

// amend has Flux's generator put the spec into a kustomization file. That reads only from disk, so it is given a folder with a copy of the one file.
func (b *builder) amend(ks *kustomizev1.Kustomization, name string, data []byte) ([]byte, error) {
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(ks)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(b.scratch, "")
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, path.Base(name)), data, 0o600); err != nil {
		return nil, err
	}
	amended, _, _, err := fluxkustomize.NewGenerator(dir, unstructured.Unstructured{Object: spec}).GenerateManifest(dir)
	if err == nil && checkKustomization(name, amended) == nil {
		return amended, nil
	}
	// A fault is looked for in the user's file, whose lines are not those of the amended one.
	if _, err := parse(name, data); err != nil {
		return nil, err
	}
	if err := checkKustomization(name, data); err != nil {
		return nil, err
	}
	return nil, errors.New("an entry of spec.components is not a relative path")
}

// kustomizationIn is empty if the folder has no kustomization file.
func (a *artifact) kustomizationIn(folder string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if name = path.Join(folder, name); a.isFile(name) {
			return name
		}
	}
	return ""
}

// resourcesIn lists what Flux takes from a folder that has no kustomization file: each folder that has one, and each YAML file outside those.
func (a *artifact) resourcesIn(folder string) []string {
	var resources []string
	for _, name := range a.under(folder) {
		resource := ""
		if isYAML(name) {
			resource = name
		}
		for above := path.Dir(name); above != folder; above = path.Dir(above) {
			if a.kustomizationIn(above) != "" {
				resource = above
			}
		}
		if resource != "" {
			resources = append(resources, "./"+strings.TrimPrefix(resource, folder+"/"))
		}
	}
	return slices.Compact(resources)
}
