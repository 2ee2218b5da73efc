// Command gen writes the command reference from the commands' help.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/internal/cli"
)

const preface = `<!-- Generated from the help by "make generate". Do not edit. -->

# Commands

Name objects as KIND/NAME, with kubectl's kind names, and a Helm release as release/NAME.
The exit code is 0 when done, 1 on an error, and 2 when a check has found something.

On PATH under the name kubectl-keeper, the program works as "kubectl keeper". A second link to it,
kubectl_complete-keeper, gives that completion; "make build" makes both. For keeper itself,
"keeper completion SHELL" prints the script. Output has colour only on a terminal, and none with NO_COLOR.
`

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: gen FILE")
	}
	if err := os.WriteFile(os.Args[1], reference(), 0o644); err != nil {
		log.Fatal(err)
	}
}

func reference() []byte {
	root := cli.NewRoot(adapters.All(), genericiooptions.NewTestIOStreamsDiscard())
	// kubectl's default for this is a path of whoever runs the generator.
	root.PersistentFlags().Lookup("cache-dir").DefValue = "~/.kube/cache"

	out := bytes.NewBufferString(preface)
	for _, group := range root.Groups() {
		fmt.Fprintf(out, "\n| %s | What it does |\n|---|---|\n", group.Title)
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				fmt.Fprintf(out, "| [%s](#keeper-%[1]s) | %s |\n", cmd.Name(), cmd.Short)
			}
		}
	}
	for _, cmd := range root.Commands() {
		describe(out, cmd)
	}
	fmt.Fprintf(out, "\n## Flags of every command\n\nThese are kubectl's connection flags, which `keeper options` lists.\n%s", flagTable(root.PersistentFlags()))
	return out.Bytes()
}

func describe(out *bytes.Buffer, cmd *cobra.Command) {
	text := cmd.Long
	if text == "" {
		text = cmd.Short + "."
	}
	fmt.Fprintf(out, "\n## %s\n\n```text\n%s %s\n\n%s\n```\n", cmd.CommandPath(), cmd.Parent().CommandPath(), cmd.Use, text)
	if cmd.Example != "" {
		fmt.Fprintf(out, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"))
	}
	out.WriteString(flagTable(cmd.NonInheritedFlags()))
	for _, below := range cmd.Commands() {
		describe(out, below)
	}
}

func flagTable(flags *pflag.FlagSet) string {
	var rows strings.Builder
	cell := strings.NewReplacer("|", `\|`, "\n", " ").Replace
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		kind, usage := pflag.UnquoteUsage(flag)
		name := strings.TrimSpace("--" + flag.Name + " " + kind)
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		preset := ""
		if value := flag.DefValue; value != "" && value != "false" && value != "[]" {
			preset = "`" + value + "`"
		}
		fmt.Fprintf(&rows, "| `%s` | %s | %s |\n", cell(name), cell(preset), cell(usage))
	})
	if rows.Len() == 0 {
		return ""
	}
	return "\n| Flag | Default | Meaning |\n|---|---|---|\n" + rows.String()
}
