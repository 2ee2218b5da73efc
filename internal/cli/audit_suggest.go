package cli

import (
	"fmt"
	"io"
	"strings"

	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/audit"
	"keeper.dev/keeper/internal/inventory"
	"keeper.dev/keeper/internal/terminal"
)

// printSuggestion writes nothing but YAML. All that it has to say besides is in comments.
func printSuggestion(w io.Writer, s audit.Suggestion, inv *inventory.Inventory) error {
	var out strings.Builder
	if len(s.Policies) == 0 {
		comment(&out, "The audit of %s has found nothing that needs a policy.", scopeOf(inv))
	} else {
		comment(&out, "Policies that close what the audit of %s has found. They add to those that you have.", scopeOf(inv))
	}
	if unread := incomplete(inv.Unread); unread != nil {
		comment(&out, "More may be needed, since %s.", unread)
	}
	if s.First != "" {
		comment(&out, "%s", s.First)
	}
	for _, open := range s.Open {
		about := ""
		if len(open.About) > 0 {
			about = " (" + phrase.Some(open.About, 3) + ")"
		}
		out.WriteString("#\n")
		comment(&out, "No policy closes %s%s, because %s.", phrase.Count(open.Count, string(open.Code)+" finding"), about, open.Why)
	}
	for _, p := range s.Policies {
		metadata := map[string]string{"name": p.Ref.Name}
		if p.Ref.Namespace != "" {
			metadata["namespace"] = p.Ref.Namespace
		}
		document, err := yaml.Marshal(map[string]any{"apiVersion": v1alpha1.GroupVersion.String(), "kind": p.Ref.Kind, "metadata": metadata, "spec": p.Spec})
		if err != nil {
			return fmt.Errorf("write %s: %w", p.Ref, err)
		}
		out.WriteString("---\n")
		comment(&out, "%s", p.Comment)
		out.Write(document)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// comment sees that no name can end the comment's line.
func comment(out *strings.Builder, format string, args ...any) {
	const width, lead = 100, "# "
	words := strings.Fields(fmt.Sprintf(format, args...))
	for i, word := range words {
		words[i] = phrase.OneLine(word)
	}
	for _, line := range (terminal.Screen{Width: width}).Wrap(strings.Join(words, " "), len(lead)) {
		out.WriteString(lead + line + "\n")
	}
}
