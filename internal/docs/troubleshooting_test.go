package docs

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

const root = "../.."

func TestTroubleshootingExplainsEveryReason(t *testing.T) {
	page := read(t, "docs/troubleshooting.md")
	// This one is Flux's constant, and so not in the tree.
	constants := map[string]string{"ProgressingReason": "Progressing"}
	var reasons []ast.Expr
	files := token.NewFileSet()
	inspectProduct(t, files, func(node ast.Node) {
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

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// inspectProduct visits each node of the Go files that are not tests.
func inspectProduct(t *testing.T, files *token.FileSet, visit func(ast.Node)) {
	t.Helper()
	for _, dir := range []string{"core", "adapters", "internal"} {
		err := filepath.WalkDir(filepath.Join(root, dir), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
			if err != nil {
				return err
			}
			for node := range ast.Preorder(file) {
				visit(node)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

// name is that of an identifier, less its package; empty for any other expression.
func name(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.Ident:
		return expr.Name
	case *ast.SelectorExpr:
		return expr.Sel.Name
	}
	return ""
}

// literal is the text of a string literal; empty for any other expression.
func literal(expr ast.Expr) string {
	if lit, ok := expr.(*ast.BasicLit); ok {
		if text, err := strconv.Unquote(lit.Value); err == nil {
			return text
		}
	}
	return ""
}
