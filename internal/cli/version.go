package cli

import (
	"github.com/spf13/cobra"

	"keeper.dev/keeper/internal/version"
)

func newVersion(e *env) *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print Keeper's version", Example: "  keeper version -o json", Args: cobra.NoArgs}
	output := newOutput(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		if output.value == "json" {
			return printJSON(e.Out, struct {
				Version string `json:"version"`
			}{version.Get()})
		}
		say(e.Out, "keeper %s", version.Get())
		return nil
	}
	return cmd
}
