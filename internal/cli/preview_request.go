package cli

import (
	"context"
	"errors"
	"slices"

	"k8s.io/client-go/discovery"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/fanout"
	"keeper.dev/keeper/internal/preview"
	"keeper.dev/keeper/internal/terminal"
)

// previewRequest is of the next manifests if there are any, or of the folder if one is named, or else of a deletion.
type previewRequest struct {
	typed target
	next  app.Manifests
	dir   string
	// mayBeAbsent is --ignore-not-found.
	mayBeAbsent bool
}

// ignores is true for an error that says only that the target does not exist, if it need not.
func (r previewRequest) ignores(err error) bool {
	_, absent := errors.AsType[fanout.AbsentError](err)
	return absent && r.mayBeAbsent
}

// resolve names the target, which for a release is as cascade.AppRef has it.
func (r previewRequest) resolve(c fanout.Connection) (object.Ref, error) {
	targets, err := resolveIn(c.Client, c.Namespace, []target{r.typed})
	switch {
	case err != nil:
		return object.Ref{}, err
	case r.typed.isRelease():
		return cascade.AppRef(targets.Releases[0]), nil
	}
	return targets.Objects[0], nil
}

// preview may run for several clusters at once. The progress bar may be nil.
func (r previewRequest) preview(ctx context.Context, c fanout.Connection, target object.Ref, progress *terminal.Progress) (preview.Preview, error) {
	switch {
	case len(r.next.Objects) > 0:
		next := r.next
		next.Objects = slices.Clone(next.Objects)
		for i, u := range next.Objects {
			next.Objects[i] = u.DeepCopy()
		}
		return preview.OfManifests(ctx, c.Client, target, next, progress)
	case r.dir != "":
		server, err := discovery.NewDiscoveryClientForConfig(c.Config)
		if err != nil {
			return preview.Preview{}, err
		}
		return preview.OfCheckout(ctx, c.Client, server, target, r.dir, progress)
	case r.typed.isRelease():
		return preview.OfApp(ctx, c.Client, object.AppKey{Namespace: target.Namespace, Name: target.Name}, progress)
	}
	return preview.OfObject(ctx, c.Client, target, progress)
}
