package graph

import (
	"keeper.dev/keeper/core/cascade"
)

// manyNamespaces is the number from which one list of the whole cluster takes the place of one for each namespace.
const manyNamespaces = 8

// Broadly is for a question that may touch many namespaces. What the user may not list in all of them is still asked for in each.
func (r *Reader) Broadly() *Reader {
	r.tried = map[any]bool{}
	return r
}

// widen adds such lists to the wanted ones, and returns the whole objects that are to be read now.
func (r *Reader) widen(wanted cascade.Wants) []cascade.BodyWant {
	if r.tried == nil {
		return wanted.Bodies()
	}
	count := map[any]int{}
	for _, p := range wanted.Listings.UnsortedList() {
		if count[p.Kind]++; count[p.Kind] == manyNamespaces && r.lists[cascade.Place{Kind: p.Kind}] == nil {
			wanted.Listings.Insert(cascade.Place{Kind: p.Kind})
		}
	}
	bySort := map[any][]cascade.BodyWant{}
	for _, want := range wanted.Bodies() {
		bySort[want.Sort()] = append(bySort[want.Sort()], want)
	}
	var wants []cascade.BodyWant
	for sort, same := range bySort {
		if len(same) >= manyNamespaces && !r.tried[sort] {
			r.tried[sort], same = true, []cascade.BodyWant{same[0].Everywhere()}
		}
		wants = append(wants, same...)
	}
	return wants
}
