package docs

import (
	"go/ast"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A scenario names a sample by its path below the folder, or by a glob that does not start with a wildcard.
func TestEverySampleIsUsedByAScenario(t *testing.T) {
	const folder = "config/samples/"
	var patterns []string
	inspect(t, token.NewFileSet(), []string{"test"}, isTest, func(node ast.Node) {
		if lit, ok := node.(*ast.BasicLit); ok {
			if text := literal(lit); strings.HasSuffix(text, ".yaml") && !strings.HasPrefix(text, "*") {
				patterns = append(patterns, strings.TrimPrefix(text, folder))
			}
		}
	})
	err := fs.WalkDir(os.DirFS(filepath.Join(root, folder)), ".", func(sample string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if !slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, sample) // a string that is no pattern names nothing
			return matches
		}) {
			t.Errorf("no test under test/ names %s%s", folder, sample)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
