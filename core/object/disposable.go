package object

import (
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/api/v1alpha1"
)

// Disposable is the shape of an object that is made to be thrown away, and whose maker fails if it stays.
// No policy selects one. An object has the shape if it passes each field that is set.
type Disposable struct {
	Kind schema.GroupKind
	Name *regexp.Regexp
	// Has is a key that the object has, with Value unless that is empty.
	Has   Field
	Value string
	// Owner is the kind of one of its owners. NamedAfterOwner also asks for a name that
	// begins with that owner's, and does not end with it as that of a StatefulSet's claim does.
	Owner           schema.GroupKind
	NamedAfterOwner bool
}

// kubernetesDisposables are the shapes that need no other tool.
var kubernetesDisposables = []Disposable{
	{Kind: ClaimKind, Owner: PodKind, NamedAfterOwner: true}, // a generic ephemeral volume
	{Kind: ConfigMapKind, Name: regexp.MustCompile(`^kube-root-ca\.crt$`)},
	{Kind: schema.GroupKind{Kind: "ServiceAccount"}, Name: regexp.MustCompile(`^default$`)},
	{Kind: SecretKind, Has: Annotation(serviceAccountKey)},
	{Kind: EndpointsKind},
	{Kind: schema.GroupKind{Kind: "Event"}},
	{Kind: schema.GroupKind{Group: "events.k8s.io", Kind: "Event"}},
	{Kind: v1alpha1.GroupVersion.WithKind("Retention").GroupKind()},
}

func (d Disposable) fits(o *Object) bool {
	if d.Kind != o.Ref.GroupKind() {
		return false
	}
	value, has := o.Lookup(d.Has)
	owns := func(owner metav1.OwnerReference) bool {
		namedAfter := strings.HasPrefix(o.Ref.Name, owner.Name+"-") && !strings.HasSuffix(o.Ref.Name, "-"+owner.Name)
		return OwnerRef(o, owner).GroupKind() == d.Owner && (namedAfter || !d.NamedAfterOwner)
	}
	return (d.Name == nil || d.Name.MatchString(o.Ref.Name)) &&
		(d.Has == Field{} || has && (d.Value == "" || d.Value == value)) &&
		(d.Owner.Empty() || slices.ContainsFunc(o.Owners, owns))
}

func (o *Object) disposable() bool {
	return slices.ContainsFunc(o.vocabulary().disposables, func(d Disposable) bool { return d.fits(o) })
}

// IsTemporaryClaim is true for a Pod's ephemeral claim, and for those of backup movers, populators and pipelines.
func (o *Object) IsTemporaryClaim() bool { return o.IsClaim() && o.disposable() }

// MeantToLast reports whether a policy may select the object, going by its metadata alone.
// What a controller owns is that controller's to replace, unless it is a claim or part of a chart.
func (o *Object) MeantToLast() bool {
	return !o.disposable() && !o.PartOfKeeper() && !Unguardable(o.Ref) && (!o.IsHook() || o.IsLastingHook()) &&
		(!o.Controlled() || o.IsClaim() || o.controlledButInChart)
}
