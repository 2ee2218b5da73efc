package postrender

import (
	"crypto/sha256"
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/object"
)

// filenameKey is an annotation that Helm 4 adds before it post-renders, and removes afterwards.
const filenameKey = "postrenderer.helm.sh/postrender-filename"

type verdict int

const (
	leave verdict = iota
	keep
	release
)

// rendered is as much of an object as a verdict needs.
type rendered struct {
	manifest.Entry
	verdict verdict
	// inHook is true if Helm runs the whole document as a hook.
	inHook bool
	// digest covers all but the policy.
	digest [sha256.Size]byte
	// defines is set for a CRD.
	defines *kind
	// volume is the one that a claim asks for, and claim the one that a volume is reserved for.
	volume string
	claim  object.Ref
	// wiped is true for a volume whose disk goes with its claim.
	wiped bool
	// makes has the claim templates of a StatefulSet. They have a template, and are never written out.
	makes    []*rendered
	template *template
}

// newObjects digests a document's objects, and consumes them in doing so.
func newObjects(content manifest.Content) []*rendered {
	objects := make([]*rendered, len(content.Objects))
	for i, fields := range content.Objects {
		o := &rendered{Entry: content.Entries[i]}
		o.readLinks(fields)
		o.digest = digest(fields)
		objects[i] = o
	}
	return objects
}

func (o *rendered) groupKind() schema.GroupKind {
	return schema.FromAPIVersionAndKind(o.APIVersion, o.Kind).GroupKind()
}

func (o *rendered) metadata() *object.Object {
	return &object.Object{Ref: object.NewRef(o.groupKind(), o.Namespace, o.Name), Labels: o.Labels, Annotations: o.Annotations}
}

func (o *rendered) isHook() bool {
	_, hook := o.Annotations[object.HookKey]
	return hook || o.inHook
}

// changes reports whether the verdict needs an edit. An uninstall reads the policy
// of the top-level document; an upgrade and Pulumi read the object's, spelt exactly.
func (o *rendered) changes() bool {
	policy, has := o.Annotations[object.PolicyKey]
	switch o.verdict {
	case keep:
		return policy != object.PolicyKeep || !o.Spared
	case release:
		return has || o.Spared
	}
	return false
}

// becomes reports whether edited is the same object with its verdict met.
func (o *rendered) becomes(edited *rendered) bool {
	edited.verdict = o.verdict
	untouched := edited.Spared == o.Spared && edited.Annotations[object.PolicyKey] == o.Annotations[object.PolicyKey]
	return edited.digest == o.digest && !edited.changes() && (o.verdict != leave || untouched)
}

func digest(fields map[string]any) [sha256.Size]byte {
	dropFilenames(fields)
	metadata, _ := fields["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	delete(annotations, object.PolicyKey)
	if metadata["annotations"] == nil || annotations != nil && len(annotations) == 0 {
		delete(metadata, "annotations")
	}
	if fields["metadata"] == nil || metadata != nil && len(metadata) == 0 {
		delete(fields, "metadata")
	}
	data, _ := json.Marshal(fields) // they were decoded from JSON
	return sha256.Sum256(data)
}

func dropFilenames(value any) {
	switch value := value.(type) {
	case map[string]any:
		delete(value, filenameKey)
		for _, child := range value {
			dropFilenames(child)
		}
	case []any:
		for _, child := range value {
			dropFilenames(child)
		}
	}
}
