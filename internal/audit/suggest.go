package audit

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
)

// Suggestion is the policies that close an audit's findings.
type Suggestion struct {
	// First says what has to be done before any policy has an effect. It is empty if nothing has.
	First    string
	Policies []Policy
	// Open has the findings that stay.
	Open []Open
}

// Open is the findings of one code that no policy closes, for one reason.
type Open struct {
	Code Code
	// Why follows "because".
	Why string
	// About names the object or the release of each that has one.
	About []string
	Count int
}

// closable has the codes of the findings that end once their object is kept.
var closable = []Code{
	claimWouldGo, volumeWouldGo, claimOutlastsPassword, passwordWouldChange, passwordWouldGo,
	markIgnored, ownerDefeatsKeep, hookDefeatsKeep, namespaceDefeatsKeep, crdDefeatsKeep,
}

// companions has the kinds of the objects that a kept claim brings along.
var companions = map[schema.GroupKind]object.Dependency{
	object.NamespaceKind: object.DependNamespace, object.VolumeKind: object.DependVolume, object.SecretKind: object.DependSecrets,
}

// Suggest works out the policies. Wherever a claim will do, it keeps that, since one entry then covers a namespace.
func (r *Report) Suggest() Suggestion {
	a, wanted := r.auditor, map[object.Ref]bool{}
	var s Suggestion
	for _, f := range r.Findings {
		refs, why := a.toKeepFor(f)
		for _, ref := range refs {
			wanted[ref] = true
		}
		if why != "" {
			s.leaveOpen(f, why)
		}
	}
	switch {
	case !a.Guard.Bound:
		s.First = "Keeper is not installed. Run keeper install first: the policies need it, and it makes marks hold and turns the trash on."
	case a.Guard.Settings.Audit:
		s.First = "Keeper is in audit mode, and enforces no policy. Run keeper install --mode enforce first."
	}
	s.Policies = a.policiesFor(slices.SortedFunc(maps.Keys(wanted), object.CompareRefs))
	return s
}

func (s *Suggestion) leaveOpen(f Finding, why string) {
	i := slices.IndexFunc(s.Open, func(o Open) bool { return o.Code == f.Code && o.Why == why })
	if i < 0 {
		i, s.Open = len(s.Open), append(s.Open, Open{Code: f.Code, Why: why})
	}
	open := &s.Open[i]
	if open.Count++; f.Object != nil {
		open.About = append(open.About, f.Object.String())
	} else if f.Release != "" {
		open.About = append(open.About, f.Release)
	}
}

// toKeepFor names what a policy has to keep to close the finding. It also says why, if some of the finding stays.
func (a *auditor) toKeepFor(f Finding) (refs []object.Ref, whyOpen string) {
	if f.Code != volumeUnprotected && !slices.Contains(closable, f.Code) {
		return nil, "it takes another fix, which keeper audit gives"
	}
	for _, ref := range f.Related {
		if ref.GroupKind() != object.ClaimKind {
			continue
		}
		if why := a.whyNoPolicyKeeps(ref); why == "" {
			refs = append(refs, a.withCompanions(ref)...)
		} else {
			whyOpen = why
		}
	}
	if f.Code == volumeUnprotected {
		return refs, whyOpen
	}
	ref := *f.Object
	dependency, isCompanion := companions[ref.GroupKind()]
	switch why := a.whyNoPolicyKeeps(ref); {
	case why != "":
		return nil, why
	case f.Code == volumeWouldGo && slices.ContainsFunc(f.Related, func(claim object.Ref) bool { return isDisposable(a.seen[claim]) }):
		return nil, "the claim is temporary, or says " + object.KeepKey + "=false"
	case ref.GroupKind() == object.ClaimKind:
		return a.withCompanions(ref), ""
	case isCompanion && len(refs) > 0 && a.Guard.Settings.Depends(dependency):
		return refs, ""
	case !a.Guard.Enforced() && a.Guard.Settings.Guards(a.seen[ref]): // its mark will do
		return nil, ""
	}
	return []object.Ref{ref}, ""
}

// withCompanions adds the claim's Namespace, if Keeper is set not to bring that along.
func (a *auditor) withCompanions(claim object.Ref) []object.Ref {
	if a.Guard.Settings.Depends(object.DependNamespace) {
		return []object.Ref{claim}
	}
	return []object.Ref{claim, namespaceRef(claim.Namespace)}
}

// whyNoPolicyKeeps is empty if a policy would make a difference to the object.
func (a *auditor) whyNoPolicyKeeps(ref object.Ref) string {
	switch o := a.seen[ref]; {
	case o == nil:
		return "the object was not read"
	case o.Deleting:
		return "the object is being deleted"
	case a.Guard.Keeps(o):
		return "the object is kept already"
	case o.SaysNo():
		return "the object says " + object.KeepKey + "=false"
	case !o.MeantToLast():
		return "policies pass over hooks, temporary claims and what a controller owns"
	case !a.Guard.Settings.Covers(o):
		return "Keeper is installed for other namespaces"
	}
	return ""
}
