package gitopsrig

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/core/object"
)

const (
	trackingID, instanceLabel = "argocd.argoproj.io/tracking-id", "app.kubernetes.io/instance"
	syncOptions               = "argocd.argoproj.io/sync-options"
	argoManager               = client.FieldOwner("argocd-controller")
)

// syncer stands in for Argo CD, with automated sync, pruning, self-heal, client-side apply and no retries.
type syncer struct{ argo }

// pair is one resource of an Application. Either side may be nil.
type pair struct{ target, live *unstructured.Unstructured }

func (s syncer) round(ctx context.Context) error {
	all, err := s.applications()
	for _, application := range all {
		if object.Mapping(application.Object).Child("spec").Child("destination").Text("name") == "" {
			err = errors.Join(err, s.reconcile(ctx, &application))
		}
	}
	return err
}

func (s syncer) reconcile(ctx context.Context, application *unstructured.Unstructured) error {
	pairs, revision, err := s.compare(ctx, application)
	if err != nil {
		return err
	}
	if application.GetDeletionTimestamp() != nil {
		return s.cascade(ctx, application, pairs)
	}
	status, resources := "Synced", []any{}
	for _, p := range pairs {
		resources = append(resources, describe(cmp.Or(p.target, p.live), "requiresPruning", p.target == nil))
		if p.target == nil && !has(p.live, "argocd.argoproj.io/compare-options", "IgnoreExtraneous") || p.target != nil && p.differs() {
			status = "OutOfSync"
		}
	}
	before := application.DeepCopy()
	unstructured.RemoveNestedField(application.Object, "metadata", "annotations", refreshKey)
	err = errors.Join(unstructured.SetNestedField(application.Object, resources, "status", "resources"),
		unstructured.SetNestedStringMap(application.Object, map[string]string{"status": status, "revision": revision}, "status", "sync"))
	if err := errors.Join(err, s.save(ctx, before, application)); err != nil {
		return err
	}
	last := object.Mapping(application.Object).Child("status").Child("operationState")
	if status == "Synced" || last.Text("phase") == "Failed" && last.Child("syncResult").Text("revision") == revision {
		return nil
	}
	operation, err := s.sync(ctx, pairs, revision)
	if err != nil {
		return err
	}
	before = application.DeepCopy()
	return errors.Join(unstructured.SetNestedMap(application.Object, operation, "status", "operationState"), s.save(ctx, before, application))
}

func (s syncer) save(ctx context.Context, before, after *unstructured.Unstructured) error {
	if patch, err := client.MergeFrom(before).Data(after); err != nil || string(patch) == "{}" {
		return err
	}
	return s.s.Client.Patch(ctx, after, client.MergeFrom(before))
}

// compare pairs what Git has with what the cluster has of the Application.
func (s syncer) compare(ctx context.Context, application *unstructured.Unstructured) (pairs []pair, revision string, err error) {
	settings, err := s.live(ctx, argoSettings)
	if err != nil {
		return nil, "", err
	}
	name, byLabel := application.GetName(), object.Mapping(settings.Object).Child("data").Text(trackingKey) == "label"
	targets, revision, err := s.read(object.Mapping(application.Object).Child("spec").Child("source").Text("path"), s.s.NS)
	if application.GetDeletionTimestamp() != nil {
		targets = nil
	}
	for _, u := range targets {
		switch ref := refOf(u); {
		case ref.GroupKind() == object.CRDKind:
		case byLabel:
			u.SetLabels(with(u.GetLabels(), instanceLabel, name))
		default:
			u.SetAnnotations(with(u.GetAnnotations(), trackingID, fmt.Sprintf("%s:%s/%s:%s/%s", name, ref.Group, ref.Kind, cmp.Or(ref.Namespace, s.s.NS), ref.Name)))
		}
		live, failed := s.live(ctx, refOf(u))
		pairs, err = append(pairs, pair{u, live}), errors.Join(err, failed)
	}
	nearby, failed := s.nearby(ctx, application)
	for _, u := range nearby {
		tracked := byLabel && u.GetLabels()[instanceLabel] == name || !byLabel && strings.HasPrefix(u.GetAnnotations()[trackingID], name+":")
		ofASet := u.GetKind() == object.ClaimKind.Kind && slices.ContainsFunc(nearby, func(set *unstructured.Unstructured) bool {
			pods := object.ReadPods(set.Object)
			return pods != nil && pods.Makes(refOf(u))
		})
		if tracked && !ofASet && len(u.GetOwnerReferences()) == 0 && !slices.ContainsFunc(targets, func(t *unstructured.Unstructured) bool { return refOf(t) == refOf(u) }) {
			pairs = append(pairs, pair{nil, u})
		}
	}
	return pairs, revision, errors.Join(err, failed)
}

// nearby lists the objects that the Application has had so far, and the claims that its StatefulSets may have made.
func (s syncer) nearby(ctx context.Context, application *unstructured.Unstructured) (all []*unstructured.Unstructured, err error) {
	var claims corev1.PersistentVolumeClaimList
	refs, err := sets.New[object.Ref](), s.s.Client.List(ctx, &claims, client.InNamespace(s.s.NS))
	for _, claim := range claims.Items {
		refs.Insert(s.s.Claim(claim.Name))
	}
	for _, r := range object.Mapping(application.Object).Child("status").Children("resources") {
		refs.Insert(object.Ref{Group: r.Text("group"), Kind: r.Text("kind"), Namespace: r.Text("namespace"), Name: r.Text("name")})
	}
	for _, ref := range slices.SortedFunc(maps.Keys(refs), object.CompareRefs) {
		live, failed := s.live(ctx, ref)
		if err = errors.Join(err, failed); live != nil {
			all = append(all, live)
		}
	}
	return all, err
}

// differs notices a new manifest, and drift of labels and annotations. To a manifest with an empty field labels, any label is drift.
func (p pair) differs() bool {
	if p.live == nil {
		return true
	}
	within := func(part, whole map[string]string) bool {
		return labels.SelectorFromSet(part).Matches(labels.Set(whole))
	}
	_, namesLabels := object.Mapping(p.target.Object).Child("metadata")["labels"]
	return p.live.GetAnnotations()[corev1.LastAppliedConfigAnnotation] != encode(p.target) ||
		!within(p.target.GetAnnotations(), p.live.GetAnnotations()) || !within(p.target.GetLabels(), p.live.GetLabels()) ||
		namesLabels && len(p.target.GetLabels()) == 0 && len(p.live.GetLabels()) > 0
}

// sync prunes first, and applies nothing if that is refused. It returns the state of the operation.
func (s syncer) sync(ctx context.Context, pairs []pair, revision string) (map[string]any, error) {
	results, message := []any{}, ""
	remove := func(u *unstructured.Unstructured, prefix string) bool {
		refusal := client.IgnoreNotFound(s.s.Client.Delete(ctx, u.DeepCopy()))
		if refusal != nil {
			results, message = append(results, describe(u, "message", prefix+refusal.Error())), refusal.Error()
		}
		return refusal == nil
	}
	for _, p := range pairs {
		if p.target == nil && option(p.live, "Prune") != "false" {
			remove(p.live, "")
		}
	}
	for _, p := range pairs {
		if message != "" || p.target == nil || !p.differs() {
			continue
		}
		if p.live != nil && option(p.target, "Force") == "true" {
			if remove(p.live, "error when deleting: ") {
				return nil, errors.New("the next round creates the object anew")
			}
		} else if err := s.apply(ctx, p); err != nil {
			return nil, err
		}
	}
	phase := "Succeeded"
	if message != "" {
		phase = "Failed"
	}
	return map[string]any{"phase": phase, "message": message, "syncResult": map[string]any{"revision": revision, "resources": results}}, nil
}

func (s syncer) apply(ctx context.Context, p pair) error {
	next := p.target.DeepCopy()
	next.SetAnnotations(with(next.GetAnnotations(), corev1.LastAppliedConfigAnnotation, encode(p.target)))
	if p.live == nil {
		return s.s.Client.Create(ctx, next, argoManager)
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(p.live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), []byte(encode(next)), []byte(encode(p.live)))
	if err != nil {
		return err
	}
	return s.s.Client.Patch(ctx, next, client.RawPatch(types.MergePatchType, patch), argoManager)
}

// cascade removes the finalizer in a round that has found nothing left to delete.
func (s syncer) cascade(ctx context.Context, application *unstructured.Unstructured, pairs []pair) (err error) {
	done := true
	for _, p := range pairs {
		if option(p.live, "Delete") != "false" && !has(p.live, object.PolicyKey, object.PolicyKeep) {
			done, err = false, errors.Join(err, client.IgnoreNotFound(s.s.Client.Delete(ctx, p.live)))
		}
	}
	if !done {
		return err
	}
	application.SetFinalizers(nil)
	return s.s.Client.Update(ctx, application)
}

func describe(u *unstructured.Unstructured, key string, value any) map[string]any {
	ref := refOf(u)
	return map[string]any{"group": ref.Group, "kind": ref.Kind, "namespace": ref.Namespace, "name": ref.Name, key: value}
}

func has(u *unstructured.Unstructured, key, entry string) bool {
	return slices.Contains(strings.Split(u.GetAnnotations()[key], ","), entry)
}

func option(u *unstructured.Unstructured, name string) string {
	_, rest, _ := strings.Cut(u.GetAnnotations()[syncOptions], name+"=")
	value, _, _ := strings.Cut(rest, ",")
	return value
}

func with(values map[string]string, key, value string) map[string]string {
	return labels.Merge(values, labels.Set{key: value})
}

func encode(u *unstructured.Unstructured) string {
	text, _ := json.Marshal(u.Object) // it has come from JSON
	return string(text)
}
