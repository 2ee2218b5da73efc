package checkout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/phrase"
)

// mountPoint is where kustomize sees an artifact. Nothing exists outside it.
const mountPoint = "/artifact"

// overlay is the file system of one run of kustomize: an artifact, and some files in memory that hide the artifact's.
type overlay struct {
	// FileSystem is an empty one in memory, for the methods that a build does not use.
	filesys.FileSystem
	ctx      context.Context
	artifact *artifact
	written  map[string][]byte
	// alone is true if no other build runs meanwhile.
	alone bool

	// refusal is why the build was stopped. kustomize drops some errors of its file system, and rewords the others.
	refusal error
	// read lists the files that it has read, and missing is the last path that it has looked for in vain.
	read             []string
	missing          string
	bytes, documents int
}

func newOverlay(a *artifact) *overlay {
	return &overlay{FileSystem: filesys.MakeFsInMemory(), artifact: a, written: map[string][]byte{}}
}

func isKustomizationFile(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}

// inArtifact turns a path of kustomize's into one of the artifact's. One that leads out of it starts with "..".
func inArtifact(name string) string {
	relative, err := filepath.Rel(mountPoint, name)
	if err != nil {
		return ".."
	}
	return filepath.ToSlash(relative)
}

func (o *overlay) isFile(name string) bool { return o.written[name] != nil || o.artifact.isFile(name) }

func (o *overlay) content(name string) ([]byte, error) {
	if data := o.written[name]; data != nil {
		return data, nil
	}
	return o.artifact.read(name)
}

func (o *overlay) refuse(err error) error {
	if o.refusal == nil {
		o.refusal = err
	}
	return err
}

func (o *overlay) notFound(name string) error {
	if why := o.artifact.gapAt(name); why != "" && !within(name, "..") {
		return o.refuse(unknownf("%s", why))
	}
	// kustomize tries each name that such a file can have, and tries a folder as a file first.
	if !isKustomizationFile(name) && !o.artifact.folders[name] {
		o.missing = name
	}
	return fs.ErrNotExist
}

// IsDir implements filesys.FileSystem.
func (o *overlay) IsDir(name string) bool { return o.artifact.folders[inArtifact(name)] }

// Exists implements filesys.FileSystem.
func (o *overlay) Exists(name string) bool { return o.IsDir(name) || o.isFile(inArtifact(name)) }

// CleanedAbs implements filesys.FileSystem.
func (o *overlay) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	switch name = filepath.Clean(name); {
	case o.IsDir(name):
		return filesys.ConfirmedDir(name), "", nil
	case o.Exists(name):
		return filesys.ConfirmedDir(filepath.Dir(name)), filepath.Base(name), nil
	}
	return "", "", o.notFound(inArtifact(name))
}

// ReadFile implements filesys.FileSystem. kustomize gets no file before that has been checked.
func (o *overlay) ReadFile(name string) ([]byte, error) {
	name = inArtifact(name)
	if err := errors.Join(o.refusal, o.ctx.Err()); err != nil {
		return nil, err
	}
	if !o.isFile(name) {
		return nil, o.notFound(name)
	}
	data, err := o.content(name)
	if err != nil {
		return nil, o.refuse(err)
	}
	o.read = append(o.read, name)
	if err := o.count(data); err != nil {
		return nil, o.refuse(err)
	}
	if err := admit(data); err != nil {
		return nil, o.refuse(fmt.Errorf("%s: %w", phrase.OneLine(name), err))
	}
	if isKustomizationFile(name) {
		if err := o.inspect(name, data); err != nil {
			return nil, o.refuse(err)
		}
	}
	return data, nil
}

// count counts a file each time that it is read, since a few overlays that each use the one before twice make millions of objects.
func (o *overlay) count(data []byte) error {
	o.bytes += len(data)
	o.documents += 1 + bytes.Count(data, []byte("\n---"))
	switch {
	case o.bytes > maxBuildBytes:
		return errTooLarge
	case o.documents > manifest.MaxObjects:
		return fmt.Errorf("it is made from more than %d documents", manifest.MaxObjects)
	}
	return nil
}

func isYAML(name string) bool {
	return strings.HasSuffix(name, ".yaml") || strings.HasSuffix(name, ".yml")
}
