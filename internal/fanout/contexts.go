// Package fanout asks the clusters of several kubeconfig contexts the same question, side by side, and sums their answers up.
// It contacts only the contexts that it is given, and only reads.
package fanout

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/suggest"
)

// Choose returns the contexts that the values of --contexts name, in order and each once. A value is a context's
// name, or else a list of names and globs with commas between them. It is an error if one of those matches nothing.
func Choose(available, values []string) ([]string, error) {
	var chosen []string
	for _, value := range values {
		patterns := strings.Split(value, ",")
		if slices.Contains(available, value) {
			patterns = []string{value}
		}
		for _, pattern := range patterns {
			found, err := matching(available, pattern)
			if err != nil {
				return nil, err
			}
			chosen = append(chosen, found...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(chosen))), nil
}

func matching(available []string, pattern string) (found []string, err error) {
	if !slices.Contains(available, pattern) {
		pattern = strings.TrimSpace(pattern)
	}
	if slices.Contains(available, pattern) {
		return []string{pattern}, nil
	}
	// An empty one is usually a variable of a script that was not set.
	if pattern == "" {
		return nil, fmt.Errorf("--contexts has an empty name; the kubeconfig has %s", describeAvailable(available))
	}
	// A star also has to match the slash in a name such as arn:aws:eks:REGION:ACCOUNT:cluster/prod.
	withoutSlashes := strings.NewReplacer("/", "\x00").Replace
	for _, name := range available {
		matches, err := path.Match(withoutSlashes(pattern), withoutSlashes(name))
		if err != nil {
			return nil, fmt.Errorf("--contexts %q is neither a context's name nor a valid glob", pattern)
		}
		if matches {
			found = append(found, name)
		}
	}
	if len(found) > 0 {
		return found, nil
	}
	if hint := suggest.Hint(pattern, available); hint != "" {
		return nil, fmt.Errorf("no context matches %q%s", pattern, hint)
	}
	return nil, fmt.Errorf("no context matches %q; the kubeconfig has %s", pattern, describeAvailable(available))
}

func describeAvailable(available []string) string {
	if len(available) == 0 {
		return "no contexts"
	}
	return phrase.Some(slices.Sorted(slices.Values(available)), mostNamed)
}

// commandStart finds a command at the start of a text, or after the colon that leads up to it.
var commandStart = regexp.MustCompile(`(^|: |&& )(keeper|kubectl|flux|helm) `)

// InContext makes the commands in each text name the context, so that pasting one cannot hit a namesake in the current cluster.
func InContext(name string, texts ...*string) {
	for _, text := range texts {
		*text = commandStart.ReplaceAllStringFunc(*text, func(start string) string {
			if strings.HasSuffix(start, "helm ") {
				return start + phrase.Command("--kube-context", name) + " "
			}
			return start + phrase.Command("--context", name) + " "
		})
	}
}
