package gitops

import "slices"

// edit is one thing that people do to a repository, to an item that fits.
type edit struct {
	name string
	fits func(it, parent *item) bool
	do   func(r *repository, it, parent *item)
}

func anything(_, _ *item) bool         { return true }
func plain(it, _ *item) bool           { return !it.isParent() }
func isRelease(it, _ *item) bool       { return it.kind == releaseKind }
func isKustomization(it, _ *item) bool { return it.kind == kustomizationKind }

// race says that the outcome for the item, and all under it, depends on which Kustomization comes first.
func race(it *item) {
	it.racing = true
	it.each(func(below, _ *item) { below.racing, below.edited = true, true })
}

var edits = []edit{
	{"prune", plain, func(_ *repository, it, parent *item) { parent.remove(it) }},
	{"remove", anything, func(_ *repository, it, parent *item) { parent.remove(it) }},
	{"remove but leave the folder of", isKustomization, func(r *repository, it, parent *item) {
		// Flux can lose track of a parent that a Kustomization makes in its last moment.
		it.items = slices.DeleteFunc(it.items, (*item).isParent)
		r.write(r.leftovers, it)
		parent.remove(it)
	}},
	{"rename", plain, func(r *repository, it, _ *item) { it.name = r.name("renamed") }},
	{"rename", isKustomization, func(r *repository, it, _ *item) {
		it.name = r.name("renamed")
		race(it)
	}},
	{"move", func(it, _ *item) bool { return !it.variable }, func(r *repository, it, parent *item) {
		parent.remove(it)
		r.add(it)
		race(it)
	}},
	{"move the file of", anything, func(r *repository, it, _ *item) { it.file = r.name("sub/file") + ".yml" }},
	{"move the folder of", isKustomization, func(r *repository, it, _ *item) { it.folder = r.name("moved") }},
	{"move the files of", isKustomization, func(r *repository, it, _ *item) {
		r.leftovers[it.folder+"/README"], it.folder = "", r.name("moved")
		race(it)
	}},
	{"empty", isKustomization, func(_ *repository, it, _ *item) { it.items = nil }},
	{"change the variable of", isKustomization, func(r *repository, it, _ *item) { it.tag = r.name("t") }},
	{"ignore", plain, func(r *repository, it, _ *item) { it.ignored = r.ignores }},
	{"force", func(it, parent *item) bool { return !it.isParent() && parent.force }, func(_ *repository, it, _ *item) { it.version++ }},
	{"change the values of", isRelease, func(r *repository, it, _ *item) {
		gone := r.dice.IntN(len(it.parts))
		it.parts = append(slices.Delete(it.parts, gone, gone+1), r.name("part"))
	}},
	{"rename the release of", isRelease, func(r *repository, it, _ *item) { it.release = r.name("release") }},
	{"upgrade the chart of", isRelease, func(r *repository, _, _ *item) { r.chartVersion++ }},
}

// commit makes the edits of one commit, and says which.
func (r *repository) commit() (made []string) {
	mending, count := false, map[string]int{}
	r.root.each(func(it, _ *item) {
		mending = mending || it.missing
		it.edited, it.racing, it.missing = false, false, false
		count[it.kind]++
	})
	if !mending && r.oneIn(15) {
		if it, _ := r.pick(isKustomization); it != nil {
			it.missing = true
			return []string{"delete the folder of " + it.name}
		}
	}
	// What earlier commits have removed grows back.
	for _, kind := range []string{kustomizationKind, kustomizationKind, releaseKind, claimKind, claimKind, claimKind} {
		if count[kind]--; count[kind] < 0 {
			r.add(r.newItem(kind))
		}
	}
	for tries, wanted := 0, 1+r.dice.IntN(3); len(made) < wanted && tries < 20; tries++ {
		e := edits[r.dice.IntN(len(edits))]
		if it, parent := r.pick(e.fits); it != nil {
			made = append(made, e.name+" "+it.name)
			e.do(r, it, parent)
		}
	}
	return made
}
