package core

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"

	"keeper.dev/keeper/api/v1alpha1"
)

// nextMemory is what the Retention should remember.
func (p *planner) nextMemory() v1alpha1.RetentionSpec {
	old := p.Memory()
	if p.Retention == nil {
		old = p.lostReleaseKeep()
	}
	spec := p.parentMemory(old)
	spec.LastSeal = p.sealing.last
	for _, v := range p.verdicts {
		switch {
		case p.unrecorded(v):
		case (v.kept() || v.member && v.root) && p.Sightings[v.ref].Unwritable == "":
			wish := v.nextWish()
			wish.DroppedAt = p.droppedAt(v)
			spec.Wishes = append(spec.Wishes, wish)
		case v.wish != nil && (v.kept() || v.stranded() || v.outcome == unknown || v.outcome == uncovered || p.Sightings[v.ref].Unwritable != ""):
			spec.Wishes = append(spec.Wishes, *v.wish)
		}
		if v.leaked && v.object != nil {
			spec.Leaks = append(spec.Leaks, v1alpha1.Wish{ObjectReference: v.ref, UID: v.object.UID})
		}
	}
	if slices.ContainsFunc(spec.Wishes, isTimed) {
		if spec.RemovedAt = p.removedAt(); p.gone() && p.Parent.Unreadable != "" {
			spec.RemovedAt = old.RemovedAt
		}
	}
	for _, leak := range old.Leaks {
		if p.Sightings[leak.ObjectReference].Unreadable != "" {
			spec.Leaks = append(spec.Leaks, leak)
		}
	}
	if !p.gone() || len(spec.Wishes) > 0 {
		spec.Keep, spec.Reason = old.Keep, old.Reason
	}
	return spec
}

// parentMemory is the part that is about the parent. What that does not show stays as it was.
func (p *planner) parentMemory(old v1alpha1.RetentionSpec) (spec v1alpha1.RetentionSpec) {
	switch {
	case p.Key.Name == NoRelease:
	case p.Parent.Object != nil:
		spec.Parent, spec.ParentDeletion, spec.ParentTraits = &p.Parent.Object.Ref, p.Parent.Deletion, p.Parent.Traits
		if len(spec.ParentTraits) == 0 {
			spec.ParentTraits = old.ParentTraits
		}
	case p.gone() || p.Parent.ChecksRecord || p.Parent.TakesSeals:
		spec.Parent, spec.ParentDeletion, spec.ParentTraits = old.Parent, cmp.Or(p.Parent.Deletion, old.ParentDeletion), old.ParentTraits
	}
	spec.DeleteCRDs = *cmp.Or(p.Parent.DeleteCRDs, &old.DeleteCRDs)
	spec.ClearLeaks = p.Parent.ClearLeaks
	if p.Parent.silent() {
		spec.ClearLeaks = strings.Trim(old.ClearLeaks, ",")
	}
	return spec
}

func isTimed(wish v1alpha1.Wish) bool {
	return slices.ContainsFunc(wish.Causes, func(c v1alpha1.Cause) bool { return c.RetainFor != nil })
}

// unrecorded is true for a Namespace or CRD of no release that is only a dependency.
// The Retentions of its holders show it, and they put its tag back.
func (p *planner) unrecorded(v *verdict) bool {
	return p.Key.Name == NoRelease && v.member && v.ref.Namespace == "" && v.wish == nil &&
		(v.outcome == unknown || v.kept() && v.keptFor() == KeptForDependents)
}

// nextWish leaves out the marks that the chart renders: a replacement brings those back itself.
func (v *verdict) nextWish() v1alpha1.Wish {
	wish := v1alpha1.Wish{ObjectReference: v.ref, UID: v.object.UID, Causes: slices.Clone(v.causes), InUse: v.use.inUse, UnusedSince: v.use.unusedSince}
	for _, mark := range v.marks {
		if slices.Contains(v.wiped, mark) || v.object.byUser(markField(mark)) {
			wish.Marks = append(wish.Marks, mark)
			wish.ByHand = wish.ByHand || slices.Contains(v.wiped, mark) || v.object.byHand(markField(mark))
		}
	}
	// Nothing else shows which claims a Secret belongs with, once the release is gone.
	if v.ref.GroupKind() == SecretKind {
		for _, holder := range v.holders {
			wish.Causes = append(wish.Causes, v1alpha1.Cause{Reason: ReasonDependency, Source: "holds " + holder.String(), Holder: &holder})
		}
		// A claim that cannot be read may still need it.
		if v.doubted && v.wish != nil {
			for _, cause := range v.wish.Causes {
				if cause.Holder != nil && !slices.Contains(v.holders, *cause.Holder) {
					wish.Causes = append(wish.Causes, cause)
				}
			}
		}
	}
	return wish
}

func (p *planner) remember(spec v1alpha1.RetentionSpec, report *Report) []Action {
	if p.Retention == nil && report == nil || p.Retention != nil && equality.Semantic.DeepEqual(spec, p.Memory()) {
		return nil
	}
	next := map[Ref]v1alpha1.Wish{}
	for _, wish := range spec.Wishes {
		next[wish.ObjectReference] = wish
	}
	delicate := len(spec.Keep) < len(p.Memory().Keep)
	for _, old := range p.Memory().Wishes {
		delicate = delicate || !equality.Semantic.DeepEqual(old, next[old.ObjectReference])
		delete(next, old.ObjectReference)
	}
	// A new wish for an object that is tagged already may be one that has just been taken back.
	for ref := range next {
		o := p.Sightings[ref].Object
		delicate = delicate || o != nil && o.Tagged()
	}
	return []Action{Remember{Spec: spec, delicate: delicate}}
}
