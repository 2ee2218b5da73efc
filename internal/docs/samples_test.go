package docs

import (
	"go/ast"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A scenario names a sample by its path below the folder, or by a glob that does not start with a wildcard.
// Or it runs the command of the manual that copies the sample's whole folder.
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
	copying, pages := regexp.MustCompile(`(?m)^cp -R.*`+folder+`(\w+)`), read(t, "docs/install.md")+read(t, "docs/tutorial.md")
	var copied []string
	for _, command := range copying.FindAllStringSubmatch(pages, -1) {
		copied = append(copied, command[1])
	}
	err := fs.WalkDir(os.DirFS(filepath.Join(root, folder)), ".", func(sample string, entry fs.DirEntry, err error) error {
		if slices.Contains(copied, sample) {
			return fs.SkipDir
		}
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
