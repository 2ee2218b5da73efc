package request

import (
	"context"
	"slices"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/terminal"
)

// tagged is the result of a search for the objects whose tags lead to some apps. A Retention lists only
// so many, and none once it is lost. The controller finds the rest by its watches, and a command by this search.
type tagged struct {
	byApp map[object.AppKey][]object.Ref
	// unread has a sentence for each kind that could not be listed.
	unread []string
}

// findTagged reads the cluster-scoped objects and the namespace of the apps, or all namespaces if they have several.
// An object elsewhere that its app no longer lists counts as one of no app: see object.PossibleApps.
func (s *Session) findTagged(ctx context.Context, apps ...object.AppKey) tagged {
	if len(apps) == 0 {
		return tagged{}
	}
	namespace := apps[0].Namespace
	if slices.ContainsFunc(apps, func(key object.AppKey) bool { return key.Namespace != namespace }) {
		namespace = ""
	}
	progress := terminal.NewProgress(s.Screen, "Reading")
	defer progress.Close()
	scan := s.Client.Listing(namespace).Everything(ctx, progress)
	found := tagged{byApp: map[object.AppKey][]object.Ref{}, unread: scan.Unread}
	for _, o := range scan.Objects {
		if key, ok := o.AppOfTag(); ok && slices.Contains(object.PossibleApps(o), key) {
			found.byApp[key] = append(found.byApp[key], o.Ref)
		}
	}
	return found
}
