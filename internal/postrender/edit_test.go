package postrender_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"keeper.dev/keeper/internal/postrender"
)

const (
	secret   = "apiVersion: v1\nkind: Secret\n"
	keepLine = "helm.sh/resource-policy: keep"
	keepJSON = `"helm.sh/resource-policy": "keep"`
)

var secrets = postrender.Options{Kinds: []string{"secret"}}

// edits are filtered for Secrets. An empty want means the same bytes.
var edits = map[string]struct{ reason, input, want string }{
	"NoAnnotations": {
		reason: "Only the new lines differ, in the document's own indentation.",
		input:  "---\n# Source: a.yaml\n" + secret + "metadata: # é\n    # why\n    name:   a\n\ndata:   {k: 'dg=='}\n",
		want:   "---\n# Source: a.yaml\n" + secret + "metadata: # é\n    annotations:\n      " + keepLine + "\n    # why\n    name:   a\n\ndata:   {k: 'dg=='}\n",
	},
	"OtherAnnotations": {
		input: secret + "metadata:\n  name: a\n  annotations:\n      x: |\n        y\n",
		want:  secret + "metadata:\n  name: a\n  annotations:\n      " + keepLine + "\n      x: |\n        y\n",
	},
	"EmptyAnnotations": {
		reason: "Templates leave the key bare, and a file may lack its last newline.",
		input:  secret + "metadata:\n  name: a\n  annotations:",
		want:   secret + "metadata:\n  name: a\n  annotations:\n    " + keepLine,
	},
	"NullAnnotations": {
		input: secret + "metadata:\n  name: a\n  annotations: null # none\n",
		want:  secret + "metadata:\n  name: a\n  annotations: {" + keepJSON + "} # none\n",
	},
	"EmptyBraces": {
		input: secret + "metadata:\n  name: a\n  annotations:\n    {}\n",
		want:  secret + "metadata:\n  name: a\n  annotations:\n    {" + keepJSON + "}\n",
	},
	"Flow": {
		input: "---\n{stringData: {k: ünï}, apiVersion: v1, kind: Secret, metadata: {name: a}}\n",
		want:  "---\n{stringData: {k: ünï}, apiVersion: v1, kind: Secret, metadata: {\"annotations\": {" + keepJSON + "}, name: a}}\n",
	},
	"JSON": {
		reason: "It stays JSON.",
		input:  "{\n\t\"apiVersion\": \"v1\", \"kind\": \"Secret\",\n\t\"metadata\": {\"name\": \"a\", \"annotations\": {\"x\": \"y\"}}\n}",
		want:   "{\n\t\"apiVersion\": \"v1\", \"kind\": \"Secret\",\n\t\"metadata\": {\"name\": \"a\", \"annotations\": {" + keepJSON + ", \"x\": \"y\"}}\n}",
	},
	"Windows": {
		input: "\ufeffapiVersion: v1\r\nkind: Secret\r\nmetadata:\r\n  name: a\r\n",
		want:  "\ufeffapiVersion: v1\r\nkind: Secret\r\nmetadata:\r\n  annotations:\r\n    " + keepLine + "\r\n  name: a\r\n",
	},
	"Respelled": {
		reason: "An upgrade and Pulumi honour only the exact word.",
		input:  "apiVersion: v1\nkind: Service\nmetadata:\n  name: a\n  annotations:\n    helm.sh/resource-policy: ' Keep' # ours\n",
		want:   "apiVersion: v1\nkind: Service\nmetadata:\n  name: a\n  annotations:\n    helm.sh/resource-policy: 'keep' # ours\n",
	},
	"OtherPolicy": {
		input: secret + "metadata:\n  name: a\n  annotations: {helm.sh/resource-policy: delete}\n",
		want:  secret + "metadata:\n  name: a\n  annotations: {" + keepLine + "}\n",
	},
	"FalseAgainstTheChart": {
		input: secret + "metadata:\n  name: a\n  annotations:\n    " + keepLine + "\n    keeper.dev/keep: \"false\"\n",
		want:  secret + "metadata:\n  name: a\n  annotations:\n    keeper.dev/keep: \"false\"\n",
	},
	"AlreadyKept": {input: secret + "metadata:\n  name:  a\n  annotations: { 'helm.sh/resource-policy':   \"keep\" }\n"},
	"Hook":        {input: secret + "metadata:\n  name: a\n  annotations: {helm.sh/hook: pre-install, keeper.dev/keep: 'true'}\n"},
	"Nothing":     {},
	"EmptyDocuments": {
		input: "# top\n---\n--- # none\n\n---\nnull\n---\napiVersion: v1\nkind: List\nitems: []\n---",
	},
	"UnrelatedAnchor": {
		input: secret + "metadata:\n  name: &n a\nstringData: {name: *n}\n",
		want:  secret + "metadata:\n  annotations:\n    " + keepLine + "\n  name: &n a\nstringData: {name: *n}\n",
	},
	"AnchoredAnnotations": {
		reason: "The keep must not reach the alias.",
		input:  secret + "metadata:\n  name: a # the name\n  annotations: &all\n    x: \"on\"\nstringData: *all\n",
		want:   secret + "metadata:\n  name: a # the name\n  annotations:\n    x: \"on\"\n    " + keepLine + "\nstringData:\n  x: \"on\"\n",
	},
	"AliasedAnnotations": {
		input: secret + "metadata:\n  name: a\n  labels: &all {x: z}\n  annotations: *all\n",
		want:  secret + "metadata:\n  name: a\n  labels: {x: z}\n  annotations: {x: z, " + keepLine + "}\n",
	},
	"MergedAnnotations": {
		reason: "A new key would hide the merged one.",
		input:  secret + "metadata:\n  <<: [{annotations: {x: first}}, {annotations: {x: second}}]\n  name: a\n",
		want:   secret + "metadata:\n  annotations: {x: first, " + keepLine + "}\n  name: a\n",
	},
	"RepeatedAnnotations": {
		reason: "Helm takes the last.",
		input:  secret + "metadata:\n  annotations:\n    x: a\n  name: a\n  annotations:\n    x: b\n",
		want:   secret + "metadata:\n  annotations:\n    x: a\n  name: a\n  annotations:\n    " + keepLine + "\n    x: b\n",
	},
	"List": {
		reason: "An uninstall reads only top-level documents, and the shared anchor must not keep the Services.",
		input: `---
# Source: list.yaml
apiVersion: v1
kind: List # of three
items:
- apiVersion: v1
  kind: Service
  metadata: {name: a, annotations: &shared {x: z}}
# the password
- apiVersion: v1
  kind: Secret
  metadata: {name: b, annotations: *shared}
- apiVersion: v1
  kind: Service
  metadata: {name: c, annotations: *shared}
`,
		want: `---
# Source: list.yaml
# of three
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Service
  metadata: {name: a, annotations: {x: z}}
---
# the password
apiVersion: v1
kind: Secret
metadata: {name: b, annotations: {x: z, helm.sh/resource-policy: keep}}
---
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Service
  metadata: {name: c, annotations: {x: z}}
`,
	},
	"TypedList": {
		input: "apiVersion: v1\nkind: SecretList\nitems:\n- metadata:\n    name: a\n",
		want:  secret + "metadata:\n  name: a\n  annotations:\n    " + keepLine + "\n",
	},
	"KeepOnAnItem": {
		reason: "Helm would delete it in spite of the chart's keep.",
		input:  "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Service, metadata: {name: a, annotations: {" + keepLine + "}}}\n",
		want:   "apiVersion: v1\nkind: Service\nmetadata: {name: a, annotations: {" + keepLine + "}}\n",
	},
	"FalseInAKeptList": {
		input: "apiVersion: v1\nkind: ServiceList\nmetadata: {annotations: {" + keepLine + "}}\nitems:\n" +
			"- metadata: {name: a}\n- metadata: {name: b, annotations: {keeper.dev/keep: 'false'}}\n",
		want: "apiVersion: v1\nkind: ServiceList\nmetadata: {annotations: {" + keepLine + "}}\nitems:\n" +
			"- apiVersion: v1\n  kind: Service\n  metadata: {name: a}\n---\n" +
			"apiVersion: v1\nkind: Service\nmetadata: {name: b, annotations: {keeper.dev/keep: 'false'}}\n",
	},
	"ListThatIsAHook": {
		input: "apiVersion: v1\nkind: SecretList\nmetadata: {annotations: {helm.sh/hook: test}}\nitems:\n- metadata: {name: a}\n",
	},
	"ListWithNothingChosen": {input: "apiVersion: v1\nkind: ServiceList\nitems:\n    -   metadata: {name: a}\n"},
}

func TestEdits(t *testing.T) {
	for name, c := range edits {
		t.Run(name, func(t *testing.T) {
			if c.want == "" {
				c.want = c.input
			}
			result, _ := check(t, c.input, secrets)
			if diff := cmp.Diff(c.want, result.Manifest); diff != "" {
				t.Errorf("%s\n(-want +got):\n%s", c.reason, diff)
			}
		})
	}
}

func TestHelm4sFilenameStaysOnTheTopLevelOnly(t *testing.T) {
	const filename = "postrenderer.helm.sh/postrender-filename: a.yaml"
	for name, c := range map[string]struct {
		input string
		want  int
	}{
		"Anchor": {secret + "metadata:\n  name: a\n  annotations: &all\n    x: z\n    " + filename + "\nstringData: *all\n", 1},
		"List": {"apiVersion: v1\nkind: SecretList\nmetadata:\n  annotations:\n    " + filename +
			"\nitems:\n- metadata: {name: a}\n- metadata: {name: b}\n", 2},
	} {
		t.Run(name, func(t *testing.T) {
			got := filter(t, c.input, secrets).Manifest
			objects, err := install(got)
			if err != nil || len(objects) != c.want || strings.Count(got, filename) != c.want {
				t.Fatalf("want %d objects and filenames, got error %v in:\n%s", c.want, err, got)
			}
			for _, o := range objects {
				if _, has := o.annotation("postrenderer.helm.sh/postrender-filename"); !has || !o.kept() {
					t.Errorf("%s lacks the filename or the keep in:\n%s", o.id(), got)
				}
			}
		})
	}
}
