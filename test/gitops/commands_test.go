package gitops

import (
	"testing"

	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/fluxrig"
	"keeper.dev/keeper/test/internal/gitopsrig"
	"keeper.dev/keeper/test/internal/world"
)

// helmRelease is the manifest of a HelmRelease db, whose chart has the claim db-data.
func (s story) helmRelease() (*fluxrig.Flux, string) {
	s.Helper()
	flux := rigs[s.World].Flux.In(s.Story)
	hr := flux.Draft("db", world.Values{}, nil)
	hr.APIVersion, hr.Kind = "helm.toolkit.fluxcd.io/v2", "HelmRelease"
	text, err := yaml.Marshal(hr)
	s.Check(err)
	return flux, string(text)
}

func TestASwapBetweenAChartAndItsManifests(t *testing.T) {
	withControls(t, func(s story) {
		claim := s.Claim("db-data")
		flux, chart := s.helmRelease()
		a := s.deploy("db", options{}, chart)
		flux.Ready("db")
		s.mark(claim)
		s.Holds("db", guarded, claim)
		kept := s.Note(claim)

		s.Commit(paths{"db": {s.claim("db-data", "")}})
		s.Gone(flux.Ref("db"))
		holds(a.Green(), guarded, claim)
		if kept.Survive(); s.Bare {
			return
		}

		s.Commit(paths{"db": {chart}})
		a.Green()
		flux.Ready("db")
		s.Holds("db", guarded, claim)
		a.Home.NoRetention(a.Key.Name)
		kept.Remain()
	})
}

func TestRequestsAndCommandsReachThroughNesting(t *testing.T) {
	withControls(t, func(s story) {
		claims := []object.Ref{s.Claim("plain"), s.Claim("db-data")}
		flux, chart := s.helmRelease()
		s.Commit(paths{"child": {chart, s.claim("plain", "")}})
		child := s.Draft(s.tool, "child", options{})
		root := s.deploy("root", options{}, child.Manifest())
		child.Green()
		flux.Ready("db")
		s.Contains(root.Keeper("preview", "--fail-on", "data").Stdout, "DATA LOSS", claims[0].String(), claims[1].String())
		s.Contains(s.Keeper("audit").OK(), claims[0].String()+" (1Gi) would be deleted with "+child.Key.Title())
		kept := s.Note(claims...)

		if !s.Bare {
			s.Contains(root.Keeper("keep", "--kind", "pvc").OK(), claims[0].String()+" is kept", claims[1].String()+" is kept")
			root.Keeper("preview", "--fail-on", "data").OK()
			root.Keeper("unkeep").OK()
			s.Untouched(claims...)
		}
		s.On(root.Ref, "annotate", object.ChildrenKey+"=pvc").OK()
		holds(child, guarded, claims[0])
		s.Holds("db", guarded, claims[1])
		root.Delete()
		s.Gone(child.Ref, flux.Ref("db"), s.cm("db-config"))
		kept.Survive()
	})
}

func TestAPolicyWithNoKindKeepsAllOfAnApp(t *testing.T) {
	withControls(t, func(s story) {
		a := s.deploy("db", options{}, s.configMap("config", ""))
		s.Apply(s.configMap("by-hand", ""))
		if !s.Bare {
			s.Apply(s.document("keeper.dev/v1alpha1", "KeepPolicy", "all", "", "spec: {keep: [{}]}"))
			s.Kubectl("wait", "--for=condition=Ready", "keeppolicy/all", "--timeout=2m").OK()
		}
		kept := s.Note(s.cm("config"))
		a.Delete()
		s.On(s.cm("by-hand"), "delete").OK()
		kept.Survive()
	})
}

func TestAdoption(t *testing.T) {
	withKeeper(t, func(s story) {
		h, claim := s.Helm(4), s.Claim("db-data")
		old := s.deploy("old", options{Children: "pvc"}, s.claim("db-data", ""))
		holds(old, guarded, claim)
		kept := s.Note(claim)
		old.Keeper("adopt", "--to", "release/db", "--to-namespace", s.NS).Fails("is part of " + old.Key.Title())
		old.Delete()
		h.Deploy("db", world.Values{}).Fails("cannot be imported")

		s.Contains(old.Keeper("adopt", "--to", "release/db", "--to-namespace", s.NS).OK(), claim.String()+" now belongs to release "+s.NS+"/db")
		old.Home.NoRetention(old.Key.Name)
		h.Deploy("db", world.Values{}).OK()
		h.Sealed("db", claim)
		h.Do("uninstall", "db").OK()

		next := s.Draft(s.tool, "new", options{})
		s.Contains(s.Keeper("adopt", "pvc/db-data", "--to", world.Arg(next.Ref), "--to-namespace", next.Ref.Namespace).OK(), "now belongs to "+next.Key.Title())
		holds(next, orphaned, claim)
		holds(s.deploy("new", options{}, s.claim("db-data", "")), guarded, claim)
		kept.Remain()
	})
}

func TestATenantWhoCannotSeeTheApp(t *testing.T) {
	withKeeper(t, func(s story) {
		claim, a := s.Claim("data"), s.deploy("db", options{}, s.claim("data", ""), s.secret("password"))
		s.Kubectl("create", "rolebinding", "tenant", "--clusterrole=admin", "--user=tenant").OK()
		s.Contains(s.Keeper("keep", "pvc/data", "--as=tenant").OK(), claim.String()+" is kept")
		holds(a, guarded, claim, s.Ref("Secret", "password"))
		s.NoRetention(object.Unmanaged)
		s.Contains(s.Keeper("list", "--as=tenant").Stdout, "pvc/data", a.Ref.Name)

		s.Contains(s.Keeper("unkeep", "pvc/data", "--as=tenant", "--force").OK(), claim.String()+" is no longer kept")
		s.On(claim, "delete", "--dry-run=server").OK()
		s.Untouched(claim, s.Ref("Secret", "password"))
	})
}

func TestARemoteDestination(t *testing.T) {
	withKeeper(t, func(s story) {
		s.Commit(paths{"far": {s.claim("data", "")}})
		far := s.Create(s.tool, "far", options{Remote: true, Children: "pvc"})
		s.Contains(far.Home.NotReady(far.Key.Name, "RemoteCluster"), "Run Keeper in that cluster")
		far.Keeper("keep").Fails("installs into another cluster")
		if s.tool == gitopsrig.Argo { // a Kustomization that has applied nothing deletes nothing
			ran := far.Keeper("preview", "--fail-on", "data")
			ran.Fails("the check cannot pass")
			s.Contains(ran.Stdout, "in the cluster absent")
		}

		// This is what the tool of another cluster leaves on an object.
		s.Apply(s.claim("data", "labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: hub}")+"\n---\n"+
			s.claim("more", "annotations: {argocd.argoproj.io/tracking-id: 'apps:/PersistentVolumeClaim:"+s.NS+"/more'}"), "--server-side", "--field-manager=hub")
		s.Keeper("keep", "pvc/data", "pvc/more").OK()
		s.Contains(s.Keeper("list").OK(), "Applied by kustomization hub/apps", "Applied by application apps")
		s.Contains(s.Kubectl("get", "pvc", "-o", "yaml").OK(), "prune: disabled", "Prune=false,Delete=false", "IgnoreExtraneous")
		s.Contains(s.Keeper("unkeep", "pvc/more").Stderr, "If the object has left Git, Argo CD prunes it")
	})
}
