package postrender

import (
	"crypto/sha256"
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/manifest"
)

// filenameKey is an annotation that Helm 4 adds before it post-renders, and removes afterwards.
const filenameKey = "postrenderer.helm.sh/postrender-filename"

type verdict int

const (
	leave verdict = iota
	keep
	release
)

// object is as much of an object as a verdict needs.
type object struct {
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
	claim  core.Ref
	// wiped is true for a volume whose disk goes with its claim.
	wiped bool
	// makes has the claim templates of a StatefulSet. They have a template, and are never written out.
	makes    []*object
	template *template
}

// newObjects digests a document's objects, and consumes them in doing so.
func newObjects(content manifest.Content) []*object {
	objects := make([]*object, len(content.Objects))
	for i, fields := range content.Objects {
		o := &object{Entry: content.Entries[i]}
		o.readLinks(fields)
		o.digest = digest(fields)
		objects[i] = o
	}
	return objects
}

func (o *object) groupKind() schema.GroupKind {
	return schema.FromAPIVersionAndKind(o.APIVersion, o.Kind).GroupKind()
}

func (o *object) metadata() *core.Object {
	return &core.Object{Ref: core.NewRef(o.groupKind(), o.Namespace, o.Name), Labels: o.Labels, Annotations: o.Annotations}
}

func (o *object) isHook() bool {
	_, hook := o.Annotations[core.HookKey]
	return hook || o.inHook
}

// changes reports whether the verdict needs an edit. An uninstall reads the policy
// of the top-level document; an upgrade and Pulumi read the object's, spelt exactly.
func (o *object) changes() bool {
	policy, has := o.Annotations[core.PolicyKey]
	switch o.verdict {
	case keep:
		return policy != core.PolicyKeep || !o.Spared
	case release:
		return has || o.Spared
	}
	return false
}

// becomes reports whether edited is the same object with its verdict met.
func (o *object) becomes(edited *object) bool {
	edited.verdict = o.verdict
	untouched := edited.Spared == o.Spared && edited.Annotations[core.PolicyKey] == o.Annotations[core.PolicyKey]
	return edited.digest == o.digest && !edited.changes() && (o.verdict != leave || untouched)
}

func digest(fields map[string]any) [sha256.Size]byte {
	dropFilenames(fields)
	metadata, _ := fields["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	delete(annotations, core.PolicyKey)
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
