package cli

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keeper.dev/keeper/internal/terminal"
)

// everydayFlags are those of kubectl's connection flags that each command's help shows. keeper options has the rest.
var everydayFlags = []string{"namespace", "context", "kubeconfig"}

// addGroup adds commands that the help lists together, under a title.
func addGroup(root *cobra.Command, id, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: id, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = id
	}
	root.AddCommand(commands...)
}

// printUsage prints the part of a command's help that follows its description.
// Cobra's own would bury the command's few flags among kubectl's many.
func (e *env) printUsage(cmd *cobra.Command) error {
	w, root := cmd.OutOrStderr(), cmd.Root()
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(w, "Usage:\n  %s COMMAND\n", cmd.CommandPath())
	} else {
		fmt.Fprintf(w, "Usage:\n  %s\n", cmd.UseLine())
	}
	if cmd.HasExample() {
		fmt.Fprintf(w, "\nExamples:\n%s\n", cmd.Example)
	}
	for _, group := range cmd.Groups() {
		printCommands(w, cmd, group)
	}
	printCommands(w, cmd, &cobra.Group{Title: "Commands"})

	// A command may have a flag of its own under one of kubectl's names, as trash restore has --as.
	isKubectls := func(flag *pflag.Flag) bool { return root.PersistentFlags().Lookup(flag.Name) == flag }
	e.printFlags(w, "Flags", cmd.LocalFlags(), func(flag *pflag.Flag) bool { return !isKubectls(flag) })
	e.printFlags(w, "Connection flags", root.PersistentFlags(), func(flag *pflag.Flag) bool { return slices.Contains(everydayFlags, flag.Name) })

	fmt.Fprintln(w)
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(w, "Use \"%s COMMAND --help\" for more about a command.\n", cmd.CommandPath())
	}
	fmt.Fprintf(w, "Use \"%s options\" for all of kubectl's connection flags.\n", root.CommandPath())
	return nil
}

// printCommands lists the parent's commands of one group, if it has any.
func printCommands(w io.Writer, parent *cobra.Command, group *cobra.Group) {
	commands := slices.DeleteFunc(slices.Clone(parent.Commands()), func(cmd *cobra.Command) bool {
		return cmd.GroupID != group.ID || !cmd.IsAvailableCommand()
	})
	if len(commands) > 0 {
		fmt.Fprintf(w, "\n%s:\n", group.Title)
	}
	for _, cmd := range commands {
		fmt.Fprintf(w, "  %-*s  %s\n", cmd.NamePadding(), cmd.Name(), cmd.Short)
	}
}

// printFlags lists the flags that pass the test, if any does.
func (e *env) printFlags(w io.Writer, title string, flags *pflag.FlagSet, test func(*pflag.Flag) bool) {
	shown := pflag.NewFlagSet(title, pflag.ContinueOnError)
	flags.VisitAll(func(flag *pflag.Flag) {
		if test(flag) {
			shown.AddFlag(flag)
		}
	})
	if shown.HasAvailableFlags() {
		fmt.Fprintf(w, "\n%s:\n%s", title, e.flagUsages(shown))
	}
}

func (e *env) flagUsages(flags *pflag.FlagSet) string {
	return flags.FlagUsagesWrapped(terminal.Of(e.Out).Width)
}
