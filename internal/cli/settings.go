package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core"
)

// addSettingsFlags adds the flags that install and run share. The function that
// it returns applies those that were given, and leaves the other settings alone.
func addSettingsFlags(cmd *cobra.Command) func(*core.Settings) {
	flags := cmd.Flags()
	mode := newChoice(cmd, "mode", "", "in audit mode the guard only warns and the controller only reports", "enforce", "audit")
	sealing := newChoice(cmd, "sealing", "", "seal a record at each revision, or only once an uninstall has begun", "early", "late")
	include, exclude, dialects := &words{check: checkNamespace}, &words{check: checkNamespace}, &words{check: checkDialect}
	flags.Var(include, "include-namespaces", "act only in these namespaces (default: all)")
	flags.Var(exclude, "exclude-namespaces", "never act in these namespaces")
	flags.Var(dialects, "dialects", "whose markers to honour: "+strings.Join(core.DialectNames(core.Dialects()), ", ")+" (default: all)")

	return func(s *core.Settings) {
		if flags.Changed("mode") {
			s.Audit = mode.value == "audit"
		}
		if flags.Changed("sealing") {
			s.Sealing = v1alpha1.Sealing(sealing.value)
		}
		if flags.Changed("include-namespaces") {
			s.Include = include.values
		}
		if flags.Changed("exclude-namespaces") {
			s.Exclude = exclude.values
		}
		if flags.Changed("dialects") {
			s.Dialects = nil
			for _, name := range dialects.values {
				s.Dialects = append(s.Dialects, core.Dialect(name))
			}
		}
	}
}

func checkNamespace(name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("%q is not the name of a namespace; patterns are not supported", name)
	}
	return nil
}

func checkDialect(name string) error {
	if known := core.DialectNames(core.Dialects()); !slices.Contains(known, name) {
		return fmt.Errorf("%q is not one of %s", name, strings.Join(known, ", "))
	}
	return nil
}
