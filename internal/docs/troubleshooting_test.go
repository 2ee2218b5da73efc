package docs

import (
	"go/ast"
	"go/token"
	"regexp"
	"strings"
	"testing"
)

func TestTroubleshootingExplainsEveryReason(t *testing.T) {
	page := read(t, "docs/troubleshooting.md")
	// This one is Flux's constant, and so not in the tree.
	constants := map[string]string{"ProgressingReason": "Progressing"}
	var reasons []ast.Expr
	files := token.NewFileSet()
	inspect(t, files, []string{"core", "adapters", "internal"}, isProduct, func(node ast.Node) {
		switch node := node.(type) {
		case *ast.ValueSpec:
			for i, value := range node.Values {
				if text := literal(value); text != "" {
					constants[node.Names[i].Name] = text
				}
			}
		case *ast.CallExpr:
			if name(node.Fun) == "Noticef" {
				reasons = append(reasons, node.Args[1])
			}
		}
	})
	if len(reasons) == 0 {
		t.Fatal("found no call of Noticef")
	}
	for _, expr := range reasons {
		reason := literal(expr) + constants[name(expr)]
		if reason == "" {
			t.Errorf("%s: the reason is neither a string nor a constant", files.Position(expr.Pos()))
		} else if !strings.Contains(page, "\n| `"+reason+"` |") {
			t.Errorf("%s: docs/troubleshooting.md has no row for %s", files.Position(expr.Pos()), reason)
		}
	}
}

func TestTroubleshootingExplainsEveryRefusalOfTheConfinement(t *testing.T) {
	page := read(t, "docs/troubleshooting.md")
	// The manifest folds long messages, so a row is known by their first words.
	refusals := regexp.MustCompile(`message: (Keeper may \w+ \w+)`).FindAllStringSubmatch(read(t, "config/guard/guard.yaml"), -1)
	if len(refusals) == 0 {
		t.Fatal("found no refusal in the manifest")
	}
	for _, refusal := range refusals {
		if !strings.Contains(page, "\n| `"+refusal[1]) {
			t.Errorf("docs/troubleshooting.md has no row for %q", refusal[1])
		}
	}
}
