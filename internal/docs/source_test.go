package docs

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const root = "../.."

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func isTest(path string) bool    { return strings.HasSuffix(path, "_test.go") }
func isProduct(path string) bool { return strings.HasSuffix(path, ".go") && !isTest(path) }

// inspect visits each node of the chosen Go files under the folders.
func inspect(t *testing.T, files *token.FileSet, dirs []string, chosen func(path string) bool, visit func(ast.Node)) {
	t.Helper()
	for _, dir := range dirs {
		err := filepath.WalkDir(filepath.Join(root, dir), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !chosen(path) {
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
