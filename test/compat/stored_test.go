package compat

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/helmoprig"
	"keeper.dev/keeper/test/internal/world"
)

// One cluster serves the steps in turn, since its start takes longer than they do.
func TestAnUpgradeKeepsWhatAReleaseKept(t *testing.T) {
	eachRelease(t, func(t *testing.T, folder string) {
		s := begin(t)
		all := upgradeFrom(s, folder)
		s.Contains(s.Keeper("install", "--dry-run", "-o=json").OK(), `"legacy"`, century)
		for _, f := range all {
			opensWhole(in(s, f.Namespace), f)
		}

		s.StartKeeper()
		s.Check(s.Controller.Rest(t.Context()))
		for _, f := range all {
			stillHolds(in(s, f.Namespace), f)
		}
		demandUpgradeSteps(t, filepath.Base(folder), listed(t, folder, "json", "metric"), observed(s))

		s.Check(helmoprig.New(s.World, operatorGroup).Start(t.Context()))
		for _, f := range all {
			survivesRemoval(in(s, f.Namespace), f)
		}
		s.Gone(operatorApp(in(s, "operator")))
	})
}

// opensWhole demands that neither today's CRDs nor today's Go types drop anything from Keeper's resources.
func opensWhole(s *world.Story, f fixture) {
	s.Helper()
	for _, stored := range f.Objects {
		if stored.GroupVersionKind().Group != v1alpha1.GroupVersion.Group {
			continue
		}
		typed, err := s.Client.Scheme().New(stored.GroupVersionKind())
		s.Check(err)
		s.Check(s.Client.Get(s.Context(), client.ObjectKeyFromObject(stored), typed.(client.Object)))
		opened, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
		s.Check(err)
		for _, part := range []string{"spec", "status"} {
			for _, field := range fieldsOf(part, stored.Object[part]) {
				if !slices.Contains(fieldsOf(part, opened[part]), field) {
					s.Errorf("%s has lost %s", refOf(stored), field)
				}
			}
		}
	}
}

// stillHolds demands that today's controller has come to the verdicts of the release, and guards what that kept.
func stillHolds(s *world.Story, f fixture) {
	s.Helper()
	for _, was := range f.retentions(s) {
		s.Retention(was.Name, func(r *v1alpha1.Retention) error {
			if conditions.IsReady(&was) && !conditions.IsReady(r) {
				return fmt.Errorf("%s/%s was Ready", s.NS, was.Name)
			}
			for _, o := range was.Status.Objects {
				if world.StatusOf(r, o.ObjectReference).Saved != nil && o.Saved == nil && was.Status.Release != "uninstalling" {
					return fmt.Errorf("the upgrade counts as a save of %s, whose removal is not under way", o.ObjectReference)
				}
				if now := world.StatusOf(r, o.ObjectReference); now.State != o.State || now.Note != o.Note || !now.Until.Equal(o.Until) {
					return fmt.Errorf("the status of %s was %+v", o.ObjectReference, o)
				}
			}
			return nil
		})
	}
	kept, _ := f.verdicts(s)
	for _, ref := range kept {
		s.On(ref, "delete", "--dry-run=server").Fails("kept")
	}
}

func survivesRemoval(s *world.Story, f fixture) {
	s.Helper()
	kept, released := f.verdicts(s)
	survivors := s.Note(kept...)
	f.uninstall(s)
	s.NoRecords("db")
	s.Gone(released...)
	survivors.Remain()
	for _, hook := range []string{"before", "after"} {
		if s.Find(s.Ref("ConfigMap", hook)) != nil {
			s.Errorf("the disarmed hook %s has run", hook)
		}
	}
}

// This is the control too: once all is undone, an uninstall takes what had been kept.
func TestWhatAReleaseWroteCanBeUndone(t *testing.T) {
	eachRelease(t, func(t *testing.T, folder string) {
		s := begin(t)
		all := upgradeFrom(s, folder)

		// Nothing writes the operator's copy back, since it goes with its resource. It has to open all the same.
		held, err := manifest.Parse(operatorsCopy(in(s, "operator")))
		s.Check(err)
		text, err := held.Render(nil)
		s.Check(err)
		if diff := cmp.Diff(all["operator"].Rendered["sh.helm.release.v1.db.v1"].Manifest, text); diff != "" {
			t.Errorf("the operator's copy cannot be undone:\n%s", diff)
		}

		s.Keeper("uninstall", "--restore", "--force").OK()
		for _, f := range all {
			s := in(s, f.Namespace)
			for name, restored := range revisions(s) {
				if diff := cmp.Diff(f.Rendered[name], restored); diff != "" {
					t.Errorf("record %s/%s is not as Helm wrote it:\n%s", s.NS, name, diff)
				}
			}
			kept, _ := f.verdicts(s)
			for _, ref := range kept {
				if u := s.Find(ref); u != nil && tagged(u) {
					t.Errorf("%s still has %v and %v", ref, u.GetAnnotations(), u.GetLabels())
				}
			}
		}

		for _, f := range all {
			if s := in(s, f.Namespace); s.NS == "marks" || s.NS == "whole" {
				lost := s.Note(s.Claim("db-data"), s.Ref("Secret", "db-auth"))
				f.uninstall(s)
				lost.Lost()
			}
		}
		whole, marks := in(s, "whole"), in(s, "marks")
		s.Note(whole.Ref("ConfigMap", "before"), whole.Ref("ConfigMap", "after"), marks.Ref("ConfigMap", "chart-kept")).Remain()
	})
}

func tagged(u *unstructured.Unstructured) bool {
	a := u.GetAnnotations()
	return a[object.TagAnnotation]+a[object.KeptForKey]+a[object.KeptInKey]+u.GetLabels()[object.TagLabel] != ""
}
