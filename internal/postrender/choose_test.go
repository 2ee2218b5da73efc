package postrender_test

import (
	"fmt"
	"strings"
	"testing"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/internal/postrender"
)

// doc is one object. metadata is more of its metadata, in flow style, and body more lines.
func doc(apiVersion, kind, name, metadata string, body ...string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s, %s}\n%s\n", apiVersion, kind, name, metadata, strings.Join(body, "\n"))
}

var (
	claim   = doc("v1", "PersistentVolumeClaim", "data", "")
	shop    = doc("v1", "Namespace", "shop", "")
	mouse   = doc("zoo.example.com/v1", "Mouse", "m", "")
	mice    = doc("apiextensions.k8s.io/v1", "CustomResourceDefinition", "mice", "", "spec: {group: zoo.example.com, names: {kind: Mouse, plural: mice, shortNames: [ms]}}")
	various = claim + doc("v1", "Secret", "auth", "") + doc("apps/v1", "Deployment", "web", "") +
		doc("networking.k8s.io/v1", "NetworkPolicy", "deny", "") + doc("gateway.networking.k8s.io/v1", "Gateway", "edge", "") +
		doc("cert-manager.io/v1", "Certificate", "tls", "") + doc("acm.example.com/v1", "Certificate", "acm", "")
)

const no = "annotations: {keeper.dev/keep: ' False'}"

var (
	auth     = doc("v1", "Secret", "auth", "")
	expiring = doc("batch/v1", "Job", "migrate", "", "spec: {ttlSecondsAfterFinished: 0}")
)

// statefulSet has three claims, data-db-0 to data-db-2. metadata is more of their template's.
func statefulSet(retention, metadata string) string {
	return doc("apps/v1", "StatefulSet", "db", "", "spec:", "  replicas: 3", "  selector: {matchLabels: {app: db}}",
		"  persistentVolumeClaimRetentionPolicy: {"+retention+"}", "  volumeClaimTemplates: [{metadata: {name: data, "+metadata+"}}]")
}

func markedVolume(claim string) string {
	return doc("v1", "PersistentVolume", "disk", "annotations: {keeper.dev/keep: 'true'}",
		"spec: {persistentVolumeReclaimPolicy: Delete, claimRef: {namespace: shop, name: "+claim+"}}")
}

type choice struct {
	reason  string
	input   string
	options postrender.Options
	kept    []string
	// warning is part of the only warning, or empty for none.
	warning string
}

func (c choice) run(t *testing.T) {
	t.Log(c.reason)
	result, objects := check(t, c.input, c.options)
	wantKept(t, objects, c.kept)
	if got := result.Warnings; c.warning == "" && len(got) > 0 || c.warning != "" && (len(got) != 1 || !strings.Contains(got[0], c.warning)) {
		t.Errorf("want warning %q, got %q", c.warning, got)
	}
}

func kinds(names ...string) postrender.Options { return postrender.Options{Kinds: names} }

func TestKindsAsPeopleTypeThem(t *testing.T) {
	for want, names := range map[string][]string{
		"PersistentVolumeClaim/data Secret/auth": {"pvc", " PVC ", "PersistentVolumeClaim", "persistentvolumeclaims", "pvc.v1", "pvc.v1."},
		"Deployment/web":                         {"deploy", "Deployment.apps", "deployments.v1.apps"},
		"NetworkPolicy/deny":                     {"netpol", "networkpolicies"},
		"Gateway/edge":                           {"gateways"},
		"Certificate/tls":                        {"Certificate.cert-manager.io", "certificates.v1.cert-manager.io"},
		"Certificate/tls Certificate/acm":        {"certificates"},
		"":                                       {"sts", "ingresses", "Cluster.postgresql.cnpg.io"},
	} {
		for _, name := range names {
			t.Run(name, choice{input: various, options: kinds(name), kept: strings.Fields(want)}.run)
		}
	}
}

func TestChoices(t *testing.T) {
	for name, c := range map[string]choice{
		"All": {
			reason: `Hooks pass through, and "false" wins.`, options: postrender.Options{All: true},
			input: claim + doc("v1", "Secret", "refused", no) + doc("v1", "Pod", "hook", "annotations: {helm.sh/hook: test}") + mouse,
			kept:  []string{"PersistentVolumeClaim/data", "Mouse/m"},
		},
		"FalseBeatsAMarker": {input: doc("v1", "Secret", "refused", "annotations: {keeper.dev/keep: 'false', kapp.k14s.io/delete-strategy: orphan}")},
		"NoMarker":          {input: doc("v1", "Secret", "a", "annotations: {argocd.argoproj.io/sync-options: Prune=true}")},
		"Marks": {
			reason: "Whatever does not clearly say no keeps, also as a label, and the override comes first.",
			input: doc("v1", "Secret", "word", "annotations: {keeper.dev/keep: 'yes'}") + doc("v1", "Secret", "label", "labels: {keeper.dev/keep: 'true'}") +
				doc("v1", "Secret", "overridden", "annotations: {keeper.dev/keep: 'false', keeper.dev/override: 'true'}"),
			kept: []string{"Secret/word", "Secret/label", "Secret/overridden"},
		},
		"Refusals": {
			options: secrets,
			input:   doc("v1", "Secret", "word", "annotations: {keeper.dev/keep: 'Off'}") + doc("v1", "Secret", "label", "labels: {keeper.dev/keep: 'false'}"),
		},
		"Jobs": {
			reason: "The next upgrade cannot change the pods of a Job that is still there.", options: postrender.Options{All: true},
			input: expiring + doc("batch/v1", "Job", "lasting", ""), kept: []string{"Job/lasting"},
		},
		"JobsByKind": {input: expiring, options: postrender.Options{All: true, Kinds: []string{"job"}}, kept: []string{"Job/migrate"}},
		"Secrets": {
			reason: "Any of them may open the data, unless it says no.", options: kinds("pvc"),
			input: claim + auth + doc("v1", "Secret", "refused", no) + doc("v1", "Secret", "hook", "annotations: {helm.sh/hook: test}"),
			kept:  []string{"PersistentVolumeClaim/data", "Secret/auth"},
		},
		"ChartKeepsAClaim": {
			input: shop + doc("v1", "PersistentVolumeClaim", "data", "annotations: {"+keepLine+"}") + auth + mouse,
			kept:  []string{"Namespace/shop", "PersistentVolumeClaim/data", "Secret/auth"},
		},
		"MarkedVolume": {
			reason: "The disk would go with the claim, and the claim with its Namespace.",
			input:  shop + claim + auth + doc("v1", "PersistentVolumeClaim", "other", "") + markedVolume("data"),
			kept:   []string{"Namespace/shop", "PersistentVolumeClaim/data", "Secret/auth", "PersistentVolume/disk"},
		},
		"VolumeThatAClaimNames": {
			input:   doc("v1", "PersistentVolumeClaim", "a", "", "spec: {volumeName: named}") + claim + doc("v1", "PersistentVolume", "named", ""),
			options: kinds("pv"), kept: []string{"PersistentVolumeClaim/a", "PersistentVolume/named"},
		},
		"ClaimsOfAStatefulSet": {
			reason: "They stay by themselves, and need the same.", options: kinds("pvc"),
			input: shop + auth + statefulSet("", ""), kept: []string{"Namespace/shop", "Secret/auth"},
		},
		"StatefulSetStays":   {input: statefulSet("whenDeleted: Delete", ""), options: kinds("pvc", "sts"), kept: []string{"StatefulSet/db"}},
		"TemplateSaysNo":     {input: auth + statefulSet("whenDeleted: Delete", no), options: kinds("pvc")},
		"TemplateIsNotAsked": {input: auth + statefulSet("whenDeleted: Delete", ""), options: secrets, kept: []string{"Secret/auth"}},
		"ScratchHook":        {input: doc("v1", "PersistentVolumeClaim", "a", "annotations: {helm.sh/hook: test}"), options: kinds("pvc")},
		"CRD": {
			reason: "The CRD gives the names, and its deletion would take the object.",
			input:  mouse + mice + claim, options: kinds("mice", "ms"), kept: []string{"Mouse/m", "CustomResourceDefinition/mice"},
		},
		"UnusedCRD": {input: mouse + mice + claim, options: kinds("pvc"), kept: []string{"PersistentVolumeClaim/data"}},
		"Namespace": {
			input:   shop + doc("v1", "Namespace", "other", "") + doc("v1", "Secret", "a", "namespace: shop"),
			options: secrets, kept: []string{"Namespace/shop", "Secret/a"},
		},
		"NamespaceOfTheRelease": {
			input: shop + claim, options: postrender.Options{Kinds: []string{"pvc"}, Namespace: "shop"},
			kept: []string{"Namespace/shop", "PersistentVolumeClaim/data"},
		},
		"NamespaceUnknown": {
			reason: "The claim may land in it.",
			input:  shop + claim, options: kinds("pvc"), kept: []string{"Namespace/shop", "PersistentVolumeClaim/data"},
		},
		"ClusterScopedNeedsNoNamespace": {
			input: shop + doc("storage.k8s.io/v1", "StorageClass", "fast", "namespace: shop"), options: kinds("sc"), kept: []string{"StorageClass/fast"},
		},
		"Volumes": {
			input: doc("v1", "PersistentVolumeClaim", "a", "", "spec: {volumeName: named}") + claim + doc("v1", "PersistentVolume", "named", "") +
				doc("v1", "PersistentVolume", "reserved", "", "spec: {claimRef: {namespace: shop, name: data}}") + doc("v1", "PersistentVolume", "free", ""),
			options: kinds("pvc"),
			kept:    []string{"PersistentVolumeClaim/a", "PersistentVolumeClaim/data", "PersistentVolume/named", "PersistentVolume/reserved"},
		},
		"ChartsOwnKeepAsksForNothing": {
			input: shop + doc("v1", "Secret", "a", "namespace: shop, annotations: {"+keepLine+"}"), kept: []string{"Secret/a"},
		},
	} {
		t.Run(name, c.run)
	}
}

func TestEveryMarkerIsTranslated(t *testing.T) {
	for _, m := range adapters.All().Markers() {
		field := map[bool]string{true: "labels", false: "annotations"}[m.Label]
		for _, value := range m.Values {
			if m.List {
				value = "Other=true, " + value
			}
			input := claim + doc("v1", "Secret", "marked", fmt.Sprintf("%s: {%s: %q}", field, m.Key, value))
			t.Run(m.Key+"="+value, choice{input: input, kept: []string{"Secret/marked"}}.run)
		}
	}
}

func TestAKeepThatWouldNotHoldIsAnError(t *testing.T) {
	selecting := func(entry string) postrender.Options {
		policies, err := postrender.ReadPolicies(strings.NewReader(policy("KeepPolicy", "", "{keep: ["+entry+"]}")))
		if err != nil {
			t.Fatal(err)
		}
		return postrender.Options{Policies: policies}
	}
	const deleted = "PersistentVolumeClaim data-db-0 cannot be kept, because StatefulSet db says whenDeleted: Delete"
	deleting := statefulSet("whenDeleted: Delete", "")
	for name, c := range map[string]struct {
		input   string
		options postrender.Options
		want    string
	}{
		"UnknownKind":    {various, kinds("pvc", "secert"), `kind "secert" is not built in and matches nothing in the input; did you mean Secret?`},
		"WrongGroup":     {various, kinds("Deployment.batch"), `"Deployment.batch"`},
		"SlipInTheGroup": {various, kinds("certificates.certmanager.example.io"), "matches nothing"},
		"SlipInTheName":  {various, kinds("cert.cert-manager.io"), "matches nothing"},
		"NamespaceSaysNo": {doc("v1", "Namespace", "shop", no) + doc("v1", "Secret", "a", "namespace: shop"), secrets,
			"Secret shop/a cannot be kept, because it needs Namespace shop"},
		"ClaimSaysNo":      {doc("v1", "PersistentVolumeClaim", "data", no) + markedVolume("data"), kinds(), "PersistentVolume disk cannot be kept"},
		"WhenDeleted":      {deleting, kinds("pvc"), deleted},
		"ByLabel":          {deleting, selecting("{kind: pvc, selector: {matchLabels: {app: db}}}"), deleted},
		"ByName":           {deleting, selecting("{name: data-db-2}"), deleted},
		"ByItsVolume":      {deleting + markedVolume("data-db-1"), kinds(), deleted},
		"MarkedTemplate":   {statefulSet("whenDeleted: Delete", "annotations: {keeper.dev/keep: 'true'}"), kinds(), deleted},
		"ChartKeepsInVain": {statefulSet("whenDeleted: Delete", "annotations: {"+keepLine+"}"), kinds(), deleted},
		"WhenScaled":       {statefulSet("whenScaled: Delete", ""), postrender.Options{All: true}, "says whenScaled: Delete"},
		"ClaimThatIsAHook": {doc("v1", "PersistentVolumeClaim", "a", "annotations: {helm.sh/hook: pre-install}"), kinds("pvc"), "because it is a hook"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := postrender.Filter(adapters.All().Vocabulary, strings.NewReader(c.input), c.options)
			wantError(t, err, c.want)
		})
	}
}
