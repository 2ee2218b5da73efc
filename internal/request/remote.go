package request

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
)

// A command that writes stays on one cluster. Where a parent also installs into others, it fails, and says what to run on each.

func isNotHere(err error) bool {
	_, notHere := errors.AsType[app.NotHereError](err)
	return notHere
}

func (s *Session) remoteAppsOf(ctx context.Context, parent *object.Object) (all []app.RemoteApp, _ error) {
	for _, finder := range app.Each[app.RemoteFinder](s.Client.Tools()) {
		found, err := finder.RemoteApps(ctx, asker{s}, parent)
		if err != nil {
			return nil, fmt.Errorf("cannot tell whether %s installs into other clusters: %w", parent.Ref, err)
		}
		all = append(all, found...)
	}
	return all, nil
}

// remoteAppsNamed lists the apps in other clusters of an object, if that is a parent which exists, or of the parents that it generates.
func (s *Session) remoteAppsNamed(ctx context.Context, ref object.Ref) (all []app.RemoteApp, err error) {
	o := cluster.LookAt(ctx, s.Client.Live(), ref).Object
	if o == nil {
		return nil, nil
	}
	parents := []*object.Object{o}
	if generator := s.Client.Tools().GeneratorOf(o); generator != nil {
		if parents, err = generator.Generated(ctx, asker{s}, o); err != nil {
			return nil, err
		}
	}
	for _, parent := range parents {
		found, err := s.remoteAppsOf(ctx, parent)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// Undone is the error of a command, such as "trash restore", that was given these objects and has acted on this cluster alone.
// It is nil unless one of them installs into another.
func (s *Session) Undone(ctx context.Context, verb string, targets Targets) error {
	found := located{typed: targets}
	for _, ref := range targets.Objects {
		remote, err := s.remoteAppsNamed(ctx, ref)
		if err != nil {
			return err
		}
		found.remote = append(found.remote, remote...)
	}
	return found.undone(verb)
}

// nothingHere is true if all that was named is in other clusters.
func (l located) nothingHere() bool { return len(l.remote) > 0 && len(l.objects)+len(l.apps) == 0 }

func (l located) undone(verb string) error {
	var left undone
	for _, remote := range l.remote {
		left.add(remote, l.commands(verb, remote))
		if verb == "keep" && remote.KeepAdvice != "" {
			left.advice = "\n" + remote.KeepAdvice
		}
	}
	return left.err()
}

// commands lists what does the same for an app in its own cluster. Of one that has no record there, they name the claims, or what --kind has chosen.
func (l located) commands(verb string, remote app.RemoteApp, more ...string) (commands []string) {
	if remote.Key.IsRelease() {
		return []string{l.command(verb, remote.Key.Namespace, []string{app.Argument(cascade.AppRef(remote.Key))}, slices.Concat(more, l.typed.OnlyFlags))}
	}
	byNamespace := map[string][]string{}
	for _, ref := range remote.Objects {
		if len(l.typed.Only) == 0 && ref.GroupKind() == object.ClaimKind || len(l.typed.Only) > 0 && l.filter.Matches(ref, nil) {
			byNamespace[ref.Namespace] = append(byNamespace[ref.Namespace], app.Argument(ref))
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		commands = append(commands, l.command(verb, namespace, byNamespace[namespace], more))
	}
	return commands
}

func (l located) command(verb, namespace string, names, flags []string) string {
	if namespace != "" {
		names = append(names, "-n", namespace)
	}
	return phrase.Command(slices.Concat([]string{"keeper"}, strings.Fields(verb), names, flags, l.typed.Flags, []string{"--context", "CONTEXT"})...) // pasted as it is, it fails rather than acts here
}

// undone collects the lines of the error.
type undone struct {
	items  []string
	advice string
}

func (u *undone) add(remote app.RemoteApp, commands []string) {
	item := fmt.Sprintf("\n  %s installs into another cluster: %s. ", remote.Parent, phrase.OneLine(remote.Cluster))
	switch {
	case len(commands) == 0:
		item += "There, name its objects or use a KeepPolicy."
	case len(remote.Objects) > 0:
		item += "There, name its objects, as in:"
	default:
		item += "There, run:"
	}
	for _, command := range commands {
		item += "\n    " + command
	}
	if !slices.Contains(u.items, item) {
		u.items = append(u.items, item)
	}
}

func (u *undone) err() error {
	if len(u.items) == 0 {
		return nil
	}
	return fmt.Errorf("this command acts on one cluster only, and leaves these undone:%s%s", strings.Join(u.items, ""), u.advice)
}
