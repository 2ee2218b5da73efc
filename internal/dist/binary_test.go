package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"strings"
	"testing"
)

// The tests of `make dist` build only for the host.
func TestWindowsGetsAZip(t *testing.T) {
	windows, err := newTarget("1.2.3", "windows/amd64")
	if err != nil || windows.archive != "keeper_1.2.3_windows_amd64.zip" {
		t.Fatalf("got %q, %v", windows.archive, err)
	}
	data, err := windows.pack([]entry{{windows.binary, 0o755, []byte("program")}})
	if err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	if content, err := fs.ReadFile(archive, "keeper.exe"); string(content) != "program" {
		t.Fatalf("got %q, %v", content, err)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	for _, c := range []struct{ version, platform, want string }{
		{"1.2.3", "linux/amd64", "v1.2.3"},
		{"v1.2", "linux/amd64", "v1.2.3"},
		{"v1.2.3", "linux", "linux/amd64"},
	} {
		r := release{version: c.version}
		if err := r.assemble([]string{c.platform}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
