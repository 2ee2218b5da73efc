package manifest

import (
	"errors"
	"fmt"
)

// Admit refuses YAML that is past the limits, before another parser is given it. It leaves the syntax to that parser.
func Admit(text string) error {
	if err := checkDocuments(text); err != nil {
		return err
	}
	var b budget
	for i, c := range split(text) {
		if err := b.admit(c.lead + c.text); err != nil && !errors.Is(err, errSyntax) {
			return fmt.Errorf("document %d %w", i+1, err)
		}
	}
	return nil
}
