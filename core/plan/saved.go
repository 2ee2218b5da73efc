package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// mostNamedAsSaved bounds the objects that one event names. The Retention has them all.
const mostNamedAsSaved = 10

// Save is the objects that one removal, one prune or one owner has left behind. It is told of once, after the write that records it.
type Save struct {
	From v1alpha1.SavedFrom
	// Objects has those that hold data first, and dependencies last.
	Objects []*object.Object
	Message string
}

// takeSaves lists the saves whose event is due, and notes in the spec that it no longer is. Only the controller makes events.
func (p *planner) takeSaves(spec *v1alpha1.RetentionSpec) (saves []Save) {
	if !p.InController {
		return nil
	}
	type cause struct {
		from v1alpha1.SavedFrom
		text string
	}
	byCause := map[cause][]*decide.Verdict{}
	for i, kept := range spec.Kept {
		if v := p.On(kept.ObjectReference); kept.EventDue && kept.Saved != nil && v.Kept() {
			spec.Kept[i].EventDue = false
			c := cause{kept.Saved.From, p.savedFrom(v, kept.Saved.From)}
			byCause[c] = append(byCause[c], v)
		}
	}
	for _, c := range slices.SortedFunc(maps.Keys(byCause), func(a, b cause) int { return cmp.Compare(a.text, b.text) }) {
		verdicts := byCause[c]
		slices.SortStableFunc(verdicts, func(a, b *decide.Verdict) int { return cmp.Compare(mentionOrder(a), mentionOrder(b)) })
		save, names := Save{From: c.from}, make([]string, len(verdicts))
		for i, v := range verdicts {
			save.Objects, names[i] = append(save.Objects, v.Object), phrase.OneLine(p.describeSaved(v))
		}
		save.Message = fmt.Sprintf("Keeper has saved %s from %s. %s", phrase.Some(names, mostNamedAsSaved), phrase.OneLine(c.text), p.nextStep(verdicts, c.from))
		saves = append(saves, save)
	}
	return saves
}

// changesOnlySaves is true if the Retention has all the rest of the spec already.
func (p *planner) changesOnlySaves(spec v1alpha1.RetentionSpec) bool {
	rest := func(spec v1alpha1.RetentionSpec) v1alpha1.RetentionSpec {
		spec.Kept, spec.RemovalDeletesNothing = slices.Clone(spec.Kept), false
		for i := range spec.Kept {
			kept := &spec.Kept[i]
			kept.InApp, kept.Saved, kept.DeletedOwner, kept.EventDue = false, nil, "", false
		}
		return spec
	}
	return p.Retention != nil && equality.Semantic.DeepEqual(rest(spec), rest(p.Memory()))
}

func mentionOrder(v *decide.Verdict) int {
	switch {
	case v.Object.IsClaim():
		return 0
	case v.Reason != app.ReasonDependency:
		return 1
	}
	return 2
}

// savedFrom names what has deleted the rest.
func (p *planner) savedFrom(v *decide.Verdict, from v1alpha1.SavedFrom) string {
	if from == v1alpha1.SavedFromOwner {
		if owner := p.DeletedOwner(v); owner != nil {
			return fmt.Sprintf("the deletion of the owner %s %s", owner.Kind, owner.Name)
		}
		return "the deletion of an owner" // a command has detached it
	}
	what, parent := p.Key.Title(), p.Parent.Name
	if last := p.LastParent(); parent == "" && last != nil {
		parent = last.String()
	}
	switch {
	case p.NamesOnly():
		what = cmp.Or(parent, what)
	case parent != "":
		what += ", of " + parent
	}
	switch {
	case from == v1alpha1.SavedFromRemoval:
		return "the removal of " + what
	case p.NamesOnly() || p.Head() == nil:
		return "a prune by " + what
	}
	return fmt.Sprintf("a prune by revision %d of %s", p.Head().Number, what)
}

// describeSaved gives an object with its size or, if it has none, with what it is kept for.
func (p *planner) describeSaved(v *decide.Verdict) string {
	size := func(ref object.Ref) *resource.Quantity { return resource.NewQuantity(p.Sizes[ref], resource.BinarySI) }
	switch {
	case p.Sizes[v.Ref] > 0:
		return fmt.Sprintf("%s (%s)", v.Ref, size(v.Ref))
	case len(v.Dependents) == 0:
		return v.Ref.String()
	}
	largest := slices.MaxFunc(v.Dependents, func(a, b object.Ref) int { return cmp.Compare(p.Sizes[a], p.Sizes[b]) })
	if p.Sizes[largest] == 0 {
		return fmt.Sprintf("%s (%s)", v.Ref, app.NeededBy(largest))
	}
	return fmt.Sprintf("%s (%s of %s)", v.Ref, app.NeededBy(largest), size(largest))
}

func (p *planner) nextStep(saved []*decide.Verdict, from v1alpha1.SavedFrom) string {
	first, them := saved[0], "it"
	if len(saved) > 1 {
		them = "them"
	}
	undo := fmt.Sprintf("If that was a mistake, put %s back into the app.", them)
	switch from {
	case v1alpha1.SavedFromRemoval:
		undo = "If that was a mistake, install the app again."
	case v1alpha1.SavedFromOwner:
		undo = "If that was a mistake, make the owner again."
	}
	switch kind, name := p.Key.Split(); {
	case !slices.ContainsFunc(saved, func(v *decide.Verdict) bool { return v.Reason != app.ReasonDependency }):
		return undo + " To see the kept objects that need " + them + " run: keeper list -A"
	case from == v1alpha1.SavedFromRemoval:
		return undo + " To delete what it has left run: " + phrase.Command("keeper", "discard", kind+"/"+name, "-n", p.Key.Namespace)
	case len(saved) > 1:
		them = "the first, and likewise the others,"
	}
	return undo + " To delete " + them + " run: " + app.ObjectCommand("discard", first.Ref)
}

// recordedSave is the object's save, if the Retention has it already. Any other would have the time of this pass.
func (p *planner) recordedSave(v *decide.Verdict) *v1alpha1.Saved {
	if v.Remembered == nil || v.Remembered.Saved == nil || v.Kept() && p.SavingOf(v).Saved == nil {
		return nil
	}
	return v.Remembered.Saved
}
