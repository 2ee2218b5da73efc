// Package commands tests keeper list, audit and adopt on a real control plane. To rewrite the golden files, pass -update.
package commands

import (
	"context"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/audit"
	"keeper.dev/keeper/internal/inventory"
	"keeper.dev/keeper/test/internal/world"
)

var (
	worlds world.Pair
	update = flag.Bool("update", false, "rewrite the golden files")
)

func TestMain(m *testing.M) {
	worlds.Main(m, func(context.Context, *world.World) error { return nil })
}

// begin starts a story beside the others.
func begin(t *testing.T, w *world.World, helm int) world.Helm {
	t.Helper()
	t.Parallel()
	return w.Story(t).Helm(helm)
}

var (
	since = regexp.MustCompile(`\d+[sm](\d+s)? ago`)
	ages  = regexp.MustCompile(`(?m)^(  \S+ +\S+ +)(AGE|\d+[sm](\d+s)?) +`)
	times = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+Z`)
)

// golden compares output with a file, in which the namespace is shop and no time passes.
func golden(s *world.Story, name, got string) {
	s.Helper()
	got = times.ReplaceAllString(ages.ReplaceAllString(strings.ReplaceAll(got, s.NS, "shop"), "${1}AGE  "), "TIME")
	got = since.ReplaceAllString(got, "AGE ago")
	path := filepath.Join("testdata", name)
	if *update {
		s.Check(os.WriteFile(path, []byte(got), 0o600))
	}
	want, err := os.ReadFile(path)
	s.Check(err)
	if diff := cmp.Diff(string(want), got); diff != "" {
		s.Errorf("%s (-want +got):\n%s", path, diff)
	}
}

// listed returns what keeper list says, by object.
func listed(s *world.Story, flags ...string) map[object.Ref]inventory.Kept {
	s.Helper()
	var result struct{ Objects []inventory.Kept }
	s.Check(json.Unmarshal([]byte(s.Keeper(append([]string{"list", "-o", "json"}, flags...)...).OK()), &result))
	all := map[object.Ref]inventory.Kept{}
	for _, k := range result.Objects {
		all[k.ObjectReference] = k
	}
	return all
}

type report struct {
	Findings []audit.Finding
	Unread   []string
}

// audited runs the audit, and asserts its exit code and its findings, each as "CODE NAME".
func audited(s *world.Story, code int, want []string, flags ...string) (result report) {
	s.Helper()
	ran := s.Keeper(append([]string{"audit", "-o", "json"}, flags...)...)
	if ran.Code != code {
		s.Fatalf("the audit exits %d, want %d\n%s%s", ran.Code, code, ran.Stdout, ran.Stderr)
	}
	s.Check(json.Unmarshal([]byte(ran.Stdout), &result))
	var got []string
	for _, f := range result.Findings {
		about := strings.TrimPrefix(f.Release, s.NS+"/")
		if f.Object != nil {
			about = f.Object.Name
		}
		got = append(got, string(f.Code)+" "+about)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.Fatalf("findings (-want +got):\n%s", diff)
	}
	return result
}

// document is a manifest of one object. Its metadata and its body are YAML in flow style.
func document(apiVersion, kind, metadata, body string) string {
	return "{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: { " + metadata + " }, " + body + " }\n"
}

const (
	keep      = "annotations: {helm.sh/resource-policy: keep}"
	claimSpec = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi } } }"
)

func claim(metadata string) string {
	return document("v1", "PersistentVolumeClaim", metadata, claimSpec)
}

// extra gives the app chart more documents, and no claim of its own.
func extra(documents ...string) world.Values {
	values := world.NoClaim()
	for _, text := range documents {
		values.Extra = append(values.Extra, "# A manifest that starts with a brace would be read as JSON.\n"+text)
	}
	return values
}

func chartKeep() world.Values { return world.Annotated(object.PolicyKey, object.PolicyKeep) }
