package install

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/test/internal/world"
)

const number, host = "1.2.3-rc.1", runtime.GOOS + "/" + runtime.GOARCH

// develop runs a developer's tool in a folder. Unlike the cluster's commands, it keeps the user's caches.
func develop(s *world.Story, dir string, env []string, args ...string) {
	s.Helper()
	cmd := exec.CommandContext(context.WithoutCancel(s.Context()), args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		s.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

func read(s *world.Story, path ...string) []byte {
	s.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	s.Check(err)
	return content
}

func TestDist(t *testing.T) {
	s := begin(t)
	dist, elsewhere := t.TempDir(), t.TempDir()
	// Another platform, or -trimpath, would compile every package again.
	develop(s, inRepo("."), nil, "make", "dist", "VERSION=v"+number, "PLATFORMS="+host, "BUILD_FLAGS=", "DIST="+dist,
		"IMAGE_REPO=registry.invalid/keeper", "RELEASE_URL=https://downloads.invalid/")
	archive := fmt.Sprintf("keeper_%s_%s_%s.tar.gz", number, runtime.GOOS, runtime.GOARCH)
	chart, plugin, image := "keeper-"+number+".tgz", "helm-keeper-"+number+".tgz", "registry.invalid/keeper:v"+number
	sum := func(name string) string { return fmt.Sprintf("%x", sha256.Sum256(read(s, dist, name))) }
	for _, name := range []string{archive, chart, plugin, "krew-keeper.yaml", "install.yaml"} {
		s.Contains(string(read(s, dist, "checksums.txt")), sum(name)+"  "+name+"\n")
	}
	krew, err := yaml.YAMLToJSONStrict(read(s, dist, "krew-keeper.yaml"))
	s.Check(err)
	s.Contains(string(krew), `"version":"v`+number+`"`, `"bin":"keeper"`, `"sha256":"`+sum(archive)+`"`, `"uri":"https://downloads.invalid/`+archive+`"`)

	develop(s, elsewhere, nil, "tar", "-xzf", filepath.Join(dist, archive))
	s.Contains(string(read(s, elsewhere, "LICENSE")), "Apache License")
	binary := filepath.Join(elsewhere, "keeper")
	s.Contains(s.Exec(nil, binary, "version").OK(), "keeper v"+number+"\n")

	s.Contains(s.Exec(nil, binary, "install", "--export").OK(), image)

	h := atHome(s).Helm(4)
	h.Env = []string{"HELM_DATA_HOME=" + t.TempDir(), "PATH=" + elsewhere + ":" + os.Getenv("PATH")}
	s.Contains(h.Do("show", "chart", filepath.Join(dist, chart)).OK(), "version: "+number, "appVersion: v"+number)
	s.Contains(h.Do("template", filepath.Join(dist, chart)).OK(), image)
	h.Do("plugin", "install", "--verify=false", filepath.Join(dist, plugin)).OK()
	s.Contains(h.Do("plugin", "list").OK(), number)
	s.Contains(h.Do("template", world.Chart("app"), "--post-renderer", "keeper").OK(), "helm.sh/resource-policy")

	kubectl(s, "apply", "-f", filepath.Join(dist, "install.yaml")).OK()
	s.Contains(podOf(s, deployment).Spec.Containers[0].Image, image)
	if world.Full() {
		works(s, binary)
	}
}

// The clone is gone before its binary runs, so the binary has to have all that it installs.
func TestInstallFromAClone(t *testing.T) {
	world.OnlyInFull(t) // it compiles Keeper anew
	if _, err := os.Stat(inRepo(".git")); err != nil {
		fmt.Printf("skipped %s: this is not a git checkout\n", t.Name())
		t.SkipNow()
	}
	s := begin(t)
	clone, bin := t.TempDir(), t.TempDir()
	develop(s, clone, nil, "git", "clone", "--depth=1", "--no-tags", "file://"+inRepo("."), ".")
	develop(s, clone, nil, "git", "-c", "tag.gpgSign=false", "tag", "v"+number)
	develop(s, clone, []string{"GOBIN=" + bin, "CGO_ENABLED=0"}, "go", "install", "-buildvcs=true", "./cmd/keeper")
	s.Check(os.RemoveAll(clone))

	binary := filepath.Join(bin, "keeper")
	s.Contains(s.Exec(nil, binary, "version").OK(), "keeper v"+number+"\n")
	s.Exec(nil, binary, "install", "--image", someImage).OK()
	works(s, binary)
}
