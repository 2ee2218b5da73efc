package cli_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/internal/cli"
)

var (
	listedFlag    = regexp.MustCompile(`(?m)^  (?:-\w, |    )--([\w-]+)`)
	listedCommand = regexp.MustCompile(`(?m)^  ([\w-]+)  `)
)

// listedUnder returns the names in the paragraph of a help that starts with the title.
func listedUnder(help, title string, row *regexp.Regexp) (names []string) {
	_, rest, _ := strings.Cut(help, "\n\n"+title)
	paragraph, _, _ := strings.Cut(rest, "\n\n")
	for _, match := range row.FindAllStringSubmatch(paragraph, -1) {
		names = append(names, match[1])
	}
	return names
}

func flagNames(flags *pflag.FlagSet) (names []string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names = append(names, flag.Name)
		}
	})
	return names
}

func newRoot() *cobra.Command {
	return cli.NewRoot(adapters.All(), genericiooptions.NewTestIOStreamsDiscard())
}

func withAllBelow(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, below := range cmd.Commands() {
		all = append(all, withAllBelow(below)...)
	}
	return all
}

func TestHelpListsConnectionFlagsApartFromTheCommandsOwn(t *testing.T) {
	for _, cmd := range withAllBelow(newRoot()) {
		t.Run(cmd.CommandPath(), func(t *testing.T) {
			help := offline(t, append(strings.Fields(cmd.CommandPath())[1:], "--help")...).stdout
			own := append(flagNames(cmd.LocalNonPersistentFlags()), "help")
			slices.Sort(own)
			if diff := cmp.Diff(own, listedUnder(help, "Flags:", listedFlag)); diff != "" {
				t.Errorf("its own flags (-want +got):\n%s", diff)
			}
			if diff := cmp.Diff([]string{"context", "kubeconfig", "namespace"}, listedUnder(help, "Connection flags:", listedFlag)); diff != "" {
				t.Errorf("the connection flags (-want +got):\n%s", diff)
			}
			if strings.Contains(help, "--tls-server-name") || !strings.HasSuffix(help, "Use \"keeper options\" for all of kubectl's connection flags.\n") {
				t.Errorf("the help does not leave the other flags to keeper options:\n%s", help)
			}
		})
	}
}

func TestOptionsListsEveryConnectionFlag(t *testing.T) {
	got := offline(t, "options")
	listed := listedUnder(got.stdout, "", listedFlag)
	if diff := cmp.Diff(flagNames(newRoot().PersistentFlags()), listed); diff != "" || got.code != 0 || !slices.Contains(listed, "tls-server-name") {
		t.Errorf("keeper options: %+v (-want +got):\n%s", got, diff)
	}
}

func TestHelpGroupsTheCommands(t *testing.T) {
	help := offline(t, "--help").stdout
	for title, want := range map[string][]string{
		"Foresee":  {"audit", "preview"},
		"Keep ":    {"adopt", "discard", "keep", "list", "post-render", "unkeep", "wait"},
		"Undo":     {"trash"},
		"Set up":   {"install", "run", "uninstall"},
		"Other":    {"completion", "options", "version"},
		"Commands": nil,
	} {
		if diff := cmp.Diff(want, listedUnder(help, title, listedCommand)); diff != "" {
			t.Errorf("under %q (-want +got):\n%s", title, diff)
		}
	}
	if diff := cmp.Diff([]string{"list", "purge", "restore"}, listedUnder(offline(t, "trash").stdout, "Commands:", listedCommand)); diff != "" {
		t.Errorf("the commands of keeper trash (-want +got):\n%s", diff)
	}
}

func TestThePluginsHelpSaysKubectlKeeper(t *testing.T) {
	for _, line := range []string{"--help", "trash list --help"} {
		streams, _, stdout, _ := genericiooptions.NewTestIOStreams()
		cli.Main(t.Context(), adapters.All(), append([]string{"kubectl-keeper"}, strings.Fields(line)...), streams)
		if help := stdout.String(); !strings.Contains(help, `"kubectl keeper options"`) || strings.Contains(help, "\n  keeper ") {
			t.Errorf("kubectl keeper %s:\n%s", line, help)
		}
	}
}
