package preview

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// previewUpgrade pipes what Helm renders of a chart into the preview of release db, as the manual does.
func previewUpgrade(h world.Helm, chart string, flags ...string) world.Ran {
	h.Helper()
	command := strings.TrimSpace(h.Blocks("review.md", "One app's next manifests")[0])
	return h.Shell(strings.Replace(command, "./chart", chart, 1) + " " + strings.Join(flags, " "))
}

// upgradesAsForeseen previews an upgrade and makes it. Of the given objects, just those have to go that the preview deletes.
func (s scene) upgradesAsForeseen(h world.Helm, chart string, refs ...object.Ref) *cascade.Result {
	s.Helper()
	var result cascade.Result
	s.Check(json.Unmarshal([]byte(previewUpgrade(h, chart, "-o json").OK()), &result))
	deleted := map[object.Ref]bool{}
	result.Target.Each(func(n *cascade.Node) { deleted[n.Ref] = n.Fate == cascade.Deleted })
	var going, staying []object.Ref
	for _, ref := range refs {
		if deleted[ref] {
			going = append(going, ref)
		} else {
			staying = append(staying, ref)
		}
	}
	lost, left := s.Note(going...), s.Note(staying...)
	h.Do("upgrade", "db", chart).OK()
	lost.Lost()
	left.Remain()
	return &result
}

func TestAnUpgradeTakesWhatItsPreviewSays(t *testing.T) {
	world.EachHelm(t, func(t *testing.T, major int) {
		s := scene{worlds.Bare.Story(t)}
		h, hook := s.Helm(major), plain("ConfigMap", "hook", "annotations: {helm.sh/hook: pre-upgrade}")
		h.Do("install", "db", s.chart(join(s.DiskClaim("data", ""), s.DiskClaim("spared", ""), s.DiskClaim("logs", ""), hook,
			list(plain("ConfigMap", "listed"), plain("ConfigMap", "dropped")), plain("Secret", "auth", keep)))).OK()
		data, spared := s.Fill(s.Claim("data")), s.Fill(s.Claim("spared"))
		s.annotate(spared.Claim, object.PolicyKey, "keep")

		// A chart that renders its claim only while there is none drops it at the next upgrade.
		once := `{{ if not (lookup "v1" "PersistentVolumeClaim" .Release.Namespace "data") }}` + "\n" + s.DiskClaim("data", "") + "{{ end }}"
		next := s.chart(join(once, s.DiskClaim("logs", ""), hook, list(plain("ConfigMap", "listed")), plain("Secret", "auth")))
		if ran := previewUpgrade(h, next, "--fail-on loss"); ran.Code != 2 {
			t.Errorf("the check exits %d:\n%s%s", ran.Code, ran.Stdout, ran.Stderr)
		}
		result := s.upgradesAsForeseen(h, next, data.Claim, spared.Claim, s.Claim("logs"), s.Ref("ConfigMap", "listed"), s.Ref("ConfigMap", "dropped"), s.Ref("Secret", "auth"))
		data.Wiped()
		spared.Intact()
		if len(result.Unkept) != 1 || s.Get(s.Ref("Secret", "auth")).GetAnnotations()[object.PolicyKey] != "" {
			t.Errorf("the Secret's keep has not gone as foreseen: %+v", result.Unkept)
		}
		previewUpgrade(h, next, "--fail-on any,refused").OK()
		previewUpgrade(h, next+"/absent", "--fail-on data").Fails("stdin has no objects")
	})
}

func TestAnUpgradeThatDropsAKeptClaimAndAnotherIntoTheTrash(t *testing.T) {
	t.Parallel()
	s := scene{worlds.Kept.Story(t)}
	h := s.Helm(4)
	h.Do("install", "db", s.chart(join(s.DiskClaim("data", ""), s.DiskClaim("logs", "")))).OK()
	data, logs := s.Fill(s.Claim("data")), s.Fill(s.Claim("logs"))
	s.Mark(data.Claim)
	s.Sealed("db", data.Claim)
	next := s.chart(plain("ConfigMap", "config"))
	previewUpgrade(h, next, "--fail-on loss,marked,refused").OK()
	if result := s.upgradesAsForeseen(h, next, data.Claim, logs.Claim); result.Summary.TrashSize != "1Gi" {
		t.Errorf("the trash was not foreseen: %+v", result.DataLoss)
	}
	data.Intact()
	logs.Trashed()
}

// A field that leaves a manifest gets its default, as when replicas are left to an autoscaler.
func TestAStatefulSetThatLosesItsReplicasIsScaledDown(t *testing.T) {
	world.EachHelm(t, func(t *testing.T, major int) {
		s := scene{worlds.Bare.Story(t)}
		set := func(replicas string) string {
			return strings.Replace(statefulSet("db", "Retain, whenScaled: Delete"), "spec:\n", "spec:\n  podManagementPolicy: Parallel\n"+replicas, 1)
		}
		h, now := s.Helm(major), s.chart(set("  replicas: 2\n"))
		h.Do("install", "db", now).OK()
		s.Get(s.Ref("Pod", "db-1"))
		previewUpgrade(h, now, "--fail-on any,refused").OK()
		result := s.upgradesAsForeseen(h, s.chart(set("")), s.Claim("data-db-0"), s.Claim("data-db-1"))
		if len(result.DataLoss) != 1 {
			t.Errorf("the preview loses %+v", result.DataLoss)
		}
	})
}

// The API server is the judge of which changes it refuses, and so of what force would replace.
func TestWhatCannotBeChangedIsWhatTheAPIServerRefuses(t *testing.T) {
	t.Parallel()
	s := scene{worlds.Bare.Story(t)}
	ours, rbac := labelled("kustomize", s.NS, "apps"), "rbac.authorization.k8s.io"
	set := strings.Replace(statefulSet("db", "Retain"), "spec:\n", "spec:\n  replicas: 0\n", 1)
	unbound := strings.Replace(claim("data", "1Gi", "", ours), `volumeName: "", `, "", 1)
	job := document("batch/v1", "Job", "job", "spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: a, image: a.invalid/one, resources: {limits: {cpu: 0.5}}}]}}}")
	binding := document(rbac+"/v1", "RoleBinding", "binding", "roleRef: {kind: Role, name: one}")
	fixed := document("v1", "ConfigMap", "fixed", "immutable: true\ndata: {a: one}")
	service := document("v1", "Service", "web", "spec: {ports: [{port: 80}]}")
	class := document("storage.k8s.io/v1", "StorageClass", s.NS, "provisioner: a.invalid/one\nreclaimPolicy: Retain")
	apply := func(manifest string, flags ...string) world.Ran {
		return s.Kubectl(append([]string{"apply", "--server-side", "--field-manager=kustomize-controller", "-f", s.File(manifest)}, flags...)...)
	}
	apply(join(set, unbound, job, binding, fixed, service, class)).OK()
	s.create(kustomization("apps", "prune: true, force: true, targetNamespace: "+s.NS+","))

	for _, round := range [][][3]string{
		{{set}, {unbound}, {job}, {binding}, {fixed}, {service}, {class}},
		{{set, "8Gi", "9Gi"}, {unbound, "storageClassName: disk, ", ""}, {job, "one", "two"}, {binding, "one", "two"}, {fixed, "one", "two"},
			{service, "spec: {", "spec: {clusterIP: None, "}, {class, "reclaimPolicy: Retain", ""}},
		{{set, "app.invalid/app", "app.invalid/next"}, {unbound, "1Gi", "1024Mi"}, {job, "0.5", "500m"}, {service, "80", "81"}},
		{{set, "{name: data}", "{name: data, labels: {version: two}}"}, {unbound, "1Gi", "2Gi"}},
	} {
		var next []string
		for _, c := range round {
			next = append(next, strings.Replace(c[0], c[1], c[2], 1))
		}
		replaced := map[string]bool{}
		for _, n := range s.result("kustomization/apps", "-f", s.File(join(next...))).Target.Children {
			replaced[n.Kind] = n.Fate == cascade.Deleted
		}
		refusals := apply(join(next...), "--dry-run=server").Stderr
		for _, manifest := range next {
			kind := strings.Fields(manifest)[3]
			if refused := strings.Contains(refusals, kind+" \"") || strings.Contains(refusals, kind+"."); refused != replaced[kind] {
				t.Errorf("the preview says that force replaces this: %t\n%s\nThe API server says: %s", replaced[kind], manifest, refusals)
			}
		}
	}
}

func TestADeleteHookCountsAsFarAsItCanReach(t *testing.T) {
	t.Parallel()
	s := scene{worlds.Bare.Story(t)}
	const hook, rbac = "annotations: {helm.sh/hook: pre-delete}", "rbac.authorization.k8s.io"
	job := func(spec string) string {
		return document("batch/v1", "Job", "cleanup", "spec: {template: {spec: {"+spec+" restartPolicy: Never, containers: [{name: a, image: a.invalid/a}]}}}", hook)
	}
	// may makes the account of that name, with the right to delete a resource.
	may := func(resource string, metadata string) string {
		return join(job("serviceAccountName: "+resource+","),
			document(rbac+"/v1", "Role", resource, `rules: [{apiGroups: [""], resources: [`+resource+`], verbs: [delete]}]`, metadata),
			document(rbac+"/v1", "RoleBinding", resource, fmt.Sprintf("roleRef: {kind: Role, name: %s}\nsubjects: [{kind: ServiceAccount, name: %[1]s}]", resource), metadata))
	}
	s.NewDisk("data", "")
	for release, c := range map[string]struct {
		chart string
		code  int
	}{
		"idle":     {job(""), 0},
		"harmless": {may("configmaps", hook), 0},
		"brings":   {may("persistentvolumeclaims", hook), 1},
		"has":      {strings.ReplaceAll(strings.ReplaceAll(may("persistentvolumeclaims", ""), "ame: persistentvolumeclaims", "ame: has"), `"persistentvolumeclaims"`, "has"), 1},
		"mounts":   {job("volumes: [{name: data, persistentVolumeClaim: {claimName: data}}],"), 1},
	} {
		s.install(release, c.chart)
		ran := s.preview("release/"+release, "--fail-on", "data")
		if named := strings.Contains(ran.Stdout, "At stake: "+s.Claim("data").String()); ran.Code != c.code || named != (c.code == 1) {
			t.Errorf("%s exits %d, want %d:\n%s%s", release, ran.Code, c.code, ran.Stdout, ran.Stderr)
		}
	}
}
