package checkout

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// directory is the checkout. Its paths are as in io/fs.
type directory struct {
	root *os.Root
	// files has the regular files. Flux's artifacts have no symbolic links, and Git has no empty folders.
	files []string
	// links has the symbolic links. Like files, they make their folders exist.
	links []string
	// submodules has the folders that .gitmodules names.
	submodules []string
}

func openDirectory(dir string) (*directory, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("open the checkout: %w", err)
	}
	d := &directory{root: root}
	if err := d.list(); err != nil {
		d.close()
		return nil, fmt.Errorf("read the checkout %s: %s", dir, phrase.OneLine(err.Error()))
	}
	return d, nil
}

func (d *directory) close() { _ = d.root.Close() } // it was only read

func (d *directory) list() error {
	seen := 0
	err := fs.WalkDir(d.root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch seen++; {
		case err != nil:
			return err
		case seen > maxFiles:
			return fmt.Errorf("it has more than %d files", maxFiles)
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case entry.Type().IsRegular():
			d.files = append(d.files, name)
		case entry.Type() == fs.ModeSymlink:
			d.links = append(d.links, name)
		}
		return nil
	})
	if err != nil || !slices.Contains(d.files, ".gitmodules") {
		return err
	}
	modules, err := d.read(".gitmodules")
	for lines := bufio.NewScanner(bytes.NewReader(modules)); lines.Scan(); {
		if key, value, _ := strings.Cut(lines.Text(), "="); strings.TrimSpace(key) == "path" {
			d.submodules = append(d.submodules, clean(strings.Trim(value, " \t\"")))
		}
	}
	return err
}

func (d *directory) read(name string) ([]byte, error) {
	file, err := d.root.Open(name)
	if err != nil {
		return nil, errors.New(phrase.OneLine(err.Error()))
	}
	defer file.Close() //nolint:errcheck // it is only read
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB", phrase.OneLine(name), maxFileBytes>>20)
	}
	return data, err
}

func (d *directory) has(folder string) bool {
	return slices.ContainsFunc(d.files, func(name string) bool { return within(name, folder) })
}

// clean reads a path of Flux's, in which ".." stops at the root.
func clean(name string) string { return path.Join(".", path.Clean("/"+name)) }

// within reports whether the name is the folder's, or of something in it.
func within(name, folder string) bool {
	rest, ok := strings.CutPrefix(name, folder)
	return folder == "." || ok && (rest == "" || rest[0] == '/')
}

// checkRoot refuses a directory that is plainly not the root of the target's source. All would seem to be pruned there, or nothing.
func (b *builder) checkRoot(target *kustomizev1.Kustomization) error {
	dir := b.directory.root.Name()
	if own := clean(target.Spec.Path); own != "." && b.directory.has(own) {
		return nil
	}
	here, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	top := topOfRepository(here)
	if top != "" && top != here && b.origin.Kind == gitKind {
		return fmt.Errorf("%s is not the root of the repository, where the paths of Kustomizations start; use %s", dir, phrase.Command("--path", top))
	}
	var paths []string
	for _, ks := range b.cluster.kustomizations {
		if folder := clean(ks.Spec.Path); folder != "." && sourceOf(ks) == sourceOf(target) && !slices.Contains(paths, folder) {
			paths = append(paths, folder)
		}
	}
	// A commit may well move the only path that there is.
	if slices.Sort(paths); len(paths) == 0 || len(paths) == 1 && top == here || slices.ContainsFunc(paths, b.directory.has) {
		return nil
	}
	return fmt.Errorf("%s is not the root of a checkout of %s: it has none of the paths that Kustomizations use, such as %s", dir, sourceOf(target), phrase.OneLine(paths[0]))
}

// checkPath refuses a checkout that lacks the path of a target that is to stay. Flux would prune nothing, but it is far more often another repository.
func (b *builder) checkPath(ctx context.Context, next *state, target object.Ref) error {
	ks, err := parent[kustomizev1.Kustomization](ctx, next, target)
	if err != nil || next.pruned[target] {
		return nil //nolint:nilerr // the target's outcome has the error
	}
	folder := clean(ks.Spec.Path)
	if a, err := b.artifact(ctx, next, sourceOf(ks)); err != nil || a.folders[folder] || a.gapUnder(folder) != "" {
		return nil //nolint:nilerr // as above
	}
	return fmt.Errorf("%s has no path %s, which %s applies. Is it a checkout of %s? If the commit removes that path, Flux fails and prunes nothing",
		b.directory.root.Name(), phrase.OneLine(folder), target, sourceOf(ks))
}

// topOfRepository is empty for a folder that is in no Git repository.
func topOfRepository(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}
