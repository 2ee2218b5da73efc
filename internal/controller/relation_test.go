package controller

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"keeper.dev/keeper/core/object"
)

func TestRelationAgreesWithASetOfPairs(t *testing.T) {
	random, r := rand.New(rand.NewPCG(1, 1)), newRelation()
	var refs []object.Ref
	for i := range 6 {
		refs = append(refs, object.NewRef(object.SecretKind, fmt.Sprint("ns", i%2), fmt.Sprint("object", i/2)))
	}
	want := map[object.AppKey]map[object.Ref]bool{}
	for step := range 2000 {
		key, given := object.AppKey{Namespace: "shop", Name: fmt.Sprint(random.IntN(8))}, make([]object.Ref, random.IntN(5))
		before, after, change := want[key], map[object.Ref]bool{}, r.set
		for i := range given {
			given[i] = refs[random.IntN(len(refs))]
			after[given[i]] = true
		}
		if random.IntN(2) == 0 {
			change = r.add
			for ref := range before {
				after[ref] = true
			}
		}
		want[key] = after
		changed, reaches := change(key, given), false
		for _, ref := range refs {
			tied := slices.DeleteFunc(r.appsOf(idOf(ref)), func(other object.AppKey) bool { return other != key })
			if len(tied) > 1 || len(tied) == 1 != after[ref] || slices.Contains(changed, idOf(ref)) != (before[ref] != after[ref]) {
				t.Fatalf("step %d: %s was %t and is to be %t, but is tied %d times; changed: %v", step, ref, before[ref], after[ref], len(tied), changed)
			}
			reaches = reaches || after[ref] && ref.Namespace == "ns0"
		}
		if r.reaches(key, func(place object.Ref) bool { return place.Namespace == "ns0" }) != reaches {
			t.Fatalf("step %d: reaches is not %t", step, reaches)
		}
	}
	for key := range want {
		r.set(key, nil)
	}
	if len(r.objects)+len(r.apps) > 0 {
		t.Errorf("with no ties left it still holds %+v", r)
	}
}
