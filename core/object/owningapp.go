package object

import (
	"cmp"
	"slices"
)

// This file answers "whose is this object?" as far as the object alone tells. app.Snapshot.LeadsBack also asks the app.

// App returns the app that the object's labels or annotations name. For a release, the
// Namespace is the one that it installs into, which need not hold its records.
func (o *Object) App() (AppKey, bool) {
	for _, appOf := range o.vocabulary().appsOf {
		if key, ok := appOf(o); ok {
			return key, true
		}
	}
	return AppKey{}, false
}

// AppliedBy lists the apps whose signs are on the object; see Names.AppliedBy.
func (o *Object) AppliedBy() (keys []AppKey) {
	for _, appliedBy := range o.vocabulary().appliers {
		if key, ok := appliedBy(o); ok {
			keys = append(keys, key)
		}
	}
	return keys
}

// AlertedAs is as in Names. The first tool that knows the object answers.
func (o *Object) AlertedAs() (Ref, bool) {
	for _, alertedAs := range o.vocabulary().alertedAs {
		if ref, ok := alertedAs(o); ok {
			return ref, true
		}
	}
	return Ref{}, false
}

// LeftBy reads LeftByKey.
func (o *Object) LeftBy() (AppKey, bool) { return parseAppKey(o.Annotations[LeftByKey]) }

// SignIsLeftOver reports whether an app has left the object behind, and no other has put its sign on it since.
func (o *Object) SignIsLeftOver() bool {
	former, left := o.LeftBy()
	return left && !slices.ContainsFunc(o.AppliedBy(), func(sign AppKey) bool { return !sign.Means(former) })
}

// NamesApp reports whether App returns that one.
func (o *Object) NamesApp(key AppKey) bool {
	named, ok := o.App()
	return ok && named == key
}

// RecordsNamespace names another namespace in which the records of the object's app may be. It is empty if there is none.
func (o *Object) RecordsNamespace() string {
	for _, key := range o.vocabulary().recordsLabels {
		if namespace := o.Labels[key]; namespace != "" {
			return namespace
		}
	}
	return ""
}

// ListedBy reads ListedByKey.
func (o *Object) ListedBy() (AppKey, bool) { return parseAppKey(o.Annotations[ListedByKey]) }

// OwningApp is the app that answers for an object which no record and no Retention lists.
func OwningApp(o *Object) AppKey {
	if key, ok := o.App(); ok && (o.Ref.Namespace == "" || o.Ref.Namespace == key.Namespace) {
		return key
	}
	if key, ok := o.KeptIn(); ok && o.IsClaimOfNoApp() && o.Ref.Namespace == key.Namespace {
		return key
	}
	if o.Ref.GroupKind() == NamespaceKind {
		return AppKey{Namespace: o.Ref.Name, Name: Unmanaged}
	}
	return AppKey{Namespace: cmp.Or(o.Ref.Namespace, Namespace), Name: Unmanaged}
}

// PossibleApps lists the apps that have to look at an object although none of their records lists it.
// None is in another namespace than the object, since whoever can edit the object could name any app.
func PossibleApps(o *Object) []AppKey {
	apps := []AppKey{OwningApp(o)}
	if key, ok := o.KeptIn(); ok && key != apps[0] && (o.Ref.Namespace == "" || o.Ref.Namespace == key.Namespace) {
		apps = append(apps, key)
	}
	return apps
}

// Traceable reports whether the object is a claim that a StatefulSet or an operator may have made, and the name of the app
// for which; any app, if that is empty. Operators such as RabbitMQ's copy a release's annotations from their resource.
func (o *Object) Traceable() (appName string, ok bool) {
	if key, named := o.App(); named {
		appName = key.Name
	}
	return cmp.Or(o.Annotations[ReleaseNameKey], appName), o.IsClaim() && !o.IsHook()
}

// TraceableTo reports whether the object is a claim that may have been made for an app of that name.
func (o *Object) TraceableTo(appName string) bool {
	named, ok := o.Traceable()
	return ok && (named == "" || named == appName)
}

// IsClaimOfNoApp reports whether the object is a claim that names no app, as those of StatefulSets.
func (o *Object) IsClaimOfNoApp() bool { return o.TraceableTo("") }

// LooksTemplated reports whether the object looks like a claim from a StatefulSet's template:
// it names no app, its name ends in an ordinal, and it has labels, which the controller always adds.
func (o *Object) LooksTemplated() bool {
	_, hasOrdinal := templateOf(o.Ref.Name)
	othersLabels := len(o.Labels)
	if o.Has(TagLabelField) {
		othersLabels--
	}
	return o.IsClaimOfNoApp() && hasOrdinal && othersLabels > 0
}
