package memory

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"keeper.dev/keeper/internal/cluster"
)

// Create implements cluster.API.
func (s *Server) Create(ctx context.Context, at cluster.Address, whole *unstructured.Unstructured, manager string) (*unstructured.Unstructured, error) {
	return asWhole(serve(ctx, s, at, func(at key) (*object, error) {
		next, err := parse(at, runtime.DeepCopyJSON(whole.Object))
		if err != nil {
			return nil, err
		}
		next.noteUpdate(&object{}, manager)
		return s.create(next)
	}))
}

// Update implements cluster.API.
func (s *Server) Update(ctx context.Context, at cluster.Address, whole *unstructured.Unstructured, manager string) (*unstructured.Unstructured, error) {
	return asWhole(serve(ctx, s, at, func(place key) (*object, error) {
		old, err := s.find(place)
		switch uid := whole.GetUID(); {
		case err != nil:
			return nil, err
		case uid != "" && uid != old.meta.UID:
			return nil, place.conflict("it has another UID")
		case whole.GetResourceVersion() == "" && place.kind.custom:
			return nil, place.invalid("metadata.resourceVersion", "must be specified for an update")
		}
		return s.update(old, runtime.DeepCopyJSON(whole.Object), at.Status, manager)
	}))
}

// Patch implements cluster.API.
func (s *Server) Patch(ctx context.Context, at cluster.Address, how types.PatchType, data []byte, options metav1.PatchOptions) (*metav1.PartialObjectMetadata, error) {
	var patch map[string]any
	if err := json.Unmarshal(data, &patch); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return asPartial(serve(ctx, s, at, func(place key) (*object, error) {
		switch old, err := s.find(place); {
		case how == types.ApplyPatchType && !at.Status:
			return s.apply(place, patch, options)
		case how != types.MergePatchType:
			return nil, apierrors.NewBadRequest("the server in memory takes no such patch")
		case err != nil:
			return nil, err
		case len(options.DryRun) > 0:
			next, err := parse(place, merged(old.fields(false), patch))
			if err != nil {
				return nil, err
			}
			return next, s.admit(next, Review{Patch: true, DryRun: true})
		default:
			return s.update(old, merged(old.fields(false), patch), at.Status, options.FieldManager)
		}
	}))
}

func (s *Server) create(next *object) (*object, error) {
	if next.kind.namespaced {
		namespace, err := s.find(key{kind: namespaces, name: next.namespace})
		if err != nil {
			return nil, err
		}
		if namespace.deleting() {
			refusal := apierrors.NewForbidden(next.kind.resource.GroupResource(), next.name, errors.New("its namespace is being terminated"))
			refusal.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: corev1.NamespaceTerminatingCause}}
			return nil, refusal
		}
	}
	if s.objects[next.key] != nil {
		return nil, apierrors.NewAlreadyExists(next.kind.resource.GroupResource(), next.name)
	}
	next.meta.UID = types.UID(fmt.Sprintf("00000000-0000-0000-0000-%012d", s.version+s.undone+1))
	next.meta.CreationTimestamp, next.meta.DeletionTimestamp, next.meta.Generation = now(), nil, 0
	if next.kind.hasGeneration {
		next.meta.Generation = 1
	}
	if next.kind.hasStatus {
		next.body = withStatus(next.body, next.kind.firstStatus)
	}
	s.commit(nil, next)
	return next, nil
}

// update stores what an update or a merge patch has made of the object.
func (s *Server) update(old *object, fields map[string]any, status bool, manager string) (*object, error) {
	next, err := parse(old.key, fields)
	if err == nil {
		err = old.checkIdentity(next)
	}
	if err != nil {
		return nil, err
	}
	if status {
		return s.replace(old, &object{key: old.key, meta: old.meta, managers: old.managers, body: withStatus(old.body, next.body["status"])}), nil
	}
	if old.kind.hasStatus {
		next.body = withStatus(next.body, old.body["status"])
	}
	next.noteUpdate(old, manager)
	return s.replace(old, next), nil
}

// checkIdentity holds a write to the resource version and the UID that it names, if any.
func (o *object) checkIdentity(sent *object) error {
	switch version, uid := sent.meta.ResourceVersion, sent.meta.UID; {
	case version != "" && version != o.meta.ResourceVersion:
		return o.conflict("the object has been modified")
	case uid != "" && uid != o.meta.UID:
		return o.invalid("metadata.uid", "field is immutable")
	}
	return nil
}

// replace stores nothing if nothing differs. An object that is being deleted goes with its last finalizer.
func (s *Server) replace(old, next *object) *object {
	was, meta := old.meta, &next.meta
	meta.UID, meta.ResourceVersion, meta.Generation = was.UID, was.ResourceVersion, was.Generation
	meta.CreationTimestamp, meta.DeletionTimestamp = was.CreationTimestamp, was.DeletionTimestamp
	switch {
	case next.same(old):
		return old
	case next.deleting() && next.canGo():
		s.commit(old, nil)
		return next
	case old.kind.hasGeneration && !reflect.DeepEqual(old.spec(), next.spec()):
		meta.Generation++
	}
	s.commit(old, next)
	return next
}

// spec is the part of the object whose changes make a new generation.
func (o *object) spec() map[string]any {
	if o.kind.hasStatus {
		return withStatus(o.body, nil)
	}
	return o.body
}

func withStatus(body map[string]any, status any) map[string]any {
	body = maps.Clone(body)
	if body["status"] = status; status == nil {
		delete(body, "status")
	}
	return body
}

// now is in whole seconds, as Kubernetes stores times.
func now() metav1.Time { return metav1.NewTime(time.Unix(time.Now().Unix(), 0)) }

func (k key) conflict(why string) error {
	return apierrors.NewConflict(k.kind.resource.GroupResource(), k.name, errors.New(why))
}

func (k key) invalid(path, why string) error {
	return apierrors.NewInvalid(schema.GroupKind{Group: k.kind.resource.Group, Kind: k.kind.name}, k.name,
		field.ErrorList{field.Invalid(field.NewPath(path), nil, why)})
}
