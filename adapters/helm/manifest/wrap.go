package manifest

import (
	"regexp"
	"strconv"
	"strings"

	"keeper.dev/keeper/core/object"
)

// Uninstall reads the policy of the top-level document and skips it. Upgrade and
// rollback flatten the List and so compute the same patch as without it. A policy
// written into the document itself would make the next upgrade erase the live one.

// Terraform's Helm provider (3.1) and helm-diff redact a document by its top-level
// kind. So a Secret's List has the kind Secret: those tools then drop its items,
// while for Helm, Fleet and kubectl it is the items that make a document a list.

const (
	sealKey     = "keeper.dev/seal"
	listStart   = "apiVersion: v1\nkind: List\nmetadata:\n  name: "
	secretStart = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: "
	itemsLine   = "items:\n"
)

// listHeader opens a List for one object, up to its items. Uninstall prints the List's kind and name.
func listHeader(e Entry, keep bool, seal Seal) string {
	header := listStart + strconv.QuoteToASCII(e.Kind+"/"+e.Name) + "\n"
	if e.isSecret() {
		header = secretStart + strconv.QuoteToASCII(e.Name) + "\n"
		if e.Namespace != "" {
			header += "  namespace: " + strconv.QuoteToASCII(e.Namespace) + "\n"
		}
	}
	if keep {
		header += "  annotations:\n    " + object.PolicyKey + ": keep\n"
	}
	if seal != "" {
		header += "    " + sealKey + ": " + string(seal) + "\n"
	}
	return header
}

// anyHeader matches what listHeader writes, with the cause of the seal, if any, as its group.
var anyHeader = `\A(?:` + listStart + `|` + secretStart + `).*\n(?:  namespace: .*\n)?(?:  annotations:\n    ` +
	regexp.QuoteMeta(object.PolicyKey) + `: keep\n(?:    ` + regexp.QuoteMeta(sealKey) + `: ([a-z]+)\n)?)?`

var wrapHeader = regexp.MustCompile(anyHeader + itemsLine + "- ")

func wrap(body string, e Entry, seal Seal) string {
	return listHeader(e, true, seal) + itemsLine + asItem(body)
}

// asItem indents text as the one item of a YAML sequence. Empty lines stay empty.
func asItem(body string) string {
	var out strings.Builder
	indent := "- "
	for line := range strings.Lines(body) {
		if line != "\n" {
			out.WriteString(indent)
		}
		out.WriteString(line)
		indent = "  "
	}
	return out.String()
}

func unwrap(text string) (body string, seal Seal, ok bool) {
	header := wrapHeader.FindStringSubmatch(text)
	if header == nil || header[1] == "" {
		return "", "", false
	}
	var out strings.Builder
	for line := range strings.Lines("  " + text[len(header[0]):]) {
		out.WriteString(strings.TrimPrefix(line, "  "))
	}
	// The seal outlives the text, which must not stay in memory for it: it can hold secrets.
	return out.String(), Seal(strings.Clone(header[1])), true
}
