package install

import (
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// pruneKey tells a Flux Kustomization whether to delete an object that has left its source.
const pruneKey = "kustomize.toolkit.fluxcd.io/prune"

// Export writes the parts as one YAML stream. The CRDs and the Namespace are not to be
// pruned, since that would take along every policy and Retention, and whatever else is in them.
func Export(w io.Writer, parts ...Part) error {
	for _, part := range parts {
		for _, object := range part.Objects {
			if part.Name == CRDPart || part.Name == NamespacePart {
				object = object.DeepCopy()
				if err := unstructured.SetNestedField(object.Object, "disabled", "metadata", "annotations", pruneKey); err != nil {
					return err
				}
			}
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
