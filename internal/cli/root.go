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
		Short: "Stop losing data to your own Kubernetes tools",
		Long: `Keeper stops Helm, Flux, Argo CD, Fleet and kubectl from deleting data by accident.

An app is what one tool installs and removes together: a Helm release, a Flux
Kustomization or an Argo CD Application. A mark is an annotation, such as
keeper.dev/keep=true, that asks for an object to be kept. The guard is the
admission policy by which the API server refuses to delete a kept object.`,
		Example: `  # See which claims one deletion could lose, with nothing installed
  keeper audit -A

  # Keep a claim
  keeper keep pvc/db-data -n shop

  # Get back a claim that nobody kept
  keeper trash restore pvc/db-data -n shop`,
		SilenceUsage: true, SilenceErrors: true, PersistentPreRunE: refuseEmptyPlace,
	}
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	root.SetFlagErrorFunc(explainFlagError)
	root.SetUsageFunc(e.printUsage)
	e.flags.AddFlags(root.PersistentFlags())
	addGroup(root, "foresee", "Foresee what would be deleted", newAudit(e), newPreview(e))
	addGroup(root, "keep", "Keep objects, whatever removes them", newKeep(e), newUnkeep(e), newWait(e), newList(e), newAdopt(e), newDiscard(e), newPostRender(e))
	addGroup(root, "undo", "Undo the deletion of a claim", newTrash(e))
	addGroup(root, "setup", "Set up Keeper in a cluster", newInstall(e), newUninstall(e), newRun(e))
	addGroup(root, "other", "Other commands", newOptions(e), newVersion(e))
	root.SetCompletionCommandGroupID("other")
	e.addCompletion(root)
	return root
}
