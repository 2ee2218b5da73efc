package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/request"
)

// target is one argument, before its kind has been looked up.
type target struct{ kind, name string }

// parseTargets takes "KIND/NAME ..." and, as kubectl does, "KIND NAME ...".
func parseTargets(args []string) ([]target, error) {
	if len(args) == 0 {
		return nil, errors.New("name at least one object, as KIND/NAME")
	}
	var targets []target
	shared := ""
	for i, arg := range args {
		kind, name, hasKind := strings.Cut(arg, "/")
		switch {
		case i == 0 && !hasKind && len(args) > 1:
			shared = arg
			continue
		case shared != "" && !hasKind:
			kind, name = shared, arg
		case shared != "":
			return nil, fmt.Errorf("%q follows the kind %q, so it must be a plain name", arg, shared)
		}
		t := target{strings.TrimSpace(kind), strings.TrimSpace(name)}
		if t.kind == "" || t.name == "" || strings.Contains(t.name, "/") {
			return nil, fmt.Errorf("%q is not KIND/NAME, such as pvc/data; give the namespace with -n", arg)
		}
		targets = append(targets, t)
	}
	return targets, nil
}

// isRelease is true for release/NAME. A kind of that name can be given with its group.
func (t target) isRelease() bool {
	return slices.Contains([]string{"release", "releases"}, strings.ToLower(t.kind))
}

// resolve turns targets into the names of objects and releases.
func (e *env) resolve(client cluster.Cluster, typed []target) (request.Targets, error) {
	namespace, err := e.namespace()
	if err != nil {
		return request.Targets{}, err
	}
	return resolveIn(client, namespace, typed)
}

func resolveIn(client cluster.Cluster, namespace string, typed []target) (targets request.Targets, _ error) {
	for _, t := range typed {
		if t.isRelease() {
			targets.Releases = append(targets.Releases, object.AppKey{Namespace: namespace, Name: strings.ToLower(t.name)})
			continue
		}
		kind, err := client.Kinds().Resolve(t.kind)
		if err != nil {
			return targets, err
		}
		ref := object.NewRef(kind.GroupKind, "", t.name)
		if kind.Namespaced {
			ref.Namespace = namespace
		}
		targets.Objects = append(targets.Objects, ref)
	}
	return targets, nil
}
