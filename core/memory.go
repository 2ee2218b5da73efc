package core

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"keeper.dev/keeper/api/v1alpha1"
)

// nextMemory is what the Retention should remember.
func (p *planner) nextMemory() v1alpha1.RetentionSpec {
	spec := v1alpha1.RetentionSpec{LastSeal: p.sealing.last}
	for _, v := range p.verdicts {
		switch {
		case v.kept() && p.Sightings[v.ref].Unwritable == "":
			spec.Wishes = append(spec.Wishes, v.nextWish())
		case v.wish != nil && (v.kept() || v.outcome == unknown || v.outcome == uncovered):
			spec.Wishes = append(spec.Wishes, *v.wish)
		}
	}
	return spec
}

// nextWish leaves out the marks that the chart renders: a replacement brings those back itself.
func (v verdict) nextWish() v1alpha1.Wish {
	wish := v1alpha1.Wish{ObjectReference: v.ref, UID: v.object.UID}
	for _, mark := range v.marks {
		if slices.Contains(v.wiped, mark) || v.object.byUser(markField(mark)) {
			wish.Marks = append(wish.Marks, mark)
		}
	}
	return wish
}

func (p *planner) remember(spec v1alpha1.RetentionSpec, report *Report) []Action {
	if p.Retention == nil && report == nil || p.Retention != nil && equality.Semantic.DeepEqual(spec, p.memory()) {
		return nil
	}
	next := map[Ref]v1alpha1.Wish{}
	for _, wish := range spec.Wishes {
		next[wish.ObjectReference] = wish
	}
	forgets := slices.ContainsFunc(p.memory().Wishes, func(old v1alpha1.Wish) bool {
		return !equality.Semantic.DeepEqual(old, next[old.ObjectReference])
	})
	return []Action{Remember{Spec: spec, Forgets: forgets}}
}
