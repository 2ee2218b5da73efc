package install

import (
	"fmt"
	"io"

	"sigs.k8s.io/yaml"
)

// Export writes the parts as one YAML stream.
func Export(w io.Writer, parts ...Part) error {
	for _, part := range parts {
		for _, object := range part.Objects {
			text, err := yaml.Marshal(object)
			if err != nil {
				return err
			}
			if _, err := fmt.Fprintf(w, "---\n%s", text); err != nil {
				return err
			}
		}
	}
	return nil
}
