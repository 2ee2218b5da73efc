package preview

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/phrase"
)

// mostNamed bounds the things that one sentence names.
const mostNamed = 6

// mayAlso adds an effect that cannot be predicted, and note something that is certain.
func (w *walk) mayAlso(about core.Ref, format string, args ...any) {
	w.unpredictable = append(w.unpredictable, Remark{Ref: about, Message: fmt.Sprintf(format, args...)})
}

func (w *walk) note(about core.Ref, format string, args ...any) {
	w.notes = append(w.notes, Remark{Ref: about, Message: fmt.Sprintf(format, args...)})
}

// elsewhere adds a deletion in another cluster. The command may be empty.
func (w *walk) elsewhere(about core.Ref, message, command string) {
	w.unpredictable = append(w.unpredictable, Remark{Ref: about, Message: message, Command: command, OtherCluster: true})
}

// command is one of Keeper's, about an object or a release.
func command(verb string, ref core.Ref) string {
	kind := strings.ToLower(ref.GroupKind().String())
	if ref.GroupKind() == core.ClaimKind {
		kind = "pvc"
	}
	words := []string{"keeper", verb, kind + "/" + ref.Name}
	if ref.Namespace != "" {
		words = append(words, "-n", ref.Namespace)
	}
	return core.Command(words...)
}

// commandOn is for keep and unkeep, which take a parent for its release unless told otherwise.
func commandOn(verb string, o *core.Object) string {
	if drives(o) {
		return command(verb, o.Ref) + " --itself"
	}
	return command(verb, o.Ref)
}

// disarm keeps users' text on its line and away from the terminal's controls. Unlike core.OneLine, it never shortens a name.
func disarm(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return '?'
	}, text)
}

// verdict sums a preview up in one line.
func (r *Result) verdict() string {
	s := r.Summary
	parts := []string{phrase.Count(s.Deleted, "object") + " would be deleted"}
	if s.Deleted == 0 {
		parts[0] = "No object would be deleted"
	}
	for _, part := range []struct {
		n    int
		says string
	}{{s.Stays, "would stay"}, {s.Refused, "would refuse"}, {s.Unknown, "could not be read"}} {
		if part.n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.n, part.says))
		}
	}
	return strings.Join(parts, ", ") + ". Nothing was changed."
}

// describeGaps gives one sentence for the kinds that share a namespace and a cause. The gaps are in that order.
func describeGaps(gaps []Gap) []string {
	var sentences, kinds []string
	for i, gap := range gaps {
		if gap.Name != "" {
			sentences = append(sentences, fmt.Sprintf("%s: %s.", core.Ref{Kind: gap.Kind, Namespace: gap.Namespace, Name: gap.Name}, gap.Why))
			continue
		}
		if gap.MayHideData {
			kinds = slices.Insert(kinds, 0, gap.Kind)
		} else {
			kinds = append(kinds, gap.Kind)
		}
		if next := gaps[min(i+1, len(gaps)-1)]; i+1 < len(gaps) && next.Name == "" && next.Namespace == gap.Namespace && next.Why == gap.Why {
			continue
		}
		where := "In namespace " + gap.Namespace
		if gap.Namespace == "" {
			where = "Across the cluster"
		}
		sentences, kinds = append(sentences, fmt.Sprintf("%s, %s: %s.", where, phrase.Some(kinds, mostNamed), gap.Why)), nil
	}
	return sentences
}
