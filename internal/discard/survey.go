package discard

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/graph"
	"keeper.dev/keeper/internal/inventory"
	"keeper.dev/keeper/internal/terminal"
)

// survey is one look at the cluster, and the objects that a request chooses from it.
type survey struct {
	*inventory.Inventory
	client  cluster.Cluster
	reader  *graph.Reader
	objects map[object.Ref]*object.Object
	apps    map[object.AppKey]*inventory.App
	kept    map[object.Ref]inventory.Kept

	leftovers []*leftover
	chosen    map[object.Ref]*leftover
}

// takeSurvey reads the whole cluster if its user may, since an app's objects and their users can be in any namespace.
func takeSurvey(ctx context.Context, client cluster.Cluster, namespace string, progress *terminal.Progress) (*survey, error) {
	inv, err := inventory.Take(ctx, client, "", progress)
	if apierrors.IsForbidden(err) && namespace != "" {
		inv, err = inventory.Take(ctx, client, namespace, progress)
	}
	if err != nil {
		return nil, err
	}
	s := &survey{Inventory: inv, client: client, reader: graph.New(client, inv.Guard, nil), chosen: map[object.Ref]*leftover{},
		objects: map[object.Ref]*object.Object{}, apps: map[object.AppKey]*inventory.App{}, kept: map[object.Ref]inventory.Kept{}}
	for _, o := range inv.Scanned {
		s.objects[o.Ref] = o
	}
	for _, a := range inv.Apps {
		s.apps[a.Key] = a
	}
	for _, k := range inv.Kept() {
		s.kept[k.ObjectReference], s.objects[k.ObjectReference] = k, k.Object
	}
	return s, nil
}

// originOf goes by the keep if there is one, and else by what the object says.
func (s *survey) originOf(o *object.Object) origin {
	if k := s.kept[o.Ref]; k.Of != nil {
		return origin{app: k.Of.Key, parent: k.Parent, gone: k.ReleaseGone}
	}
	found := readNote(o)
	if key, left := o.LeftBy(); left && key != found.app {
		found = origin{app: key}
	} else if key, named := o.App(); named && key.Name != found.app.Name {
		found = origin{app: key}
	}
	if a := s.apps[found.app]; a != nil && found.parent == "" {
		if found.parent = a.Parent.Name; a.LastParent() != nil {
			found.parent = a.LastParent().String()
		}
	}
	found.gone = found.app.Name != "" && !s.MayExist(o) && s.installed(found.app) == nil && !s.Skipped(found.app.Name)
	return found
}

// installed returns the app if it exists. A release may be named by the namespace of its records or of its objects.
func (s *survey) installed(key object.AppKey) *inventory.App {
	if i := slices.IndexFunc(s.Apps, func(a *inventory.App) bool { return (a.Key == key || a.Named() == key) && a.Exists() }); i >= 0 {
		return s.Apps[i]
	}
	return nil
}

// keptForItself is false for what is kept only because others depend on it.
func (s *survey) keptForItself(o *object.Object) bool {
	if k, kept := s.kept[o.Ref]; kept {
		return k.Reason != app.ReasonDependency
	}
	return s.Guard.Keeps(o) && !o.KeptAsDependency()
}

func (s *survey) goes(ref object.Ref) bool {
	return s.chosen[ref] != nil && s.chosen[ref].action() != Stay
}

// leavesNothingKept reports whether all that the app keeps goes.
func (s *survey) leavesNothingKept(key object.AppKey) bool {
	for ref, k := range s.kept {
		if k.Of != nil && k.Of.Key == key && k.Reason != app.ReasonDependency && !s.goes(ref) {
			return false
		}
	}
	return true
}

// endingAppKeeps lists the removed apps that are kept as a whole, and are discarded as a whole.
func (s *survey) endingAppKeeps() (keys []object.AppKey) {
	for _, a := range s.Apps {
		chosen := slices.ContainsFunc(s.leftovers, func(l *leftover) bool { return l.app == a.Key && l.chosenBy != byName && l.action() == Delete })
		if chosen && len(a.Memory().Keep) > 0 && s.leavesNothingKept(a.Key) {
			keys = append(keys, a.Key)
		}
	}
	return keys
}
