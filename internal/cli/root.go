// Package cli has Keeper's commands, one to a file.
package cli

//go:generate go run ./gen ../../docs/commands.md

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"keeper.dev/keeper/core/app"
)

// Exit codes.
const (
	exitDone  = 0
	exitError = 1
	exitFound = 2
)

// errFound ends a check that found something. The command has already said what.
var errFound = errors.New("the check found something")

// env is what every command has.
type env struct {
	genericiooptions.IOStreams
	flags *genericclioptions.ConfigFlags
	tools *app.Tools
}

// Main runs a command line, which starts with the program's name, and returns its exit code.
func Main(ctx context.Context, tools *app.Tools, line []string, streams genericiooptions.IOStreams) int {
	root := NewRoot(tools, streams)
	root.SetArgs(asPlugin(root, line[0], line[1:]))
	switch err := root.ExecuteContext(ctx); {
	case errors.Is(err, errFound):
		return exitFound
	case err != nil:
		say(streams.ErrOut, "Error: %v", err)
		return exitError
	}
	return exitDone
}

// NewRoot returns the tree of commands.
func NewRoot(tools *app.Tools, streams genericiooptions.IOStreams) *cobra.Command {
	e := &env{IOStreams: streams, tools: tools, flags: genericclioptions.NewConfigFlags(true)}
	root := &cobra.Command{
		Use:   "keeper",
		Short: `Make "keep this object" hold in Kubernetes`,
		Long: `Keeper makes "keep this object" hold in Kubernetes: a marked object survives
whatever removes its Helm release, and the removal still finishes.`,
		SilenceUsage: true, SilenceErrors: true,
	}
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	root.SetFlagErrorFunc(explainFlagError)
	e.flags.AddFlags(root.PersistentFlags())
	root.AddCommand(newKeep(e), newUnkeep(e), newDiscard(e), newTrash(e), newAdopt(e), newList(e), newAudit(e), newPreview(e), newPostRender(e),
		newInstall(e), newUninstall(e), newRun(e), newVersion(e))
	e.addCompletion(root)
	return root
}
