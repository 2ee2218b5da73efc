package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// target is one platform's archive.
type target struct {
	os, arch, archive, binary string
	pack                      func([]entry) ([]byte, error)
}

func newTarget(number, platform string) (target, error) {
	system, arch, _ := strings.Cut(platform, "/")
	if system == "" || arch == "" {
		return target{}, fmt.Errorf("the platform is %q; write it as linux/amd64", platform)
	}
	name := fmt.Sprintf("keeper_%s_%s_%s", number, system, arch)
	if system == "windows" {
		return target{system, arch, name + ".zip", "keeper.exe", zipFile}, nil
	}
	return target{system, arch, name + ".tar.gz", "keeper", tarball}, nil
}

func (r *release) addBinary(platform string) (target, error) {
	t, err := newTarget(r.number(), platform)
	if err != nil {
		return t, err
	}
	binary, err := r.compile(t)
	if err != nil {
		return t, fmt.Errorf("build for %s: %w", platform, err)
	}
	entries := []entry{{t.binary, 0o755, binary}}
	for _, name := range []string{"LICENSE", "README.md"} {
		text, err := os.ReadFile(name)
		if err != nil {
			return t, err
		}
		entries = append(entries, entry{name, 0o644, text})
	}
	r.files[t.archive], err = t.pack(entries)
	return t, err
}

// compile takes further flags from BUILD_FLAGS. In GOFLAGS they would rebuild this command too.
func (r *release) compile(t target) ([]byte, error) {
	log.Printf("building for %s/%s", t.os, t.arch)
	scratch, err := os.MkdirTemp("", "keeper-dist-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	file := filepath.Join(scratch, t.binary)
	args := append([]string{"build"}, strings.Fields(os.Getenv("BUILD_FLAGS"))...)
	stamps := "-X keeper.dev/keeper/internal/version.stamped=" + r.version + " -X keeper.dev/keeper/internal/install.packagedImage=" + r.image
	cmd := exec.Command("go", append(args, "-ldflags", "-s -w "+stamps, "-o", file, "./cmd/keeper")...)
	cmd.Env, cmd.Stderr = append(cmd.Environ(), "CGO_ENABLED=0", "GOOS="+t.os, "GOARCH="+t.arch), os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(file)
}
