package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/audit"
	"keeper.dev/keeper/internal/inventory"
	"keeper.dev/keeper/internal/terminal"
)

// These bound the text. The JSON has everything.
const (
	mostClaimsShown  = 15
	mostThreatsShown = 3
	// mostNotesShown is for each code.
	mostNotesShown = 3
)

var meanings = map[audit.Standing]string{
	audit.Exposed:    "one deletion loses the disk",
	audit.Unknown:    "it cannot be told from what could be read",
	audit.Covered:    "the disk would go to the trash",
	audit.Retained:   "the disk would stay, by its reclaim policy",
	audit.Kept:       "the API server refuses to delete the claim",
	audit.Disposable: "temporary, or marked as not to be kept",
	audit.Unbound:    "no volume, so no data yet",
}

func printPicture(w io.Writer, screen terminal.Screen, picture audit.Picture, inv *inventory.Inventory) {
	switch {
	case picture.Summary == nil:
		say(w, "The claims in %s cannot be listed, so it is not known what is exposed.\n", scopeOf(inv))
		return
	case len(picture.Claims) == 0:
		say(w, "There are no claims in %s.\n", scopeOf(inv))
		return
	}
	say(w, "%s in %s", amount(picture.Claims), scopeOf(inv))
	width := len(fmt.Sprint(len(picture.Claims)))
	for _, standing := range audit.Standings() {
		total, style := picture.Summary[standing], terminal.Plain
		if total.Claims == 0 && standing != audit.Exposed && standing != audit.Covered && standing != audit.Kept {
			continue
		}
		if total.Claims > 0 {
			style = map[audit.Standing]terminal.Style{audit.Exposed: terminal.Alarm, audit.Unknown: terminal.Yellow}[standing]
		}
		fmt.Fprintf(w, "  %s  %*d  %7s  %s\n", screen.Paint(style, fmt.Sprintf("%-10s", standing)), width, total.Claims, roughSize(total.Bytes), meanings[standing])
	}
	fmt.Fprintln(w)
	// The exposed claims come first.
	if exposed := picture.Claims[:picture.Summary[audit.Exposed].Claims]; len(exposed) > 0 {
		printExposed(w, screen, exposed, inv)
	}
}

func printExposed(w io.Writer, screen terminal.Screen, exposed []audit.Claim, inv *inventory.Inventory) {
	const indent = "    "
	fmt.Fprintln(w, screen.Paint(terminal.Bold, "Exposed, the largest first. In A > B, deleting either deletes the claim."))
	shown := exposed[:min(mostClaimsShown, len(exposed))]
	for _, claim := range shown {
		say(w, "  %s/%s, %s", claim.Namespace, claim.Name, roughSize(claim.Bytes))
		for _, text := range describeThreats(claim.Threats, len(inv.Unread) == 0) {
			for i, line := range screen.Wrap(text, len(indent)+2) {
				say(w, "%s%s%s", indent, strings.Repeat("  ", min(i, 1)), line)
			}
		}
	}
	scope := "-n " + inv.Namespace
	if inv.Namespace == "" {
		scope = "-A"
	}
	if rest := exposed[len(shown):]; len(rest) > 0 {
		say(w, "  and %s more, which -o json lists", amount(rest))
	}
	say(w, "For policies that keep them: keeper audit %s --suggest\n", scope)
}

// describeThreats leaves out a threat that begins with a link of a longer one.
func describeThreats(threats []audit.Threat, allRead bool) (lines []string) {
	var links []object.Ref
	for _, threat := range threats {
		if len(threat.Chain) > 0 && slices.Contains(links, threat.Chain[0]) {
			continue
		}
		links = append(links, threat.Chain...)
		parts := append([]string{"goes " + threat.When}, phrase.Names(threat.Chain[min(1, len(threat.Chain)):])...)
		lines = append(lines, strings.Join(parts, " > "))
	}
	switch {
	case len(lines) > mostThreatsShown+1:
		return append(lines[:mostThreatsShown], fmt.Sprintf("and in %d more ways", len(lines)-mostThreatsShown))
	case len(lines) > 0:
		return lines
	case allRead:
		return []string{"goes when it or its Namespace is deleted; no app here does that"}
	}
	return []string{"goes when it or its Namespace is deleted, and may with an app that could not be read"}
}

// amount gives "2 claims (3Gi)".
func amount(claims []audit.Claim) string {
	var bytes int64
	for _, claim := range claims {
		bytes += claim.Bytes
	}
	return fmt.Sprintf("%s (%s)", phrase.Count(len(claims), "claim"), roughSize(bytes))
}

// roughSize is exact where that is short. A sum of sizes in mixed units is not.
func roughSize(bytes int64) string {
	const longest = len("1000Gi")
	if exact := resource.NewQuantity(bytes, resource.BinarySI).String(); len(exact) <= longest {
		return exact
	}
	size, units := float64(bytes)/1024, []string{"Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}
	for ; size >= 1024; size /= 1024 {
		units = units[1:]
	}
	return fmt.Sprintf("%.1f%s", size, units[0])
}
