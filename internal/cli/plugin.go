package cli

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// kubectl runs the first of these for `kubectl keeper`, and the second to complete such a line.
const (
	pluginName           = "kubectl-keeper"
	pluginCompletionName = "kubectl_complete-keeper"
)

var exampleCommand = regexp.MustCompile(`(?m)(^ +|\$\()keeper `)

// asPlugin fits the commands to kubectl if the program's name says that it serves as a plugin, and returns the arguments to run.
func asPlugin(root *cobra.Command, program string, args []string) []string {
	switch strings.TrimSuffix(filepath.Base(program), ".exe") {
	case pluginName:
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl keeper"}
		root.CompletionOptions.DisableDefaultCmd = true
		prefixExamples(root)
	case pluginCompletionName:
		args = slices.Concat([]string{cobra.ShellCompRequestCmd}, args)
	}
	return args
}

// prefixExamples makes the examples of a command, and of those below it, say kubectl keeper.
func prefixExamples(cmd *cobra.Command) {
	cmd.Example = exampleCommand.ReplaceAllString(cmd.Example, "${1}kubectl keeper ")
	for _, below := range cmd.Commands() {
		prefixExamples(below)
	}
}
