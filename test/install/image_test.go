package install

import (
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"keeper.dev/keeper/test/internal/world"
)

// ko always passes -trimpath, which would compile every package again.
const goWithoutTrimpath = `#!/bin/sh
for arg; do shift; [ "$arg" = -trimpath ] || set -- "$@" "$arg"; done
exec go "$@"
`

func TestImage(t *testing.T) {
	world.OnlyInFull(t) // it links Keeper anew, and runs ko
	if runtime.GOOS != "linux" {
		fmt.Printf("skipped %s: the image's binary runs only on Linux\n", t.Name())
		t.SkipNow()
	}
	s := begin(t)
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	address, scratch := server.Listener.Addr().String(), t.TempDir()
	pushEmptyBase(s, address+"/base")
	s.Check(os.WriteFile(filepath.Join(scratch, "go"), []byte(goWithoutTrimpath), 0o700))
	develop(s, inRepo("."), []string{"KO_DEFAULTBASEIMAGE=" + address + "/base", "KO_GO_PATH=" + filepath.Join(scratch, "go"), "DOCKER_CONFIG=" + scratch},
		"make", "image", "VERSION=v"+number, "IMAGE_PLATFORMS="+host, "IMAGE_REPO="+address+"/keeper")

	pushed, err := name.ParseReference(address + "/keeper:v" + number)
	s.Check(err)
	image, err := remote.Image(pushed, remote.WithPlatform(v1.Platform{OS: runtime.GOOS, Architecture: runtime.GOARCH}))
	s.Check(err)
	config, err := image.ConfigFile()
	s.Check(err)
	if config.Config.User != "65532" || len(config.Config.Entrypoint) != 1 {
		t.Fatalf("want a user other than root, and the binary as the entry point: %+v", config.Config)
	}
	root := t.TempDir()
	untar := exec.CommandContext(t.Context(), "tar", "-xf", "-", "-C", root)
	untar.Stdin = mutate.Extract(image)
	s.Check(untar.Run())
	// The image's folders are read-only.
	t.Cleanup(func() { develop(s, root, nil, "chmod", "-R", "u+w", ".") })

	binary := filepath.Join(root, config.Config.Entrypoint[0])
	s.Contains(s.Exec(nil, binary, "version").OK(), "keeper v"+number+"\n")
	s.Exec(nil, binary, "install", "--image", pushed.String()).OK()
	worksAsAPod(s, root, config.Config.Entrypoint[0])
}

// pushEmptyBase stands in for the real base image, which is on the internet. Its user is root.
func pushEmptyBase(s *world.Story, repository string) {
	s.Helper()
	var index v1.ImageIndex = empty.Index
	for _, arch := range []string{"amd64", "arm64"} {
		image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"}})
		s.Check(err)
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}}})
	}
	ref, err := name.ParseReference(repository)
	s.Check(err)
	s.Check(remote.WriteIndex(ref, index))
}
