// Package cli has Keeper's commands, one to a file.
package cli

//go:generate go run ./gen ../../docs/commands.md

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/cli-runtime/pkg/printers"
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
}

// Run runs one command line and returns its exit code.
func Run(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	return execute(ctx, NewRoot(streams), args, streams)
}

func execute(ctx context.Context, root *cobra.Command, args []string, streams genericiooptions.IOStreams) int {
	root.SetArgs(args)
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
func NewRoot(streams genericiooptions.IOStreams) *cobra.Command {
	e := &env{IOStreams: streams, flags: genericclioptions.NewConfigFlags(true)}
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
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	e.flags.AddFlags(root.PersistentFlags())
	root.AddCommand(newKeep(e), newUnkeep(e), newInstall(e), newUninstall(e), newRun(e), newVersion(e))
	root.AddCommand(newPostRender(e))
	root.AddCommand(newPreview(e))
	root.AddCommand(newList(e), newAudit(e), newAdopt(e))
	e.addCompletion(root)
	return root
}

// say writes one line. Names and notes are users' text, so it disarms terminal escapes.
func say(w io.Writer, format string, args ...any) {
	_ = printers.WriteEscaped(w, fmt.Sprintf(format, args...)+"\n") // nowhere to report a closed stream
}
