package request_test

import (
	"strings"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/request"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// withHub has the Kustomization root, which applies a ConfigMap here and the Kustomization far, which applies to another cluster.
func withHub(t *testing.T) (*sandbox.Sandbox, *request.Session) {
	s := sandbox.WithKeeper(t, object.Settings{})
	s.Create(sandbox.Chart(sandbox.CRD("kustomize.toolkit.fluxcd.io", "Kustomization", "kustomizations"), sandbox.Config()))
	add := func(name, spec string, inventory ...string) {
		s.Create("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: " + name + "}, spec: {" + spec + "}}")
		var entries []any
		for _, id := range inventory {
			entries = append(entries, map[string]any{"id": id, "v": "v1"})
		}
		s.Patch("kustomization/"+name, "status", map[string]any{"status": map[string]any{"inventory": map[string]any{"entries": entries}}})
	}
	add("root", "prune: true", "shop_config__ConfigMap", "shop_far_kustomize.toolkit.fluxcd.io_Kustomization")
	add("far", "kubeConfig: {secretRef: {name: edge}}", "db_data__PersistentVolumeClaim", "db_logs__PersistentVolumeClaim", "db_auth__Secret")
	for _, applied := range []string{"configmap/config", "kustomization/far"} {
		s.Label(applied, "kustomize.toolkit.fluxcd.io/name=root", "kustomize.toolkit.fluxcd.io/namespace=shop")
	}
	session := &request.Session{Client: s.Connect(), Warn: func(string) {}}
	s.Check(session.Open(t.Context()))
	return s, session
}

func wantUndone(t *testing.T, err error, command string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), "the cluster of Secret shop/edge") || !strings.HasSuffix(err.Error(), "\n    "+command+" --context CONTEXT") {
		t.Errorf("got %v, want an error that ends with %s", err, command)
	}
}

func TestARemoteParentUnderALocalOneFailsTheCommand(t *testing.T) {
	s, session := withHub(t)
	root := request.Targets{Objects: []object.Ref{s.Ref("kustomization/root")}}
	_, err := session.Keep(t.Context(), root, object.Marking{})
	wantUndone(t, err, "keeper keep pvc/data pvc/logs -n db")
	s.Equal("whether this cluster's part is kept", true, s.Guarded("configmap/config"))

	_, err = session.Unkeep(t.Context(), root, false)
	wantUndone(t, err, "keeper unkeep pvc/data pvc/logs -n db")
	s.Equal("whether it is still kept", false, s.Guarded("configmap/config"))
}

func TestTheCommandForAnotherClusterNamesWhatWasChosen(t *testing.T) {
	s, session := withHub(t)
	far := s.Ref("kustomization/far")
	_, err := session.Keep(t.Context(), request.Targets{Objects: []object.Ref{far}, Only: []v1alpha1.ObjectSelector{{Kind: "secret"}}, Flags: []string{"--dry-run"}}, object.Marking{})
	wantUndone(t, err, "keeper keep secret/auth -n db --dry-run")

	_, err = session.Adopt(t.Context(), request.Targets{Objects: []object.Ref{far}}, request.NewOwner{Release: object.AppKey{Namespace: "db", Name: "orders"}}, false)
	wantUndone(t, err, "keeper adopt pvc/data pvc/logs -n db --to release/orders --to-namespace db")

	_, err = session.Adopt(t.Context(), request.Targets{Objects: []object.Ref{s.Ref("configmap/config")}}, request.NewOwner{Parent: &far}, true)
	wantUndone(t, err, "keeper adopt configmap/config -n shop --to kustomization/far --to-namespace shop")
	s.Equal("the owner of its namesake here", "root", s.Metadata("configmap/config").Labels["kustomize.toolkit.fluxcd.io/name"])
}

func TestAnOldOwnerThatHasGoneIsNotNamedToAnotherCluster(t *testing.T) {
	s, session := withHub(t)
	to := s.Ref("kustomization/far")
	_, err := session.Adopt(t.Context(), request.Targets{Objects: []object.Ref{s.Ref("kustomization/old")}}, request.NewOwner{Parent: &to}, false)
	if err == nil || strings.Contains(err.Error(), "/old") || !strings.Contains(err.Error(), "keeper list --orphaned -A --all-contexts") {
		t.Errorf("got %v, want the way to what the old owner has left", err)
	}
}

func TestAnUpgradedReleaseOfARemoteFluxKeepsItsHistoryThoughKeeperWasAway(t *testing.T) {
	const flux = "labels: {helm.toolkit.fluxcd.io/name: db, helm.toolkit.fluxcd.io/namespace: hub}"
	s := sandbox.WithKeeper(t, object.Settings{})
	h := s.Install("db", sandbox.Claim(flux), sandbox.Config(flux))
	s.Check(h.Upgrade(sandbox.Chart(sandbox.Claim(flux), sandbox.Config(flux))))
	s.Annotate("pvc/data", "keeper.dev/keep=true")
	if h.Uninstall() == nil {
		t.Fatal("the uninstall was not refused")
	}
	s.Settle("db")
	s.Equal("the records that are left", 2, len(h.History()))
}
