package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

func newOptions(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "options",
		Short: "List kubectl's connection flags, which every command takes",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintf(e.Out, "Every command takes kubectl's connection flags:\n\n%s", e.flagUsages(cmd.Root().PersistentFlags()))
		},
	}
}
