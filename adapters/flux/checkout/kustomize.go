package checkout

import (
	"context"
	"errors"
	"path"
	"sync"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"
)

// kustomize keeps its OpenAPI schema in a global variable. Flux's Build therefore runs one build at a time, and parses the
// schema anew for each, which is most of the work. Here builds share the schema, but for the few that bring their own.
var (
	schemaInUse sync.RWMutex
	loadSchema  sync.Once
)

// kustomize builds a folder with no plugins but the built-in ones. Its errors quote nothing.
func (o *overlay) kustomize(ctx context.Context, folder string) (resmap.ResMap, error) {
	ctx, cancel := context.WithTimeout(ctx, maxTime)
	defer cancel()
	o.ctx = ctx
	var built resmap.ResMap
	done := make(chan error, 1)
	// kustomize cannot be interrupted. It stops at its next file, or else with the process.
	go func() {
		var err error
		if built, err = o.runShared(folder); errors.Is(o.refusal, errOwnSchema) {
			o.refusal, o.alone = nil, true
			built, err = o.runAlone(folder)
		}
		if o.refusal != nil {
			err = o.refusal
		} else if err != nil {
			err = o.explain(err)
		}
		done <- err
	}()
	select {
	case err := <-done:
		if ctx.Err() == nil {
			return built, err
		}
	case <-ctx.Done():
	}
	return nil, unknownf("kustomize takes more than %s to build it", maxTime)
}

func (o *overlay) runShared(folder string) (_ resmap.ResMap, err error) {
	schemaInUse.RLock()
	defer schemaInUse.RUnlock()
	loadSchema.Do(func() { openapi.Schema() })
	defer func() {
		if recover() != nil {
			err = errors.New("kustomize has crashed") // as it does on some malformed objects
		}
	}()
	options := &krusty.Options{LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: types.DisabledPluginConfig()}
	return krusty.MakeKustomizer(options).Run(o, path.Join(mountPoint, folder))
}

func (o *overlay) runAlone(folder string) (resmap.ResMap, error) {
	schemaInUse.Lock()
	defer schemaInUse.Unlock()
	defer openapi.Schema()
	return fluxkustomize.Build(o, path.Join(mountPoint, folder))
}
