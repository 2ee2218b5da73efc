package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
)

// sealCopy lets a tool stop waiting for kept objects to go.
func (p *planner) sealCopy() []plan.Action {
	held := p.Parent.Uninstall.Copy
	if held == nil {
		return nil
	}
	action := EditCopy{Object: held.Object, Field: held.Field}
	for _, doc := range held.Documents {
		kind := doc.Ref.GroupKind()
		v := cmp.Or(p.verdicts.On(object.NewRef(kind, cmp.Or(doc.Ref.Namespace, p.Key.Namespace), doc.Ref.Name)), p.verdicts.On(object.NewRef(kind, "", doc.Ref.Name)))
		if v != nil && needsSeal(doc, v) {
			doc.Edit = manifest.Edit{Seal: manifest.SealDenied}
		}
		action.Edits = append(action.Edits, doc.Edit)
	}
	if slices.EqualFunc(held.Documents, action.Edits, func(doc manifest.Document, edit manifest.Edit) bool { return doc.Edit == edit }) {
		return nil
	}
	return []plan.Action{action}
}

// EditCopy gives a parent's copy of the manifest these edits.
type EditCopy struct {
	Object *object.Object
	Field  []string
	Edits  []manifest.Edit
}

// Describe implements plan.Action.
func (e EditCopy) Describe() (string, string) {
	return "Sealed", fmt.Sprintf("%s no longer waits for its kept objects to go.", e.Object.Ref)
}

// Risky implements plan.Action.
func (EditCopy) Risky() bool { return false }

// Apply implements app.Write.
func (e EditCopy) Apply(ctx context.Context, to app.Writer) error {
	return app.InStep(e.write(ctx, to), "edit the manifest in the status of %s", e.Object.Ref)
}

func (e EditCopy) write(ctx context.Context, to app.Writer) error {
	whole, err := to.Fetch(ctx, e.Object.Ref)
	if err != nil {
		return err
	}
	if whole == nil || whole.GetResourceVersion() != e.Object.ResourceVersion {
		return app.ErrStale
	}
	text, _, err := unstructured.NestedString(whole.Object, e.Field...)
	if err != nil {
		return errors.New("its copy of the manifest is no text")
	}
	parsed, err := manifest.Parse(text)
	if err == nil {
		text, err = parsed.Render(e.Edits)
	}
	if err != nil {
		return err
	}
	return to.PatchStatus(ctx, e.Object, text, e.Field...)
}
