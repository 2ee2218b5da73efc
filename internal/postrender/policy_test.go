package postrender_test

import (
	"strings"
	"testing"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/internal/postrender"
)

func policy(kind, metadata, spec string) string {
	return doc("keeper.dev/v1alpha1", kind, "p", metadata, "spec: "+spec)
}

func TestPolicies(t *testing.T) {
	input := doc("v1", "Secret", "here", "labels: {tier: db}") + doc("v1", "Secret", "shop-auth", "namespace: shop") +
		doc("v1", "Secret", "lab-auth", "namespace: lab") + doc("storage.k8s.io/v1", "StorageClass", "fast", "")
	const named = "{keep: [{}], namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}}"
	for name, c := range map[string]struct{ policies, release, namespace, kept, warning string }{
		"Entries": {
			policies: policy("ClusterKeepPolicy", "", "{keep: [{kind: secrets, name: '*-auth'}, {selector: {matchLabels: {tier: db}}}], except: [{name: lab-*}], retainFor: 1h}"),
			kept:     "Secret/here Secret/shop-auth",
		},
		"SeveralAddUp": {
			policies: "\ufeff" + strings.ReplaceAll(policy("KeepPolicy", "", "{keep: [{name: here}]}")+"---\n"+policy("ClusterKeepPolicy", "", "{keep: [{kind: sc}]}"), "\n", "\r\n"),
			kept:     "Secret/here StorageClass/fast",
		},
		"InAList": {
			policies: "apiVersion: keeper.dev/v1alpha1\nkind: KeepPolicyList\nitems:\n- spec: {keep: [{name: here}]}\n  status: {objects: 3}\n",
			kept:     "Secret/here",
		},
		"OwnNamespace":      {policies: policy("KeepPolicy", "namespace: shop", "{keep: [{}]}"), namespace: "lab", kept: "Secret/shop-auth"},
		"UnknownNamespace":  {policies: policy("KeepPolicy", "namespace: shop", "{keep: [{}]}"), kept: "Secret/here Secret/shop-auth"},
		"ReleasesNamespace": {policies: policy("KeepPolicy", "", "{keep: [{}]}"), namespace: "lab", kept: "Secret/here Secret/lab-auth"},
		"NoNamespaceAtAll":  {policies: policy("KeepPolicy", "", "{keep: [{}]}"), kept: "Secret/here Secret/shop-auth Secret/lab-auth"},
		"SelectorByName":    {policies: policy("ClusterKeepPolicy", "", named), namespace: "shop", kept: "Secret/here Secret/shop-auth StorageClass/fast"},
		"SelectorElsewhere": {policies: policy("ClusterKeepPolicy", "", named), namespace: "lab", kept: "Secret/shop-auth"},
		"SelectorByLabel": {
			policies: policy("ClusterKeepPolicy", "", "{keep: [{kind: sc}], namespaceSelector: {matchLabels: {env: prod}}}"),
			kept:     "StorageClass/fast", warning: "only a cluster knows the label env",
		},
		"ThisRelease":  {policies: policy("KeepPolicy", "", "{releases: [db-*], keep: [{name: here}]}"), release: "db-1", kept: "Secret/here"},
		"OtherRelease": {policies: policy("KeepPolicy", "", "{releases: [db-*], keep: [{name: here}]}"), release: "web"},
		"KindOfAnotherChart": {
			policies: policy("KeepPolicy", "", "{keep: [{kind: Certificate.cert-manager.io}, {name: here}]}"), kept: "Secret/here",
		},
	} {
		t.Run(name, func(t *testing.T) {
			policies, err := postrender.ReadPolicies(strings.NewReader(c.policies))
			if err != nil {
				t.Fatal(err)
			}
			options := postrender.Options{Policies: policies, Release: c.release, Namespace: c.namespace}
			choice{input: input, options: options, kept: strings.Fields(c.kept), warning: c.warning}.run(t)
		})
	}
}

func TestBadPolicies(t *testing.T) {
	for name, c := range map[string]struct{ policies, want string }{
		"Empty":            {"# none\n---\n", "it has no KeepPolicy"},
		"OtherKind":        {policy("KeepPolicy", "", "{keep: [{}]}") + doc("v1", "Secret", "a", "", "stringData: {a: "+password+"}"), `document 2, line 7: "Secret" of "v1" is not a KeepPolicy`},
		"UnknownField":     {policy("KeepPolicy", "", "{keep: [{kinds: pvc}]}"), `unknown field "spec.keep[0].kinds"`},
		"FieldInOtherCase": {policy("KeepPolicy", "", "{keep: [{}], Except: [{name: a}]}"), `unknown field "spec.Except"`},
		"FieldOfOtherKind": {policy("KeepPolicy", "", "{keep: [{}], namespaceSelector: {}}"), `unknown field "spec.namespaceSelector"`},
		"RepeatedField":    {policy("KeepPolicy", "", "\n  keep: [{kind: pvc}]\n  keep: [{kind: secret}]"), "document 1, line 7: a key is repeated"},
		"WrongType":        {policy("KeepPolicy", "", "{keep: [pvc]}"), "spec.keep"},
		"Years":            {policy("KeepPolicy", "", "{keep: [{}], retainFor: 1y}"), `"1y"`},
		"NoKeep":           {policy("KeepPolicy", "", "{}"), "spec.keep has no entry"},
		"ExceptEverything": {policy("KeepPolicy", "", "{keep: [{}], except: [null]}"), "spec.except has an empty entry"},
		"BadSelector":      {policy("KeepPolicy", "", "{keep: [{selector: {matchExpressions: [{key: a, operator: Near}]}}]}"), "KeepPolicy p: a selector is not valid"},
		"BadNamespaces":    {policy("ClusterKeepPolicy", "", "{keep: [{}], namespaceSelector: {matchLabels: {'a b': c}}}"), "spec.namespaceSelector"},
		"NoRelease":        {policy("KeepPolicy", "", "{releases: [db], keep: [{}]}"), "give it with --release"},
		"UnknownKind":      {policy("KeepPolicy", "", "{keep: [{kind: pcv}]}"), `KeepPolicy p: kind "pcv" is not built in`},
		"Ambiguous":        {policy("KeepPolicy", "", "{keep: [{kind: certificate}]}"), "write Certificate.acm.example.com or Certificate.cert-manager.io"},
		"TooLarge":         {strings.Repeat("#", postrender.MaxPolicyFile+1), "larger than 1 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			policies, err := postrender.ReadPolicies(strings.NewReader(c.policies))
			if err == nil {
				_, err = postrender.Filter(adapters.All().Vocabulary, strings.NewReader(various), postrender.Options{Policies: policies})
			}
			wantError(t, err, c.want)
		})
	}
}
