package request

import (
	"context"
	"slices"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
)

// otherClusters is the part of an adoption that is not in this cluster.
type otherClusters struct {
	// from has the old owners' apps there, and to those of the new owner.
	from located
	to   []app.RemoteApp
	// plain are the objects and releases that were named as they would be on any cluster.
	plain []object.Ref
	// formerParents is true if an old owner of the new one's kind was named, and does not tell where it has installed.
	formerParents bool
}

func (s *Session) findOtherClusters(ctx context.Context, targets Targets, newOwner NewOwner) (others otherClusters, err error) {
	others.from.typed = targets
	for _, key := range targets.Releases {
		others.plain = append(others.plain, cascade.AppRef(key))
	}
	for _, ref := range targets.Objects {
		remote, err := s.remoteAppsNamed(ctx, ref)
		if err != nil {
			return others, err
		}
		switch {
		case len(remote) > 0 && !targets.Itself:
			others.from.remote = append(others.from.remote, remote...)
		case !targets.Itself && newOwner.Parent != nil && ref.GroupKind() == newOwner.Parent.GroupKind():
			others.formerParents = true
		default:
			others.plain = append(others.plain, ref)
		}
	}
	if newOwner.Parent != nil {
		others.to, err = s.remoteAppsNamed(ctx, *newOwner.Parent)
	}
	return others, err
}

// undone gives the command for each of those clusters. here is the new owner in this one, which serves where it has no app of its own.
func (o otherClusters) undone(here object.AppKey) error {
	flags := func(to object.AppKey) []string {
		return []string{"--to", app.Argument(cascade.AppRef(to)), "--to-namespace", to.Namespace}
	}
	var left undone
	for _, from := range o.from.remote {
		to := here
		if i := slices.IndexFunc(o.to, func(to app.RemoteApp) bool { return to.Cluster == from.Cluster }); i >= 0 {
			to = o.to[i].Next
		} else if to.Name == "" {
			to = o.to[0].Next
		}
		left.add(from, o.from.commands("adopt", from, flags(to)...))
	}
	for _, to := range o.to {
		var commands []string
		for _, ref := range o.plain {
			commands = append(commands, o.from.command("adopt", ref.Namespace, []string{app.Argument(ref)}, slices.Concat(flags(to.Next), o.from.typed.OnlyFlags)))
		}
		if o.formerParents {
			commands = append(commands, o.from.command("adopt", to.Next.Namespace, []string{"KIND/NAME"}, slices.Concat(flags(to.Next), o.from.typed.OnlyFlags)))
			left.advice = "\nName what the old owner has left there, as release/NAME or by its claims. To find that, run: keeper list --orphaned -A --all-contexts"
		}
		if to.Objects = nil; len(commands) > 0 {
			left.add(to, commands)
		}
	}
	return left.err()
}
