package discard

import (
	"cmp"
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
	"keeper.dev/keeper/internal/graph"
	"keeper.dev/keeper/internal/suggest"
)

// mostNamed bounds the things that one sentence names.
const mostNamed = 5

// notFoundError is for a name that leads to nothing.
type notFoundError struct{ error }

// chooser turns a request into leftovers.
type chooser struct {
	*survey
	// candidates are all that removed apps have left, kept or not.
	candidates []*leftover
}

// choose fails for a name that leads to nothing, unless the others show that an earlier run may have deleted it.
func (s *survey) choose(ctx context.Context, asked Request, warn func(string)) error {
	c := chooser{survey: s}
	for _, o := range slices.SortedFunc(maps.Values(s.objects), object.Compare) {
		// What is not kept and has an owner is that owner's business.
		if l := s.describe(o); l.gone && !o.PartOfKeeper() && (l.kept || hasNote(o) || len(o.Owners) == 0) {
			c.candidates = append(c.candidates, l)
		}
	}
	var failures []error
	if asked.Orphaned {
		failures = append(failures, c.chooseOrphans(asked.Namespace))
	}
	for _, key := range asked.Releases {
		failures = append(failures, c.chooseApp(key))
	}
	for _, ref := range asked.Objects {
		failures = append(failures, c.chooseObject(ctx, ref))
	}
	slices.SortFunc(s.leftovers, func(a, b *leftover) int { return object.Compare(a.Object, b.Object) })
	resumed := slices.ContainsFunc(s.leftovers, func(l *leftover) bool { return hasNote(l.Object) })
	return errors.Join(slices.DeleteFunc(failures, func(err error) bool {
		_, notFound := errors.AsType[notFoundError](err)
		if notFound && resumed && !asked.IgnoreNotFound {
			warn(err.Error())
		}
		return notFound && (resumed || asked.IgnoreNotFound)
	})...)
}

func (s *survey) describe(o *object.Object) *leftover {
	_, kept := s.kept[o.Ref]
	return &leftover{Object: o, origin: s.originOf(o), kept: kept || s.Guard.Keeps(o), keptForItself: s.keptForItself(o)}
}

func (c chooser) add(l *leftover, by choice) {
	if c.chosen[l.Ref] == nil {
		c.chosen[l.Ref], c.leftovers = l, append(c.leftovers, l)
	}
	c.chosen[l.Ref].chosenBy = max(c.chosen[l.Ref].chosenBy, by)
}

// addAll reports whether any candidate passed the test.
func (c chooser) addAll(by choice, test func(*leftover) bool) (found bool) {
	for _, l := range c.candidates {
		if test(l) {
			c.add(l, by)
			found = true
		}
	}
	return found
}

// chooseOrphans takes what `keeper list --orphaned` starts from, and what an earlier run has already freed.
func (c chooser) chooseOrphans(namespace string) error {
	found := c.addAll(asOrphan, func(l *leftover) bool {
		here := namespace == "" || cmp.Or(l.Ref.Namespace, object.OwningApp(l.Object).Namespace) == namespace
		return here && (l.kept || readNote(l.Object).app.Name != "")
	})
	if !found && len(c.Unread) > 0 {
		return fmt.Errorf("no orphan is among what could be read. Not read: %s", phrase.Some(c.Unread, mostNamed))
	}
	return nil
}

func (c chooser) chooseApp(key object.AppKey) error {
	if a := c.installed(key); a != nil {
		return fmt.Errorf("%s still exists, and only what a removed app has left can be discarded. Remove it first, or name the objects that have left it", a.Key.Title())
	}
	if c.addAll(byApp, func(l *leftover) bool { return l.app == key || l.NamesApp(key) }) {
		return nil
	}
	if c.Skipped(key.Name) || slices.ContainsFunc(c.Objects, func(o *object.Object) bool { return o.NamesApp(key) && c.MayExist(o) }) {
		return fmt.Errorf("cannot tell whether %s has been removed. Not read: %s", key.Title(), phrase.Some(c.Unread, mostNamed))
	}
	return c.nothingLeft(fmt.Sprintf("nothing is left of %s", key.Title()))
}

func (c chooser) chooseObject(ctx context.Context, ref object.Ref) error {
	if key, _, isOwnRecord := c.client.Tools().RecordOf(&object.Object{Ref: ref}); isOwnRecord {
		return c.chooseApp(key)
	}
	seen := cluster.LookAt(ctx, c.View, ref)
	switch {
	case seen.Unreadable != "":
		return fmt.Errorf("%s cannot be listed: %s", ref, seen.Unreadable)
	case seen.Object != nil && c.drives(ctx, seen.Object):
		return fmt.Errorf("%s still exists, and only what a removed app has left can be discarded. To see what its removal would take, run: %s",
			ref, app.ObjectCommand("preview", ref))
	case seen.Object != nil:
		c.add(c.describe(seen.Object), byName)
		return nil
	case c.addAll(byApp, func(l *leftover) bool { return l.parent == ref.String() }):
		return nil
	}
	var names []string
	for _, o := range c.Scanned {
		if cascade.PlaceOf(o.Ref) == cascade.PlaceOf(ref) {
			names = append(names, o.Ref.Name)
		}
	}
	if hint := suggest.Hint(ref.Name, names); hint != "" {
		return notFoundError{fmt.Errorf("%s does not exist%s", ref, hint)}
	}
	return c.nothingLeft(fmt.Sprintf("%s does not exist", ref))
}

// nothingLeft adds the apps that may have been meant.
func (c chooser) nothingLeft(message string) error {
	var apps []string
	for _, l := range c.candidates {
		apps = append(apps, l.appTitle())
	}
	if apps = slices.Compact(slices.Sorted(slices.Values(apps))); len(apps) > 0 {
		message += ". These removed apps have left something: " + phrase.Some(apps, mostNamed)
	}
	if len(c.Unread) > 0 && c.Namespace == "" {
		return fmt.Errorf("%s. But this was not read: %s", message, phrase.Some(c.Unread, mostNamed))
	}
	return notFoundError{errors.New(message)}
}

// drives reports whether a tool would answer the object's deletion by removing an app.
func (s *survey) drives(ctx context.Context, o *object.Object) bool {
	return graph.Ask(ctx, s.reader, func(g *cascade.Graph) bool { return g.Drives(o) })
}

// warnOfUntracedClaims tells of the claims that an app's StatefulSet may have made. Unless one is kept, only its name says so.
func (s *survey) warnOfUntracedClaims(ctx context.Context, warn func(string)) {
	var claims []*object.Object
	from := map[object.Ref]string{}
	for _, o := range s.Objects {
		if !o.LooksTemplated() || o.Deleting || s.chosen[o.Ref] != nil || s.originOf(o).app.Name != "" {
			continue
		}
		for _, l := range withAction(s.leftovers, Delete) {
			if _, name := l.app.Split(); l.chosenBy != byName && l.Ref.Namespace == o.Ref.Namespace && strings.Contains(o.Ref.Name, "-"+name+"-") {
				claims, from[o.Ref] = append(claims, o), l.appTitle()
				break
			}
		}
	}
	uses := s.InUse(ctx, claims, nil)
	for _, o := range claims {
		if uses[o.Ref] == "" {
			warn(fmt.Sprintf("%s stays. By its name it may be from %s, and need the Secrets that go. To discard it too, name it.", o.Ref, from[o.Ref]))
		}
	}
}
