package object

import (
	"regexp"
	"strings"
)

// The Namespace of an app's records lists the app's kept Secrets that a reinstall might overwrite, and that are not frozen yet.
const (
	// UnfrozenPrefix, with the app's name after it, is the annotation with that list.
	UnfrozenPrefix = "keeper.dev/unfrozen."
	// UnfrozenEntry matches one Secret of the list, as NAMESPACE/NAME. Commas separate them.
	UnfrozenEntry = `^[a-z0-9-]+/[a-z0-9.-]+$`
	// UnfrozenLabel is "true" on a Namespace that has such a list, so that the guard need look at no other.
	UnfrozenLabel = "keeper.dev/unfrozen"
)

var unfrozenEntry = regexp.MustCompile(UnfrozenEntry)

// UnfrozenSecrets reads a Namespace's list for the app of that name.
func (o *Object) UnfrozenSecrets(appName string) (secrets []Ref) {
	for entry := range strings.SplitSeq(o.Annotations[UnfrozenPrefix+appName], ",") {
		if namespace, name, _ := strings.Cut(entry, "/"); unfrozenEntry.MatchString(entry) {
			secrets = append(secrets, NewRef(SecretKind, namespace, name))
		}
	}
	return secrets
}

// AppsWithUnfrozenSecrets names the apps for which the object has a list. Only a Namespace has any.
func (o *Object) AppsWithUnfrozenSecrets() (apps []AppKey) {
	if o.Ref.GroupKind() != NamespaceKind {
		return nil
	}
	for key := range o.Annotations {
		if name, ok := strings.CutPrefix(key, UnfrozenPrefix); ok {
			apps = append(apps, AppKey{Namespace: o.Ref.Name, Name: name})
		}
	}
	return apps
}
