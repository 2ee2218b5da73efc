package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/test/internal/fleetrig/fleetapi"
)

type objects map[fleetapi.Resource]*unstructured.Unstructured

// inspect compares the revision that the status names with the live objects, and fills in the status.
func (a *agent) inspect(ctx context.Context, d *fleetapi.Deployment) error {
	namespace, name, revision := d.Status.Stored()
	wanted, err := storedObjects(namespace, name, revision)
	if err != nil {
		return err
	}
	previous, err := storedObjects(namespace, name, revision-1)
	if err != nil {
		return err
	}
	live, err := a.find(ctx, d.Name, namespace, wanted)
	if err != nil {
		return err
	}

	s := &d.Status
	s.Resources, s.NonReadyStatus, s.ModifiedStatus = nil, nil, nil
	for _, want := range wanted {
		id := identify(want)
		have := live[id]
		delete(live, id)
		if have == nil {
			s.ModifiedStatus = append(s.ModifiedStatus, fleetapi.Modification{Resource: id, Missing: true})
			continue
		}
		s.Resources = append(s.Resources, id)
		if result, err := kstatus.Compute(have); err == nil && result.Status != kstatus.CurrentStatus {
			s.NonReadyStatus = append(s.NonReadyStatus, id)
		}
		if patch := drift(want, have); len(patch) > 0 {
			text, err := json.Marshal(patch)
			if err != nil {
				return err
			}
			s.ModifiedStatus = append(s.ModifiedStatus, fleetapi.Modification{Resource: id, Patch: string(text)})
		}
	}
	for id, have := range live {
		// Operators copy labels, so the real agent counts only what the revision before had.
		dropped := slices.ContainsFunc(previous, func(u *unstructured.Unstructured) bool {
			return u.GetKind() == id.Kind && u.GetName() == id.Name
		})
		if dropped && have.GetLabels()[fleetapi.PruneLabel] != "false" {
			s.ModifiedStatus = append(s.ModifiedStatus, fleetapi.Modification{Resource: id, Extra: true})
		}
	}
	slices.SortFunc(s.ModifiedStatus, func(a, b fleetapi.Modification) int {
		return cmp.Compare(fmt.Sprint(a.Resource), fmt.Sprint(b.Resource))
	})

	s.Ready, s.NonModified = len(s.NonReadyStatus) == 0, len(s.ModifiedStatus) == 0
	s.SyncGeneration = new(d.Spec.Options.ForceSyncGeneration)
	var trouble error
	if !s.Ready || !s.NonModified {
		trouble = fmt.Errorf("not ready: %v; modified: %v", s.NonReadyStatus, s.ModifiedStatus)
	}
	setCondition(s, "Ready", trouble)
	return nil
}

func storedObjects(namespace, name string, revision int) ([]*unstructured.Unstructured, error) {
	record, err := stored(namespace, name, revision)
	if record == nil {
		return nil, err
	}
	return fleetapi.Objects(record.Manifest)
}

// find gives the wanted objects their namespace, and returns the live objects
// with the deployment's label. The real agent searches only where the manifest
// still has an object of the kind, so it overlooks the last of a kind to be dropped.
func (a *agent) find(ctx context.Context, deployment, namespace string, wanted []*unstructured.Unstructured) (objects, error) {
	type place struct {
		kind      schema.GroupVersionKind
		namespace string
	}
	places := map[place]bool{}
	for _, u := range wanted {
		kind := u.GroupVersionKind()
		mapping, err := a.local.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
		if err != nil {
			return nil, err
		}
		if mapping.Scope.Name() == meta.RESTScopeNameRoot {
			u.SetNamespace("")
		} else {
			u.SetNamespace(cmp.Or(u.GetNamespace(), namespace))
		}
		places[place{kind, u.GetNamespace()}] = true
		if err := a.watchForDrift(ctx, mapping.Resource); err != nil {
			return nil, err
		}
	}

	_, hash := fleetapi.ObjectSet(deployment)
	live := objects{}
	for p := range places {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(p.kind.GroupVersion().WithKind(p.kind.Kind + "List"))
		if err := a.local.List(ctx, &list, client.InNamespace(p.namespace), client.MatchingLabels{fleetapi.HashLabel: hash}); err != nil {
			return nil, fmt.Errorf("list %s: %w", p.kind.Kind, err)
		}
		for i := range list.Items {
			live[identify(&list.Items[i])] = &list.Items[i]
		}
	}
	return live, nil
}

func identify(u *unstructured.Unstructured) fleetapi.Resource {
	return fleetapi.Resource{APIVersion: u.GetAPIVersion(), Kind: u.GetKind(), Namespace: u.GetNamespace(), Name: u.GetName()}
}
