package memory_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// This file is the contract of cluster.Cluster: each implementation, on each server.

type deaf struct{}

func (deaf) ObjectChanged(_, _ *cluster.Entry) {}
func (deaf) KindChanged(schema.GroupKind)      {}
func (deaf) Relisting(schema.GroupKind)        {}

// reasons is a Source whose values are the reasons of policies.
var reasons = app.Source{Kind: v1alpha1.GroupVersion.WithKind("KeepPolicy").GroupKind(), Digest: func(u *unstructured.Unstructured) (app.Digest, error) {
	reason, _, err := unstructured.NestedString(u.Object, "spec", "reason")
	return app.Digest{Value: reason}, err
}}

// answers puts each question whose answer may come from a cache.
func (s story) answers(c cluster.Cluster) []string {
	names := func(objects []*object.Object) (all []string) {
		for _, o := range objects {
			all = append(all, o.Ref.Name)
		}
		slices.Sort(all)
		return all
	}
	ctx, unserved := s.Context(), object.Ref{Group: "example.org", Kind: "Unserved", Namespace: s.Namespace, Name: "a"}
	var lines []string
	for _, ref := range []object.Ref{s.Ref("pvc/data"), s.Ref("secret/password"), unserved} {
		seen := cluster.LookAt(ctx, c, ref)
		s.Equal("why "+ref.Name+" is unreadable", "", seen.Unreadable)
		if seen.Object != nil {
			lines = append(lines, fmt.Sprint(ref.Name, " is guarded: ", object.Settings{}.Guards(seen.Object)))
		}
	}
	claims, err := c.Claims(ctx, s.Namespace, "db")
	s.Check(err)
	others, err := c.Claims(ctx, s.Namespace, "other")
	s.Check(err)
	contents, complete := c.Contents(ctx, s.Ref("namespace/"+s.Namespace))
	lines = append(lines, fmt.Sprint("claims ", names(claims), names(others)), fmt.Sprint("marked ", names(contents), complete))
	policies, err := c.Read(ctx, reasons, cluster.Any(reasons.Kind, s.Namespace))
	s.Check(err)
	for _, policy := range policies {
		lines = append(lines, fmt.Sprint("a policy for ", policy.Value))
	}
	retention, err := c.Retention(ctx, s.Key("db"))
	if s.Check(err); retention != nil {
		lines = append(lines, "a Retention for "+retention.Spec.Reason)
	}
	if _, isListing := c.(*cluster.Listing); !isListing { // its user gives it the records
		records, err := c.Records(ctx, s.Key("db"))
		s.Check(err)
		lines = append(lines, fmt.Sprint("records ", names(records)))
	}
	return lines
}

// It runs alone. A look at every kind is incomplete, rightly, while another story deletes a CRD.
func TestEveryClusterGivesTheSameAnswers(t *testing.T) {
	aloneOnBoth(t, func(s story) {
		live := s.Connect()
		cache := live.NewCache(s.Context(), deaf{})
		allSay := func(when string, want ...string) {
			s.Helper()
			s.Equal("the live answers "+when, want, s.answers(live.Live()))
			s.Equal("a listing's answers "+when, want[:len(want)-1], s.answers(live.Listing(s.Namespace)))
			s.eventually("the cache says the same "+when, func() bool { return slices.Equal(want, s.answers(cache)) })
		}
		allSay("at first", "claims [] []", "marked [] true", "records []")

		h := s.Install("db", sandbox.Claim(), sandbox.Password())
		s.Install("db2", sandbox.Config())
		s.Annotate("pvc/data", "keeper.dev/keep=true")
		s.Create(sandbox.Policy("reason: audits, keep: [{kind: pvc}]"))
		s.Create("{apiVersion: keeper.dev/v1alpha1, kind: Retention, metadata: {name: db}, spec: {reason: taxes}}")
		allSay("after an install", "data is guarded: true", "password is guarded: false", "claims [data] []", "marked [data] true",
			"a policy for audits", "a Retention for taxes", "records [sh.helm.release.v1.db.v1]")

		if s.Server != nil {
			for _, watch := range s.Server.Watches() {
				watch.Stop()
			}
		}
		s.Check(h.Upgrade(sandbox.Claim()))
		s.Annotate("pvc/data", "keeper.dev/keep-")
		s.Check(errors.Join(s.Delete("keeppolicy/databases"), s.Delete("retention/db")))
		allSay("after an upgrade", "data is guarded: false", "claims [data] []", "marked [] true", "records [sh.helm.release.v1.db.v1 sh.helm.release.v1.db.v2]")
	})
}

func (s story) stale(what string, err error) {
	s.Helper()
	if !errors.Is(err, app.ErrStale) {
		s.Errorf("%s gives %v, want ErrStale", what, err)
	}
}

func TestAWriteFromAnOldReadingIsStale(t *testing.T) {
	onBoth(t, func(s story) {
		ctx, c := s.Context(), s.Connect()
		s.Create(sandbox.Config())
		old, err := c.Get(ctx, s.Ref("configmap/config"))
		s.Check(err)
		patch := object.Patch{Object: old, Manager: "keeper", Labels: map[string]*string{"tier": new("db")}}
		version, err := c.Patch(ctx, patch, old.ResourceVersion)
		s.Check(err)
		s.Equal("the version after a patch", s.Metadata("configmap/config").ResourceVersion, version)
		s.stale("a patch", errorOf(c.Patch(ctx, patch, old.ResourceVersion)))
		s.stale("a deletion", c.Delete(ctx, old))

		s.Check(c.DeleteByName(ctx, old.Ref, metav1.DeleteOptions{}))
		patch.Apply = true
		s.stale("an apply to a deleted object", errorOf(c.Patch(ctx, patch, version)))
		s.Equal("it is not found", true, apierrors.IsNotFound(errorOf(c.Get(ctx, old.Ref))))
	})
}

func TestDataIsReadAndWrittenWhole(t *testing.T) {
	onBoth(t, func(s story) {
		ctx, c := s.Context(), s.Connect()
		s.Create(sandbox.Chart(
			"{apiVersion: v1, kind: Secret, metadata: {name: a, labels: {owner: test}}, type: example.com/own, stringData: {key: old, other: same}}",
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {owner: test}}, data: {key: old, other: same}}"))
		for _, ref := range []object.Ref{s.Ref("secret/a"), s.Ref("configmap/a")} {
			data, err := c.ReadData(ctx, ref, "key")
			s.Check(err)
			s.Equal("the value", "old", string(data.Value))
			s.Check(data.Write([]byte("new"), map[string]string{"status": "done"}))
			s.stale("a second write", data.Write([]byte("newer"), nil))

			var listed []string
			for _, key := range []string{"key", "other"} {
				s.Check(c.ListData(ctx, ref.GroupKind(), s.Namespace, "owner=test,status=done", key, func(d app.Data) { listed = append(listed, string(d.Value)) }))
			}
			s.Equal("the listed values", []string{"new", "same"}, listed)
			whole, err := c.Fetch(ctx, ref)
			s.Check(err)
			s.Equal("the kind", "v1 "+ref.Kind, whole.GetAPIVersion()+" "+whole.GetKind())
		}
		s.stale("a read of no object", errorOf(c.ReadData(ctx, s.Ref("secret/none"), "key")))
	})
}

func TestARetentionsLife(t *testing.T) {
	onBoth(t, func(s story) {
		ctx, c, key := s.Context(), s.Connect(), s.Key("db")
		first, err := c.Remember(ctx, key, nil, v1alpha1.RetentionSpec{Reason: "first"})
		s.Check(err)
		s.stale("a second creation", errorOf(c.Remember(ctx, key, nil, v1alpha1.RetentionSpec{})))
		second, err := c.Remember(ctx, key, first, v1alpha1.RetentionSpec{Reason: "second"})
		s.Check(err)
		s.stale("the status of the first", c.WriteStatus(ctx, first))
		second.Status.ObservedGeneration = second.Generation
		s.Check(c.WriteStatus(ctx, second))
		s.stale("the removal of the second", c.RemoveRetention(ctx, second))

		last, err := c.Retention(ctx, key)
		s.Check(err)
		s.Equal("what is stored", "second 2", fmt.Sprint(last.Spec.Reason, " ", last.Status.ObservedGeneration))
		s.Check(c.RemoveRetention(ctx, last))
		_, err = c.Remember(ctx, object.AppKey{Namespace: "nowhere", Name: "db"}, nil, v1alpha1.RetentionSpec{})
		s.Equal("there is no place in no namespace", true, errors.Is(err, cluster.ErrNoPlace))
	})
}
