package cli

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

// kubectl runs the first of these for `kubectl keeper`, and the second to complete such a line.
const (
	pluginName           = "kubectl-keeper"
	pluginCompletionName = "kubectl_complete-keeper"
)

var exampleCommand = regexp.MustCompile(`(?m)(^ +|\$\()keeper `)

// Main is Run for a whole command line. The program's name says whether it serves as a plugin of kubectl's.
func Main(ctx context.Context, line []string, streams genericiooptions.IOStreams) int {
	root, args := NewRoot(streams), line[1:]
	switch strings.TrimSuffix(filepath.Base(line[0]), ".exe") {
	case pluginName:
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl keeper"}
		root.CompletionOptions.DisableDefaultCmd = true
		for _, cmd := range root.Commands() {
			cmd.Example = exampleCommand.ReplaceAllString(cmd.Example, "${1}kubectl keeper ")
		}
	case pluginCompletionName:
		args = slices.Concat([]string{cobra.ShellCompRequestCmd}, args)
	}
	return execute(ctx, root, args, streams)
}
