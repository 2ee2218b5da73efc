package preview

import (
	"fmt"
	"slices"
	"strings"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// verdict sums a preview up in one line.
func verdict(r *cascade.Result) string {
	// The tree of a deletion shows what could not be read. That of a change can be empty all the same.
	doubted := r.Target.Fate == cascade.Changed && r.MayTake() != cascade.RiskNone
	if doubted || slices.ContainsFunc(r.Unpredictable, func(remark cascade.Remark) bool { return remark.Risk != cascade.RiskNone }) {
		return counts(r) + " Data may go too; that cannot be told. Nothing was changed."
	}
	return counts(r) + " Nothing was changed."
}

func counts(r *cascade.Result) string {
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
	return strings.Join(parts, ", ") + "."
}

// describeGaps gives one sentence for the kinds that share a namespace and a cause. The gaps are in that order.
func describeGaps(gaps []cascade.Gap) []string {
	var sentences, kinds []string
	for i, gap := range gaps {
		if gap.Name != "" {
			sentences = append(sentences, fmt.Sprintf("%s: %s.", object.Ref{Kind: gap.Kind, Namespace: gap.Namespace, Name: gap.Name}, gap.Why))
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
