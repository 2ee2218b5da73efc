package checkout

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/types"

	"keeper.dev/keeper/core/phrase"
)

// kustomize has no switch for the network: wherever it takes a path, it also takes a URL, and downloads it or runs git.
// So every such place is looked at before kustomize sees it. The list is that of its API 0.21.

var remotePath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)^(git::|https?:|ssh:|file:|github\.com[/:]|[a-z][a-z0-9-]*@.*[/:])`)
})

// withoutKeys takes the files of a generator, each a path or KEY=PATH.
func withoutKeys(files []string) (paths []string) {
	for _, file := range files {
		paths = append(paths, strings.Split(file, "=")...)
	}
	return paths
}

// errOwnSchema stops a build that would change kustomize's OpenAPI schema, of which a process has one.
var errOwnSchema = errors.New("it has an OpenAPI schema of its own")

// inspect refuses a kustomization file that would have kustomize fetch something, or has too much YAML in its strings.
func (o *overlay) inspect(name string, data []byte) error {
	var k types.Kustomization
	if k.Unmarshal(data) != nil {
		return nil // kustomize fails in the same way, unless the file is only named like a kustomization
	}
	k.FixKustomization()
	plugins := slices.Concat(k.Generators, k.Transformers, k.Validators)
	paths := slices.Concat(k.Resources, k.Components, k.Crds, k.Configurations, plugins, []string{k.OpenAPI["path"]})
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // repositories still have it
		paths = append(paths, patch.Path, patch.Patch)
	}
	for _, patch := range k.PatchesStrategicMerge { //nolint:staticcheck // as above
		paths = append(paths, string(patch))
	}
	for _, replacement := range k.Replacements {
		paths = append(paths, replacement.Path)
	}
	for _, generator := range k.ConfigMapGenerator {
		paths = slices.Concat(paths, withoutKeys(generator.FileSources), generator.EnvSources)
	}
	for _, generator := range k.SecretGenerator {
		paths = slices.Concat(paths, withoutKeys(generator.FileSources), generator.EnvSources)
	}
	if err := checkPaths(name, paths); err != nil {
		return err
	}
	for _, plugin := range plugins {
		if err := o.inspectPlugin(name, plugin); err != nil {
			return err
		}
	}
	if len(k.OpenAPI) > 0 && !o.alone {
		return errOwnSchema
	}
	return nil
}

// checkPaths takes paths, and YAML that stands in place of one.
func checkPaths(file string, entries []string) error {
	for _, entry := range entries {
		if remotePath().MatchString(entry) {
			return unknownf("%s names a remote base or file, which Keeper does not fetch", file)
		}
	}
	if err := admit([]byte(strings.Join(entries, "\n---\n"))); err != nil {
		return fmt.Errorf("%s: a patch in it is too large: %w", phrase.OneLine(file), err)
	}
	return nil
}

// inspectPlugin looks at the configuration of built-in generators and transformers, which is inline or in a file, and may have paths.
func (o *overlay) inspectPlugin(file, entry string) error {
	data, name := []byte(entry), inArtifact(path.Join(mountPoint, path.Dir(file), entry))
	if path.IsAbs(entry) {
		name = inArtifact(entry)
	}
	if o.artifact.folders[name] {
		return unknownf("%s takes generators or transformers from a folder, which Keeper does not build", file)
	}
	if o.isFile(name) {
		var err error
		if data, err = o.content(name); err != nil {
			return err
		}
		if err := admit(data); err != nil {
			return fmt.Errorf("%s: %w", phrase.OneLine(name), err)
		}
	}
	configurations, _ := provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes(data) // kustomize fails in the same way
	for _, configuration := range configurations {
		fields, err := configuration.Map()
		if err != nil {
			return fmt.Errorf("%s has a generator or transformer that is not valid YAML", phrase.OneLine(file))
		}
		if err := checkPaths(file, pathsIn(fields, false)); err != nil {
			return err
		}
	}
	return nil
}

// pathsIn lists the values of the fields in which built-in plugins take paths or patches.
func pathsIn(value any, inPathField bool) (paths []string) {
	switch value := value.(type) {
	case string:
		if inPathField {
			return []string{value}
		}
	case []any:
		for _, item := range value {
			paths = append(paths, pathsIn(item, inPathField)...)
		}
	case map[string]any:
		for key, item := range value {
			fields := []string{"path", "paths", "files", "env", "envs", "targetFilePath", "patch", "patches", "jsonOp"}
			found := pathsIn(item, slices.ContainsFunc(fields, func(field string) bool { return strings.EqualFold(field, key) }))
			if strings.EqualFold(key, "files") {
				found = withoutKeys(found)
			}
			paths = append(paths, found...)
		}
	}
	return paths
}
