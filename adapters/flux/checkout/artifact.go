package checkout

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"keeper.dev/keeper/core/object"
)

// artifact is the files that source-controller would offer for a source.
type artifact struct {
	directory *directory
	// key differs between artifacts that may.
	key string
	// ours is true if any of it comes from the checkout.
	ours bool
	// files has the path in the checkout of each file, and names has their own paths, in order.
	files   map[string]string
	names   []string
	folders map[string]bool
	// gaps says, for some folders, why their content is not at hand. An empty reason marks a folder within a gap that is.
	gaps map[string]string
}

func (b *builder) artifact(ctx context.Context, s *state, ref object.Ref) (*artifact, error) {
	return b.artifactWithin(ctx, s, ref, new(0))
}

// artifactWithin counts the sources that it follows, since they can include each other.
func (b *builder) artifactWithin(ctx context.Context, s *state, ref object.Ref, followed *int) (*artifact, error) {
	src, err := s.source(ctx, ref)
	if err != nil {
		return nil, err
	}
	if *followed++; *followed > maxIncludes {
		return nil, unknownf("its source includes itself, or more than %d others", maxIncludes)
	}
	included, parts := make([]*artifact, len(src.Spec.Include)), []any{ref, src.origin(), src.Spec.Ignore, src.Spec.Include, src.Spec.RecurseSubmodules, src.Spec.SparseCheckout}
	for i, include := range src.Spec.Include {
		other := sourceRef(gitKind, ref.Namespace, include.Repository.Name)
		if included[i], err = b.artifactWithin(ctx, s, other, followed); err != nil {
			return nil, err
		}
		parts = append(parts, []byte(included[i].key))
	}
	key := fingerprint(parts...)
	return b.artifacts.get(key, func() (*artifact, error) {
		a := &artifact{directory: b.directory, key: key, files: map[string]string{}, folders: map[string]bool{".": true}, gaps: map[string]string{}}
		if a.ours = src.origin() == b.origin; a.ours {
			a.checkOut(src)
		} else {
			a.gaps["."] = fmt.Sprintf("%s fetches another repository or revision than the checkout's", ref)
		}
		for i, include := range src.Spec.Include {
			a.include(included[i], clean(include.FromPath), clean(cmp.Or(include.ToPath, include.Repository.Name)))
			if len(a.files) > maxFiles {
				return nil, fmt.Errorf("%s has more than %d files", ref, maxFiles)
			}
		}
		return a, a.ignore(src.Spec.Ignore)
	})
}

// checkOut takes the files that the source's clone would have.
func (a *artifact) checkOut(src *source) {
	var hidden []string
	for _, folder := range a.directory.submodules {
		switch {
		case src.ref.Kind != gitKind:
		case !src.Spec.RecurseSubmodules:
			hidden = append(hidden, folder)
			a.addFolder(folder)
		case !a.directory.has(folder):
			a.gaps[folder] = fmt.Sprintf("the submodule %s is not checked out", folder)
		}
	}
	cloned := func(name string) bool {
		sparse := src.Spec.SparseCheckout
		return !slices.ContainsFunc(hidden, func(folder string) bool { return within(name, folder) }) &&
			(len(sparse) == 0 || slices.ContainsFunc(sparse, func(folder string) bool { return within(name, clean(folder)) }))
	}
	for _, name := range a.directory.files {
		if cloned(name) {
			a.files[name] = name
			a.addFolder(path.Dir(name))
		}
	}
	for _, name := range a.directory.links {
		if cloned(name) {
			a.addFolder(path.Dir(name))
		}
	}
}

func (a *artifact) addFolder(folder string) {
	for ; !a.folders[folder]; folder = path.Dir(folder) {
		a.folders[folder] = true
	}
}

func (a *artifact) include(other *artifact, from, to string) {
	moved := func(name string) string {
		if from == "." {
			return path.Join(to, name)
		}
		return path.Join(to, strings.TrimPrefix(name, from))
	}
	a.ours = a.ours || other.ours
	a.addFolder(path.Dir(to))
	a.gaps[to] = other.gapAt(from)
	for name, why := range other.gaps {
		if within(name, from) {
			a.gaps[moved(name)] = why
		}
	}
	for name, file := range other.files {
		if within(name, from) {
			a.files[moved(name)] = file
			a.addFolder(path.Dir(moved(name)))
		}
	}
}

// ignore drops what the .sourceignore files and the source's own rules exclude. Flux's default exclusions hold only where there is no rule at all.
func (a *artifact) ignore(rules string) error {
	// The rules of a folder come before those of the folders in it, and later ones win.
	var ruled []string
	for name := range a.files {
		if path.Base(name) == sourceignore.IgnoreFile {
			ruled = append(ruled, strings.TrimSuffix(name, sourceignore.IgnoreFile))
		}
	}
	var patterns []gitignore.Pattern
	for _, folder := range slices.Sorted(slices.Values(ruled)) {
		text, err := a.read(folder + sourceignore.IgnoreFile)
		if err != nil {
			return err
		}
		patterns = append(patterns, sourceignore.ReadPatterns(bytes.NewReader(text), strings.FieldsFunc(folder, func(r rune) bool { return r == '/' }))...)
	}
	patterns = append(patterns, sourceignore.ReadPatterns(strings.NewReader(rules), nil)...)
	if len(patterns) > maxIgnoreRules {
		return fmt.Errorf("its source has more than %d rules of what to ignore", maxIgnoreRules)
	}
	matcher := sourceignore.NewDefaultMatcher(nil, nil)
	if len(patterns) > 0 {
		matcher = sourceignore.NewMatcher(append(sourceignore.VCSPatterns(nil), patterns...))
	}
	maps.DeleteFunc(a.files, func(name, _ string) bool { return matcher.Match(strings.Split(name, "/"), false) })
	maps.DeleteFunc(a.folders, func(name string, _ bool) bool { return name != "." && matcher.Match(strings.Split(name, "/"), true) })
	for _, name := range slices.Collect(maps.Keys(a.folders)) {
		a.addFolder(path.Dir(name))
	}
	a.names = slices.Sorted(maps.Keys(a.files))
	for _, name := range a.names {
		a.addFolder(path.Dir(name))
	}
	return nil
}

func (a *artifact) isFile(name string) bool { return a.files[name] != "" }

func (a *artifact) read(name string) ([]byte, error) { return a.directory.read(a.files[name]) }

// under lists the files in a folder, at any depth.
func (a *artifact) under(folder string) []string {
	if folder == "." {
		return a.names
	}
	first, _ := slices.BinarySearch(a.names, folder+"/")
	end, _ := slices.BinarySearch(a.names, folder+string('/'+1))
	return a.names[first:end]
}

// gapAt says why the checkout does not show what is at that path. It is empty if it does.
func (a *artifact) gapAt(name string) string {
	for ; ; name = path.Dir(name) {
		if why, ok := a.gaps[name]; ok || name == "." {
			return why
		}
	}
}

// gapUnder is gapAt for a folder and all that is in it.
func (a *artifact) gapUnder(folder string) string {
	why := a.gapAt(folder)
	for _, name := range slices.Sorted(maps.Keys(a.gaps)) {
		if within(name, folder) {
			why = cmp.Or(why, a.gaps[name])
		}
	}
	return why
}
