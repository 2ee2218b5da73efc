package sandbox

import (
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// This file has what Helm does to the objects of a release.

const (
	resourcePolicy = "helm.sh/resource-policy"
	releaseName    = "meta.helm.sh/release-name"
	releaseSpace   = "meta.helm.sh/release-namespace"
	managedBy      = "app.kubernetes.io/managed-by"
)

// ErrNotInRevision is how Helm 3 fails a rollback to an object that an upgrade has dropped and left behind.
var ErrNotInRevision = errors.New("the object exists, and the current revision does not have it")

// method is how an object is written.
type method int

const (
	clientSide method = iota
	serverSide
	replace
)

func (h *Helm) method() method {
	if h.Major == 4 && h.ServerSide {
		return serverSide
	}
	return clientSide
}

// targets gives the objects of a revision, with Helm's ownership metadata.
func (h *Helm) targets(r *Revision) []*unstructured.Unstructured {
	targets := h.s.objectsOf(r.Manifest)
	for _, u := range targets {
		h.s.Check(errors.Join(
			unstructured.SetNestedField(u.Object, "Helm", "metadata", "labels", managedBy),
			unstructured.SetNestedField(u.Object, h.Name, "metadata", "annotations", releaseName),
			unstructured.SetNestedField(u.Object, h.s.Namespace, "metadata", "annotations", releaseSpace)))
	}
	return targets
}

// live returns nil if the object does not exist.
func (h *Helm) live(u *unstructured.Unstructured) *metav1.PartialObjectMetadata {
	h.Meanwhile()
	found, err := h.s.API.GetMetadata(h.s.Context(), h.s.addressOf(u))
	h.s.Check(unlessGone(err))
	return found
}

func (h *Helm) owns(live *metav1.PartialObjectMetadata) bool {
	return live.Labels[managedBy] == "Helm" && live.Annotations[releaseName] == h.Name && live.Annotations[releaseSpace] == h.s.Namespace
}

func (h *Helm) among(objects []*unstructured.Unstructured, u *unstructured.Unstructured) *unstructured.Unstructured {
	if i := slices.IndexFunc(objects, func(other *unstructured.Unstructured) bool { return h.s.addressOf(other) == h.s.addressOf(u) }); i >= 0 {
		return objects[i]
	}
	return nil
}

// adopt adds to the originals what is new in the next revision and exists already. That has to name the release.
func (h *Helm) adopt(originals []*unstructured.Unstructured, next *Revision) ([]*unstructured.Unstructured, error) {
	for _, target := range h.targets(next) {
		if h.among(originals, target) != nil {
			continue
		}
		if live := h.live(target); live != nil && !h.owns(live) {
			return nil, fmt.Errorf("%s exists and cannot be imported into the current release", target.GetName())
		} else if live != nil {
			originals = append(originals, target)
		}
	}
	return originals, nil
}

// update writes the objects of the next revision, and deletes the originals that it lacks unless the live object says keep.
func (h *Helm) update(originals []*unstructured.Unstructured, next *Revision, how method) (refusals error) {
	targets := h.targets(next)
	for _, target := range targets {
		if err := h.write(h.among(originals, target), target, how); err != nil {
			return err
		}
	}
	for _, original := range originals {
		if h.among(targets, original) != nil {
			continue
		}
		if live := h.live(original); live != nil && live.Annotations[resourcePolicy] != "keep" {
			refusals = errors.Join(refusals, h.delete(original))
		}
	}
	if h.Major == 3 {
		return nil // it only logs them
	}
	return refusals
}

func (h *Helm) write(original, target *unstructured.Unstructured, how method) error {
	api, ctx, at := h.s.API, h.s.Context(), h.s.addressOf(target)
	live := h.live(target)
	if live != nil && original == nil {
		if h.Major == 3 {
			return fmt.Errorf("%s: %w", at.Name, ErrNotInRevision)
		}
		// Helm 4.3 takes the live object for the original, and so removes all that the target lacks.
		original = &unstructured.Unstructured{}
		original.SetLabels(live.Labels)
		original.SetAnnotations(live.Annotations)
	}
	var err error
	switch {
	case how == serverSide:
		err = h.s.patch(at, "helm", types.ApplyPatchType, target.Object)
	case live == nil:
		_, err = api.Create(ctx, at, target, "helm")
	case how == replace:
		target.SetResourceVersion(live.ResourceVersion)
		_, err = api.Update(ctx, at, target, "helm")
	default:
		err = h.s.patch(at, "helm", types.MergePatchType, threeWay(original.Object, target.Object))
	}
	return err
}

// threeWay is a merge patch that sets all that the target has, and removes what only the original has.
func threeWay(original, target map[string]any) map[string]any {
	patch := map[string]any{}
	for name := range original {
		patch[name] = nil
	}
	for name, value := range target {
		patch[name] = value
		if inner, isMap := value.(map[string]any); isMap {
			before, _ := original[name].(map[string]any)
			patch[name] = threeWay(before, inner)
		}
	}
	return patch
}

// deleteObjects skips a top-level document with any resource policy, whatever the live object says.
func (h *Helm) deleteObjects(r *Revision) (refusals error) {
	for _, document := range h.s.documentsOf(r.Manifest) {
		if _, skipped := document.GetAnnotations()[resourcePolicy]; skipped {
			continue
		}
		for _, u := range flatten(document) {
			if live := h.live(u); live != nil && (h.Major == 3 || h.owns(live)) {
				refusals = errors.Join(refusals, h.delete(u))
			}
		}
	}
	return refusals
}

func (h *Helm) delete(u *unstructured.Unstructured) error {
	h.Meanwhile()
	if err := h.s.API.Delete(h.s.Context(), h.s.addressOf(u), metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// Skips reports whether an uninstall of the revision would skip an object of that name.
func (h *Helm) Skips(r *Revision, name string) bool {
	return slices.ContainsFunc(h.s.documentsOf(r.Manifest), func(document *unstructured.Unstructured) bool {
		_, skipped := document.GetAnnotations()[resourcePolicy]
		return skipped && slices.ContainsFunc(flatten(document), func(u *unstructured.Unstructured) bool { return u.GetName() == name })
	})
}
