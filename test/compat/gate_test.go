package compat

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/internal/cli"
	"keeper.dev/keeper/internal/testenv"
)

// The JSON fields and the metrics need a cluster: TestAnUpgradeKeepsWhatAReleaseKept sees to them.
func TestNothingDocumentedGoesWithoutAnUpgradeStep(t *testing.T) {
	eachRelease(t, func(t *testing.T, folder string) {
		today := slices.Concat(declared(t, testenv.RepoRoot()), slices.DeleteFunc(listed(t, folder, "command"), refused))
		demandUpgradeSteps(t, filepath.Base(folder), listed(t, folder, "command", "value", "field", "key", "alert"), today)
	})
}

// The next release's list is read from this page, so a change of its layout must not empty that.
func TestTodaysCommandReferenceCanBeCaptured(t *testing.T) {
	commands := documentedCommands(read(t, testenv.RepoRoot(), "docs", "commands.md"))
	for _, entry := range []string{"command keep", "command --namespace -n", "command install --mode audit", "command run --dependencies secrets"} {
		if !slices.Contains(commands, entry) {
			t.Errorf("%q is not found", entry)
		}
	}
	if unknown := slices.DeleteFunc(commands, func(entry string) bool { return !refused(entry) }); len(unknown) > 0 {
		t.Errorf("the program does not take %q", unknown)
	}
	for _, entry := range []string{"command nosuch", "command keep --nosuch", "command keep --output -x", "command install --mode nosuch"} {
		if !refused(entry) {
			t.Errorf("%q is taken", entry)
		}
	}
}

// listed returns the entries of these kinds in a release's surface.
func listed(t *testing.T, folder string, kinds ...string) (surface []string) {
	t.Helper()
	all := strings.Split(read(t, folder, "surface.txt"), "\n")
	for _, kind := range kinds {
		some := slices.DeleteFunc(slices.Clone(all), func(entry string) bool { return !strings.HasPrefix(entry, kind+" ") })
		if len(some) == 0 {
			t.Fatalf("%s lists no %s", folder, kind)
		}
		surface = append(surface, some...)
	}
	return surface
}

// refused asks today's command line for a command, a flag, and a flag's word or short form.
func refused(entry string) bool {
	cmd, rest, err := cli.NewRoot(adapters.All(), genericiooptions.NewTestIOStreamsDiscard()).Find(strings.Fields(entry)[1:])
	if err != nil || len(rest) == 0 {
		return err != nil
	}
	switch flag := cmd.Flag(strings.TrimPrefix(rest[0], "--")); {
	case flag == nil || len(rest) == 1:
		return flag == nil
	case strings.HasPrefix(rest[1], "-"):
		return rest[1] != "-"+flag.Shorthand
	default:
		return flag.Value.Set(rest[1]) != nil
	}
}

func demandUpgradeSteps(t *testing.T, release string, then, today []string) {
	t.Helper()
	changelog, _ := os.ReadFile(filepath.Join(testenv.RepoRoot(), "CHANGELOG.md")) // without one, nothing may go
	named := upgradeSteps(string(changelog), release)
	for _, entry := range goneInSilence(then, today, named) {
		t.Errorf("release %s had %q. Bring it back, or write \"`NAME` has gone\" under \"### Upgrade steps\" in CHANGELOG.md", release, entry)
	}
	for _, entry := range then {
		if slices.Contains(today, entry) && isNamed(entry, named) {
			t.Errorf("CHANGELOG.md would let %q go, which is still there. Name more of the path of what has gone", entry)
		}
	}
}

var hasGone = regexp.MustCompile("`([^`]+)` has gone")

// upgradeSteps returns what has gone, according to the upgrade steps of the versions after a release.
func upgradeSteps(changelog, release string) (named []string) {
	steps := false
	for line := range strings.Lines(changelog) {
		if strings.HasPrefix(line, "## ") && slices.Contains(strings.Fields(line), release) {
			break
		}
		if strings.HasPrefix(line, "## ") || strings.HasPrefix(line, "### ") {
			steps = strings.TrimSpace(line) == "### Upgrade steps"
		}
		for _, match := range hasGone.FindAllStringSubmatch(line, -1) {
			if steps {
				named = append(named, match[1])
			}
		}
	}
	return named
}

// goneInSilence returns the entries that are gone and not named. What was part of one, as a flag's words, goes with it.
func goneInSilence(then, today, named []string) (gone []string) {
	for _, entry := range then {
		whole := entry[:strings.LastIndex(entry, " ")]
		if slices.Contains(today, entry) || slices.Contains(then, whole) && !slices.Contains(today, whole) {
			continue
		}
		if !isNamed(entry, named) {
			gone = append(gone, entry)
		}
	}
	return gone
}

// isNamed goes by the end of the entry's path, as in `all-secrets`, `--dependencies=all-secrets` or `spec.clearLeaks`.
func isNamed(entry string, named []string) bool {
	words := strings.NewReplacer("[]", "", ".", " ", "=", " ").Replace
	return slices.ContainsFunc(named, func(name string) bool {
		return strings.HasSuffix(words(entry), " "+words(strings.TrimPrefix(name, "keeper ")))
	})
}

func TestOnlyALaterUpgradeStepLetsAnEntryGo(t *testing.T) {
	const changelog = "## Unreleased\n### Upgrade steps\n- `--list=old` has gone, `spec.gone[].field` has gone and `keeper adopt` has gone.\n" +
		"- `keeper keep --force` has gone, and unquoted has gone. Use `mentioned`.\n### Changes\n- `changed` has gone.\n" +
		"## v1 (2026)\n### Upgrade steps\n- `earlier` has gone.\n"
	today := []string{"command run", "command run --list"}
	excused := []string{"command run --list old", "field Retention spec gone field", "command adopt", "command adopt --to"}
	silent := []string{"command run --force", "command run --list bold", "value unquoted", "value mentioned", "value changed", "value earlier"}
	if diff := cmp.Diff(silent, goneInSilence(slices.Concat(today, excused, silent), today, upgradeSteps(changelog, "v1"))); diff != "" {
		t.Error(diff)
	}
}
