package audit_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/audit"
	"keeper.dev/keeper/internal/inventory"
	"keeper.dev/keeper/internal/preview"
	"keeper.dev/keeper/internal/terminal"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// scene is a random cluster. Each of its objects is applied by hand or by an app, whose own parent is applied likewise.
type scene struct {
	*sandbox.Sandbox
	random *rand.Rand
	// releases and parents are all that a preview can be asked to remove.
	releases []object.AppKey
	parents  []object.Ref
	claims   []string
	apps     int
}

func pick[T any](s *scene, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func newScene(t *testing.T, seed uint64) *scene {
	s := &scene{random: rand.New(rand.NewPCG(seed, 0))}
	if seed%2 == 0 {
		s.Sandbox = sandbox.New(t)
	} else {
		s.Sandbox = withTrash(t)
		s.StoreHold(trash.Rules{On: true, Default: pick(s, true, true, false)})
	}
	s.Create(sandbox.Chart(
		strings.Replace(sandbox.CRD("helm.toolkit.fluxcd.io", "HelmRelease", "helmreleases"), "name: v1", "name: v2", 1),
		sandbox.CRD("kustomize.toolkit.fluxcd.io", "Kustomization", "kustomizations"),
		strings.Replace(sandbox.CRD("argoproj.io", "Application", "applications"), "name: v1", "name: v1alpha1", 1)))
	s.In("apps")
	s.place("crd/databases.example.com", sandbox.DatabaseCRD, 2)
	s.place("namespace/data", "{apiVersion: v1, kind: Namespace, metadata: {name: data}}", 2)
	s.Sandbox = s.In("data")
	for i := range 3 {
		s.addClaim(fmt.Sprint("data", i))
	}
	if seed%2 == 1 && pick(s, true, false) {
		s.settle()
	}
	return s
}

func (s *scene) addClaim(name string) {
	marks := pick(s, nil, nil, nil, []string{sandbox.HelmKeep}, []string{"annotations: {keeper.dev/keep: 'true'}"}, []string{"annotations: {keeper.dev/keep: 'false'}"},
		[]string{"annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}"}, []string{temporary})
	claim := strings.Replace(sandbox.Claim(marks...), "name: data", "name: "+name, 1)
	s.claims = append(s.claims, "pvc/"+name)
	if pick(s, true, false) {
		s.place("pvc/"+name, claim, 2)
	} else {
		s.Create(claim)
		s.place("database/"+name, strings.Replace(sandbox.Database(), "main", name, 1), 2)
		s.Own("database/"+name, "pvc/"+name)
	}
	if policy := pick(s, "Delete", "Delete", "Delete", "Retain", ""); policy != "" {
		s.ProvisionFor(name, map[string]any{"persistentVolumeReclaimPolicy": policy})
		if pick(s, true, false, false, false) {
			s.track("pv/"+name, 1)
		}
	}
}

// place makes an object, with a chain of at most that many apps above it.
func (s *scene) place(name, document string, depth int) {
	if depth == 0 || pick(s, true, false) {
		s.Create(document)
		s.track(name, depth)
		return
	}
	s.apps++
	release := fmt.Sprint("release", s.apps)
	s.Install(release, document)
	s.releases = append(s.releases, s.Key(release))
	if pick(s, true, false) {
		s.Label(name, "helm.toolkit.fluxcd.io/name="+release, "helm.toolkit.fluxcd.io/namespace="+s.Namespace)
		s.addParent("helmrelease/"+release, depth, fmt.Sprintf(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %[1]s}, spec: {suspend: %[3]t}}`,
			release, s.Namespace, pick(s, true, false, false, false)),
			map[string]any{"storageNamespace": s.Namespace, "history": []any{map[string]any{"name": release, "namespace": s.Namespace, "version": 1, "status": "deployed"}}})
	}
}

// track has a Kustomization, an Application or nothing apply an object that is there.
func (s *scene) track(name string, depth int) {
	s.apps++
	ref, app, home := s.Ref(name), fmt.Sprint("app", s.apps), s.Sandbox
	switch tool := pick(s, "", "flux", "argo"); {
	case depth == 0:
	case tool == "flux":
		s.Label(name, "kustomize.toolkit.fluxcd.io/name="+app, "kustomize.toolkit.fluxcd.io/namespace=apps")
		s.Sandbox = s.In("apps")
		s.addParent("kustomization/"+app, depth, fmt.Sprintf("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s}, spec: {prune: %t}}", app, pick(s, true, true, false)),
			map[string]any{"inventory": map[string]any{"entries": []any{map[string]any{"id": strings.Join([]string{ref.Namespace, ref.Name, ref.Group, ref.Kind}, "_"), "v": "v1"}}}})
	case tool == "argo":
		s.Patch(name, "argocd-controller", map[string]any{"metadata": map[string]any{"annotations": map[string]string{
			"argocd.argoproj.io/tracking-id": fmt.Sprintf("%s:%s/%s:%s/%s", app, ref.Group, ref.Kind, ref.Namespace, ref.Name)}}})
		s.Sandbox = s.In("apps")
		s.addParent("application/"+app, depth, fmt.Sprintf("{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s, finalizers: [%s]}, spec: {destination: {name: in-cluster}}}",
			app, pick(s, "resources-finalizer.argocd.argoproj.io", "resources-finalizer.argocd.argoproj.io", "")), map[string]any{"resources": []any{ref}})
	}
	s.Sandbox = home
}

func (s *scene) addParent(name string, depth int, document string, status map[string]any) {
	s.place(name, document, depth-1)
	s.Patch(name, "controller", map[string]any{"status": status})
	s.parents = append(s.parents, s.Ref(name))
}

// settle does the controller's work for every app.
func (s *scene) settle() {
	for range 2 {
		inv, err := inventory.Take(s.Context(), s.Connect(), "", (*terminal.Progress)(nil))
		s.Check(err)
		for _, r := range inv.Apps {
			s.Check(s.In(r.Key.Namespace).Passes(s.Engine(s.Connect(), s.claims...), r.Key.Name))
		}
	}
}

// previews has that of each app's removal.
func (s *scene) previews() (all []preview.Preview) {
	client := s.Connect()
	for _, key := range s.releases {
		p, err := preview.OfApp(s.Context(), client, key, nil)
		s.Check(err)
		all = append(all, p)
	}
	for _, ref := range s.parents {
		all = append(all, s.previewOf(ref))
	}
	return all
}

func (s *scene) previewOf(ref object.Ref) preview.Preview {
	p, err := preview.OfObject(s.Context(), s.Connect(), ref, nil)
	s.Check(err)
	return p
}

// foretells reports whether a finding says that the object would go.
func foretells(r *audit.Report, ref object.Ref) bool {
	return slices.ContainsFunc(r.Findings, func(f audit.Finding) bool {
		if f.Code == "NamespaceDefeatsKeep" && slices.Contains(f.Related, ref) {
			return true
		}
		return f.Object != nil && *f.Object == ref && slices.Contains([]audit.Code{"ClaimWouldGo", "VolumeWouldGo", "MarkIgnored", "OwnerDefeatsKeep", "KeepNotSealed"}, f.Code)
	})
}

func scenes() uint64 {
	if testenv.Full() {
		return 400
	}
	return 30
}

func TestTheAuditAgreesWithThePreviewOfEveryApp(t *testing.T) {
	met := map[string]int{}
	for seed := range scenes() {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			s := newScene(t, seed)
			whole, narrow, previews := report(s.Sandbox, ""), report(s.Sandbox, "data"), s.previews()
			for _, p := range previews {
				for _, loss := range p.DataLoss {
					met[p.Target.Kind]++
					if !foretells(whole, loss.Ref) || !foretells(narrow, loss.Ref) {
						t.Errorf("the removal of %s loses %s. The audit of the cluster finds %+v, and that of the namespace %+v", p.Target.Ref, loss.Ref, whole.Findings, narrow.Findings)
					}
				}
			}
			for _, claim := range whole.Claims {
				met[string(claim.Standing)]++
				s.checkClaim(claim, previews, met)
				i := slices.IndexFunc(narrow.Claims, func(c audit.Claim) bool { return c.Ref == claim.Ref })
				s.Equal("the standing of "+claim.Name+" in the audit of its namespace", claim.Standing, narrow.Claims[i].Standing)
			}
			if whole.Summary[audit.Exposed].Claims > 0 && len(whole.Findings) == 0 {
				t.Error("a claim is exposed, and nothing is found")
			}
			s.Equal("how many claims there are", len(s.claims), len(whole.Claims))
		})
	}
	for _, what := range []string{"release", "HelmRelease", "Kustomization", "Application", "Database", "Namespace", "CustomResourceDefinition", "PersistentVolume",
		"exposed", "covered", "retained", "kept", "disposable", "unbound"} {
		if met[what] == 0 {
			t.Errorf("no scene has a case of %s: %v", what, met)
		}
	}
}

// checkClaim holds a claim's threats and its standing against the previews, and those of deletions by hand.
func (s *scene) checkClaim(claim audit.Claim, previews []preview.Preview, met map[string]int) {
	for _, threat := range claim.Threats {
		for _, link := range threat.Chain[min(1, len(threat.Chain)):] {
			met[link.Kind]++
		}
	}
	var disks []cascade.Disk
	for i, p := range append([]preview.Preview{s.previewOf(claim.Ref), s.previewOf(s.Ref("namespace/data"))}, previews...) {
		for _, loss := range p.DataLoss {
			if loss.Ref != claim.Ref && loss.Volume != claim.Name {
				continue
			}
			if loss.Ref == claim.Ref || loss.Disk != cascade.DiskStays {
				disks = append(disks, loss.Disk)
			}
			if i >= 2 && !slices.ContainsFunc(claim.Threats, func(t audit.Threat) bool { return len(t.Chain) > 0 && t.Chain[0] == p.Target.Ref }) {
				s.Errorf("the removal of %s takes %s, whose threats are %+v", p.Target.Ref, loss.Ref, claim.Threats)
			}
		}
	}
	lost := slices.Contains(disks, cascade.DiskWiped) || slices.Contains(disks, cascade.DiskAbandoned)
	isTrue := map[audit.Standing]bool{
		audit.Exposed: lost, audit.Disposable: lost, audit.Kept: len(disks) == 0, audit.Unbound: slices.Contains(disks, cascade.DiskNone),
		audit.Covered: !lost && slices.Contains(disks, cascade.DiskTrashed), audit.Retained: !lost && slices.Contains(disks, cascade.DiskStays),
	}
	if !isTrue[claim.Standing] {
		s.Errorf("the previews give the disk of %s the fates %v, and the audit says %s for %+v", claim.Ref, disks, claim.Standing, claim.Threats)
	}
}

func TestTheSuggestedPoliciesCloseAllThatIsNotSaidToStay(t *testing.T) {
	closed := 0
	for seed := range scenes() / 2 {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			s := newScene(t, seed)
			before := report(s.Sandbox, "")
			suggestion := before.Suggest()
			if suggestion.First != "" {
				s.InstallKeeper(object.Settings{})
				s.StoreHold(trash.Rules{On: true, Default: true})
			}
			for _, p := range suggestion.Policies {
				document, err := yaml.Marshal(map[string]any{"apiVersion": "keeper.dev/v1alpha1", "kind": p.Ref.Kind, "spec": p.Spec,
					"metadata": map[string]string{"name": p.Ref.Name, "namespace": p.Ref.Namespace}})
				s.Check(err)
				s.Create(string(document))
			}
			s.settle()
			after := report(s.Sandbox, "")
			s.Equal("what is exposed afterwards", audit.Total{}, after.Summary[audit.Exposed])
			for _, f := range after.Findings {
				// No controller in memory writes a policy's status.
				if f.Code != "PolicyNotEnforced" && !slices.ContainsFunc(suggestion.Open, func(o audit.Open) bool { return o.Code == f.Code }) {
					t.Errorf("this stays: %+v\nThe suggestion was %+v", f, suggestion)
				}
			}
			closed += before.Summary[audit.Exposed].Claims
		})
	}
	if closed < 10 {
		t.Errorf("only %d claims were exposed", closed)
	}
}

func TestASuggestionReplacesNoPolicy(t *testing.T) {
	s := withTrash(t)
	s.Create(strings.Replace(sandbox.Policy("keep: [{kind: cm}]"), "databases", "claims", 1))
	s.Install("db", sandbox.Claim())
	s.Equal("the suggested name", "claims-2", report(s, "shop").Suggest().Policies[0].Ref.Name)
}
