package checkout

import (
	"context"
	"errors"
	"slices"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// recipe has the fields of a Kustomization that shape its objects.
func recipe(ks *kustomizev1.Kustomization) string {
	spec := ks.Spec
	return fingerprint(ks.Namespace, ks.Name, sourceOf(ks), clean(spec.Path), spec.TargetNamespace, spec.NamePrefix, spec.NameSuffix, spec.Patches, spec.Images,
		spec.Components, spec.IgnoreMissingComponents, spec.CommonMetadata, spec.BuildMetadata, spec.PostBuild, spec.Decryption != nil)
}

// kustomization builds one as it is in that state.
func (b *builder) kustomization(ctx context.Context, s *state, ref object.Ref) (app.Manifests, error) {
	ks, err := parent[kustomizev1.Kustomization](ctx, s, ref)
	if err != nil {
		return app.Manifests{}, err
	}
	if ks.DeletionTimestamp != nil {
		return app.Manifests{}, errUnaffected
	}
	a, err := b.artifact(ctx, s, sourceOf(ks))
	if (err != nil || !a.ours) && !b.changesElsewhere(ctx, s, ks, a) {
		return app.Manifests{}, errUnaffected
	}
	if err != nil {
		return app.Manifests{}, err
	}
	vars, err := s.variables(ctx, ks)
	if err != nil {
		return app.Manifests{}, err
	}
	return b.built.get(fingerprint([]byte(recipe(ks)), []byte(a.key), vars), func() (app.Manifests, error) {
		objects, err := b.objectsOf(ctx, ks, a, vars)
		return app.Manifests{Objects: objects}, err
	})
}

func parent[T any](ctx context.Context, s *state, ref object.Ref) (*T, error) {
	u, err := s.get(ctx, ref)
	if err != nil {
		return nil, err
	}
	return typed[T](u)
}

// changesElsewhere reports whether the commit may affect a Kustomization whose files are not in the checkout. a is nil if its source is unknown.
func (b *builder) changesElsewhere(ctx context.Context, s *state, ks *kustomizev1.Kustomization, a *artifact) bool {
	live := b.cluster.kustomizations[kustomizationRef(ks.Namespace, ks.Name)]
	if live == nil || recipe(live) != recipe(ks) {
		return true
	}
	if a == nil {
		// Flux applies nothing without a source, but one that cannot be read may fetch the same repository.
		source, err := s.get(ctx, sourceOf(ks))
		return source != nil || err != nil
	}
	if before, err := b.artifact(ctx, b.cluster.now(), sourceOf(live)); err != nil || before != a {
		return true
	}
	return ks.Spec.PostBuild != nil && slices.ContainsFunc(ks.Spec.PostBuild.SubstituteFrom, func(from kustomizev1.SubstituteReference) bool {
		return s.changesData(ctx, dataRef(from.Kind, ks.Namespace, from.Name))
	})
}

func (b *builder) objectsOf(ctx context.Context, ks *kustomizev1.Kustomization, a *artifact, vars variables) ([]*unstructured.Unstructured, error) {
	folder := clean(ks.Spec.Path)
	files, err := b.generate(ks, a, folder)
	if err != nil {
		return nil, err
	}
	built, err := files.kustomize(ctx, folder)
	if err != nil {
		return nil, err
	}
	if built.Size() > manifest.MaxObjects {
		return nil, manifest.ErrTooManyObjects
	}
	var objects []*unstructured.Unstructured
	for _, resource := range built.Resources() {
		masked, err := vars.substitute(ctx, resource)
		if err != nil {
			return nil, err
		}
		u := asObject(resource)
		twin := u
		if masked != nil {
			twin = asObject(masked)
		}
		if u == nil || twin == nil {
			return nil, files.explain(errors.New("an object cannot be written as JSON"))
		}
		b.cluster.place(twin, "")
		switch {
		case u.GetAPIVersion() == "" || u.GetKind() == "" || u.GetName() == "":
			return nil, files.incomplete()
		case u.GetAPIVersion() == types.KustomizationVersion && u.GetKind() == types.KustomizationKind:
			continue
		case !b.cluster.place(u, ""):
			return nil, failsf("%s names no namespace, and spec.targetNamespace is not set", refOf(twin))
		case ks.Spec.Decryption == nil && isEncrypted(u) && refOf(u).GroupKind() == object.SecretKind && !says(u, "decrypt", kustomizev1.DisabledValue):
			return nil, failsf("%s is encrypted, and spec.decryption is not set", refOf(twin))
		}
		if masked != nil {
			if err := b.conceal(ctx, u, twin); err != nil {
				return nil, err
			}
		}
		if common := ks.Spec.CommonMetadata; common != nil {
			addMetadata(u, common.Labels, common.Annotations)
		}
		addMetadata(u, ownerLabels(kustomizev1.GroupVersion.Group, ks.Namespace, ks.Name), nil)
		objects = append(objects, u)
	}
	if live := b.cluster.kustomizations[kustomizationRef(ks.Namespace, ks.Name)]; live != nil && ks.Spec.Decryption != nil {
		keepGeneratedNames(objects, b.rules.Inventory(live))
	}
	return objects, nil
}

// asObject returns nil for a resource that cannot be written as JSON.
func asObject(r *resource.Resource) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	if data, err := r.MarshalJSON(); err != nil || kjson.Unmarshal(data, &u.Object) != nil {
		return nil
	}
	return u
}

func ownerLabels(group, namespace, name string) map[string]string {
	return map[string]string{group + "/namespace": namespace, group + "/name": name}
}

// addMetadata also makes text of the values that are there, since an object's getters return nothing for a mapping that has a null.
func addMetadata(u *unstructured.Unstructured, labels, annotations map[string]string) {
	metadata := object.Mapping(u.Object).Child("metadata")
	for field, added := range map[string]map[string]string{"labels": labels, "annotations": annotations} {
		all := map[string]any{}
		for key := range metadata.Child(field) {
			all[key] = metadata.Child(field).Text(key)
		}
		for key, value := range added {
			all[key] = value
		}
		if len(all) > 0 {
			metadata[field] = all
		}
	}
}
