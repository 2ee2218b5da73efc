package envtest

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// ask runs a command of Keeper's, but not in a control.
func ask(s *world.Story, args ...string) {
	s.Helper()
	if !s.Bare {
		s.Keeper(args...).OK()
	}
}

func TestFiveHundredObjectsAreKeptWhole(t *testing.T) {
	world.OnlyInFull(t)
	withPolicies(t, func(h world.Helm) {
		const many = 497 // the chart has three of its own
		values := world.Values{Extra: []string{fmt.Sprintf(
			"{{- range until %d }}\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: part-{{ . }}, labels: {part: many}}\n{{- end }}", many)}}
		uids := func() map[string]types.UID {
			var list corev1.ConfigMapList
			h.Check(h.Client.List(h.Context(), &list, client.InNamespace(h.NS), client.HasLabels{"part"}))
			all := map[string]types.UID{}
			for _, m := range list.Items {
				all[m.Name] = m.UID
			}
			return all
		}
		h.Deploy("db", values).OK()
		before, own := uids(), h.Note(h.Claim("db-data"), h.Ref("Secret", "db-auth"), h.Ref("ConfigMap", "db-config"))
		ask(h.Story, "keep", "release/db", "--timeout=4m")
		h.Do("uninstall", "db").OK()
		h.NoRecords("db")
		if h.Bare {
			own.Lost()
			if left := len(uids()); left > 0 {
				h.Fatalf("%d objects are left in the control", left)
			}
			return
		}
		h.Deploy("db", values).OK()
		own.Remain()
		if diff := cmp.Diff(before, uids()); diff != "" || len(before) != many {
			h.Fatalf("of %d objects, these differ: %s", len(before), diff)
		}
	})
}

func TestAWholeReleaseKeepsWhatUpgradesAddAndRunsNoDeleteHook(t *testing.T) {
	withControl(t, func(h world.Helm) {
		hooks := []string{world.HookMap("before", "pre-delete"), world.HookMap("after", "post-delete")}
		h.Deploy("db", world.Values{Extra: hooks}).OK()
		ask(h.Story, "keep", "release/db")
		h.Deploy("db", world.Values{Extra: append(hooks, cacheClaim)}).OK()
		kept := h.Note(h.Claim("db-data"), h.Claim("db-cache"), h.Ref("Secret", "db-auth"), h.Ref("ConfigMap", "db-config"))
		h.Sealed("db", h.Claim("db-cache"))
		h.Do("uninstall", "db").OK()
		h.NoRecords("db")
		kept.Survive()
		for _, hook := range []string{"before", "after"} {
			if ran := h.Find(h.Ref("ConfigMap", hook)) != nil; ran != h.Bare {
				h.Fatalf("hook %s has run: %t", hook, ran)
			}
		}
	})
}

func TestUnkeepReversesTheKeepOfARelease(t *testing.T) {
	withKeeper(t, func(h world.Helm) {
		h.Deploy("db", world.Values{Extra: []string{world.HookMap("before", "pre-delete"), world.HookMap("after", "post-delete")}}).OK()
		stored := func() string { return h.Do("get", "manifest", "db").OK() }
		original := stored()
		all := []object.Ref{h.Claim("db-data"), h.Ref("Secret", "db-auth"), h.Ref("ConfigMap", "db-config")}
		h.Contains(h.Keeper("keep", "release/db", "--dry-run").OK(), "db-data is kept. (dry run)")
		h.Untouched(all...)
		h.Keeper("keep", "Release/db").OK()
		h.Contains(h.Keeper("unkeep", "release/db").OK(), "db-data is no longer kept.\n")
		h.Untouched(append(all, world.ClusterRef("Namespace", h.NS))...)
		h.NoRetention("db")
		if diff := cmp.Diff(original, stored()); diff != "" {
			h.Fatal(diff)
		}
		h.Do("uninstall", "db").OK()
		h.Gone(all...)
		h.Note(h.Ref("ConfigMap", "before"), h.Ref("ConfigMap", "after")).Remain()
	})
}

func TestPartOfAReleaseIsKeptByKindAndSelector(t *testing.T) {
	withPolicies(t, func(h world.Helm) {
		h.Deploy("db", world.Values{Claim: world.ClaimValues{Labels: map[string]string{"tier": "db"}}, Extra: []string{cacheClaim}}).OK()
		kept := h.Note(h.Claim("db-data"), h.Ref("Secret", "db-auth"))
		ask(h.Story, "keep", "release/db", "--kind", "PVC", "-l", "tier,tier!=cache")
		ask(h.Story, "keep", "release/db", "--kind", "secrets, cm")
		ask(h.Story, "unkeep", "release/db", "--kind", "configmap")
		if !h.Bare {
			h.Untouched(h.Ref("ConfigMap", "db-config"))
			h.Keeper("keep", "release/dbb").Fails("there is no release", "did you mean")
			h.Keeper("keep", "release/db", "--kind", "nonesuch").Fails(`no kind "nonesuch"`)
			h.Keeper("keep", "pvc/db-cache", "--kind", "pvc").Fails("--kind")
			h.Keeper("unkeep", "release/db", "--kind", "").Fails("cannot be empty")
		}
		h.Do("uninstall", "db").OK()
		kept.Survive()
		h.Gone(h.Claim("db-cache"), h.Ref("ConfigMap", "db-config"))
	})
}

func TestAWholeReleaseThatIsSealedLateNamesItsHooks(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	h.Deploy("db", world.Values{Extra: []string{world.HookMap("before", "pre-delete")}}, "--labels", object.SealingKey+"=late").OK()
	h.Keeper("keep", "release/db").Fails("--no-hooks")
	h.Contains(h.NotReady("db", "DeleteHooksArmed"), "--no-hooks")
}

func TestUnkeepAllLetsANamespaceGo(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	h.Deploy("whole", world.Values{}).OK()
	h.Deploy("left", world.Annotated("kustomize.toolkit.fluxcd.io/prune", "disabled")).OK()
	abroad := h.Beside("other").Ref("ConfigMap", "abroad")
	h.Deploy("db", world.Values{Extra: []string{"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: abroad, namespace: " + abroad.Namespace + "}"}}).OK()
	h.Mark(abroad)
	h.Kubectl("create", "serviceaccount", "loose").OK()
	h.Keeper("keep", "release/whole", "sa/loose").OK()
	applyPolicy(h.Story, "asking", "{releases: [db], keep: [{kind: pvc}]}")
	h.Sealed("left", h.Claim("left-data"))
	h.Sealed("db", h.Claim("db-data"))
	h.Do("uninstall", "left").OK()

	ran := h.Keeper("unkeep", "--all")
	ran.Fails("cannot be deleted", h.Claim("db-data").String(), "--force")
	h.Contains(ran.Stdout, "whole-data is no longer kept", "left-data is no longer kept", "loose is no longer kept",
		"db-data is still kept, because KeepPolicy "+h.NS+"/asking selects it")
	h.Holds("db", v1alpha1.StateSealed, h.Claim("db-data"))
	h.Kubectl("delete", "namespace", h.NS).Fails("kept objects depend on it")

	h.On(policyRef(h.Story, "asking"), "delete").OK()
	h.Notice("db", "KeepStale")
	h.Keeper("unkeep", "--all").OK()
	h.Untouched(h.Claim("db-data"), h.Claim("whole-data"), h.Claim("left-data"), world.ClusterRef("Namespace", h.NS))
	h.On(abroad, "delete").Fails("is kept")
	h.Kubectl("delete", "namespace", h.NS, "--dry-run=server").OK()
}

func TestAKeptObjectGetsTheMarkerOfTheToolThatAppliesIt(t *testing.T) {
	t.Parallel()
	s := worlds.Kept.Story(t)
	for name, tool := range map[string]struct{ sign, key, value string }{
		"argo": {"annotations: {argocd.argoproj.io/tracking-id: 'app:/ConfigMap:x/argo'}", "argocd.argoproj.io/sync-options", "Prune=false,Delete=false"},
		"kapp": {"labels: {kapp.k14s.io/app: '1'}", "kapp.k14s.io/delete-strategy", "orphan"},
		"kpt":  {"annotations: {config.k8s.io/owning-inventory: one}", "cli-utils.sigs.k8s.io/on-remove", "keep"},
	} {
		ref := s.Ref("ConfigMap", name)
		s.Apply("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n  " + tool.sign)
		s.Keeper("keep", world.Arg(ref)).OK()
		if got := s.Get(ref).GetAnnotations()[tool.key]; got != tool.value {
			t.Errorf("%s has %s=%q, want %q", ref, tool.key, got, tool.value)
		}
		s.Keeper("unkeep", world.Arg(ref)).OK()
		s.Untouched(ref)
	}
	s.Apply(`apiVersion: v1
kind: ConfigMap
metadata:
  name: taken
  annotations: {argocd.argoproj.io/tracking-id: 'app:/ConfigMap:x/taken', argocd.argoproj.io/sync-options: Replace=true}`)
	s.Keeper("keep", "cm/taken").OK()
	s.Contains(s.Notice(object.Unmanaged, "MarkerConflict"), `"Replace=true,Prune=false,Delete=false"`)
	s.Contains(s.Get(s.Ref("ConfigMap", "taken")).GetAnnotations()["argocd.argoproj.io/sync-options"]+".", "Replace=true.")
}
