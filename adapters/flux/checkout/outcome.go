package checkout

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// errUnaffected says that the commit changes nothing of what a parent applies.
var errUnaffected = errors.New("the commit does not affect it")

// unknownError says why Keeper cannot build what Flux can.
type unknownError string

func (e unknownError) Error() string { return string(e) }

func unknownf(format string, args ...any) error {
	return unknownError(phrase.OneLine(fmt.Sprintf(format, args...)))
}

// failsError says why Flux will stop before it applies or prunes anything.
type failsError string

func (e failsError) Error() string { return string(e) }

func failsf(format string, args ...any) error {
	return failsError(phrase.OneLine(fmt.Sprintf(format, args...)))
}

// outcome is how the build of one parent has ended.
type outcome struct {
	app.Manifests
	err error
	// applied is the objects of its last round without an error, which a later failure does not take out of the cluster.
	applied []*unstructured.Unstructured
	// prunes is its spec.prune, and remote is true if it applies to another cluster.
	prunes, remote bool
}

// manifests returns an error only for a fault in the checkout.
func (o outcome) manifests() (app.Manifests, error) {
	if why, ok := errors.AsType[unknownError](o.err); ok {
		return app.Manifests{Unknown: string(why)}, nil
	}
	if why, ok := errors.AsType[failsError](o.err); ok {
		return app.Manifests{Fails: string(why)}, nil
	}
	return o.Manifests, o.err
}

// outcomes has those of the parents that the commit affects.
type outcomes map[object.Ref]outcome

func (all outcomes) parents() []object.Ref {
	return slices.SortedFunc(maps.Keys(all), object.CompareRefs)
}

func (all outcomes) and(others outcomes) outcomes {
	both := maps.Clone(all)
	maps.Copy(both, others)
	return both
}
