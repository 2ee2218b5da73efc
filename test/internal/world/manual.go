package world

import (
	"os"
	"path/filepath"
	"strings"

	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/internal/testenv/toolbox"
)

// Blocks returns the code blocks under a heading of a page in docs/, with the story's namespace for "shop".
func (s *Story) Blocks(page, heading string) []string {
	s.Helper()
	blocks := s.blocks(page, heading)
	for i, code := range blocks {
		blocks[i] = strings.ReplaceAll(code, "-n shop", "-n "+s.NS)
	}
	return blocks
}

// Block returns one of them as it stands.
func (s *Story) Block(page, heading string, n int) string {
	s.Helper()
	return s.blocks(page, heading)[n]
}

func (s *Story) blocks(page, heading string) (blocks []string) {
	s.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.RepoRoot(), "docs", page))
	s.Check(err)
	_, section, _ := strings.Cut(string(text), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for i, part := range strings.Split(section, "```") {
		if _, code, _ := strings.Cut(part, "\n"); i%2 == 1 {
			blocks = append(blocks, code)
		}
	}
	if len(blocks) == 0 {
		s.Fatalf("docs/%s has no code under %q", page, heading)
	}
	return blocks
}

// Shell runs a script up to its first failure, with helm, kubectl, and keeper under each of its names, on PATH.
func (h Helm) Shell(script string) Ran {
	h.Helper()
	dir := h.TempDir()
	for name, program := range map[string]string{
		"helm": h.program(), "kubectl": h.Tool(toolbox.Kubectl),
		"keeper": h.keeper, "kubectl-keeper": h.keeper, "kubectl_complete-keeper": h.keeper,
	} {
		h.Check(os.Symlink(program, filepath.Join(dir, name)))
	}
	return h.Exec([]string{"PATH=" + dir + string(os.PathListSeparator) + os.Getenv("PATH")}, "sh", "-ec", script)
}
