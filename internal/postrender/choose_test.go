package postrender_test

import (
	"fmt"
	"strings"
	"testing"

	"keeper.dev/keeper/core"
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
		"PersistentVolumeClaim/data":      {"pvc", " PVC ", "PersistentVolumeClaim", "persistentvolumeclaims", "pvc.v1", "pvc.v1."},
		"Deployment/web":                  {"deploy", "Deployment.apps", "deployments.v1.apps"},
		"NetworkPolicy/deny":              {"netpol", "networkpolicies"},
		"Gateway/edge":                    {"gateways"},
		"Certificate/tls":                 {"Certificate.cert-manager.io", "certificates.v1.cert-manager.io"},
		"Certificate/tls Certificate/acm": {"certificates"},
		"":                                {"sts", "ingresses"},
	} {
		for _, name := range names {
			t.Run(name, choice{input: various, options: kinds(name), kept: strings.Fields(want)}.run)
		}
	}
}

func TestChoices(t *testing.T) {
	no := "annotations: {keeper.dev/keep: ' False'}"
	for name, c := range map[string]choice{
		"All": {
			reason: `Hooks pass through, and "false" wins.`, options: postrender.Options{All: true},
			input: claim + doc("v1", "Secret", "refused", no) + doc("v1", "Pod", "hook", "annotations: {helm.sh/hook: test}") + mouse,
			kept:  []string{"PersistentVolumeClaim/data", "Mouse/m"},
		},
		"FalseBeatsAMarker": {input: doc("v1", "Secret", "refused", "annotations: {keeper.dev/keep: 'false', kapp.k14s.io/delete-strategy: orphan}")},
		"NoMarker":          {input: doc("v1", "Secret", "a", "annotations: {argocd.argoproj.io/sync-options: Prune=true}, labels: {keeper.dev/keep: 'true'}")},
		"Misspelt":          {input: doc("v1", "Secret", "a", "annotations: {keeper.dev/keep: 'yes'}"), warning: "Secret a: keeper.dev/keep is neither"},
		"UnknownKind": {
			input: various, options: kinds("pvc", "secert"), kept: []string{"PersistentVolumeClaim/data"},
			warning: `kind "secert" is not built in and matches nothing in the input; did you mean Secret?`,
		},
		"WrongGroup": {input: various, options: kinds("Deployment.batch"), warning: `"Deployment.batch"`},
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
		"NamespaceSaysFalse": {
			input: doc("v1", "Namespace", "shop", no) + doc("v1", "Secret", "a", "namespace: shop"), options: secrets,
			kept: []string{"Secret/a"}, warning: "but the kept Secret shop/a needs it",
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
	for _, m := range core.Markers() {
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
