package compat

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/test/internal/world"
)

// A surface is a list of entries. Each is a kind and a path of words, as in
//
//	command install --dependencies secrets
//	json list objects state
//	field Retention spec wishes uid

var (
	flagRow = regexp.MustCompile("^\\| `(?:(-\\w), )?(--[\\w-]+) ?([^`]*)` \\|[^|]*\\| (.*) \\|")
	// The help of a flag that takes a list has its words after a colon.
	listedWords = regexp.MustCompile(`: ((?:[a-z-]+, )+)(?:or )?([a-z-]+)`)
	keyRow      = regexp.MustCompile("(?m)^\\| `(keeper[^`]*)` \\|")
	alertLine   = regexp.MustCompile(`alert: (\w+)`)
	series      = regexp.MustCompile(`(?m)^(keeper_\w+)(\{.*\})? `)
	seriesLabel = regexp.MustCompile(`(\w+)="`)
)

// documentedCommands reads the commands, their flags and the flags' words out of docs/commands.md.
func documentedCommands(page string) (surface []string) {
	command := ""
	for line := range strings.Lines(page) {
		if name, ok := strings.CutPrefix(line, "## keeper "); ok {
			command = "command " + strings.TrimSpace(name)
			surface = append(surface, command)
		} else if strings.HasPrefix(line, "## ") {
			command = "command" // the flags of every command
		}
		row := flagRow.FindStringSubmatch(line)
		if row == nil {
			continue
		}
		short, flag, kind, meaning := row[1], command+" "+row[2], row[3], row[4]
		surface = append(surface, flag)
		var words []string
		if list := listedWords.FindStringSubmatch(meaning); kind == "list" && list != nil {
			words = strings.Split(list[1]+list[2], ", ")
		} else if strings.Contains(kind, `\|`) {
			words = strings.Split(kind, `\|`)
		}
		if short != "" {
			words = append(words, short)
		}
		for _, word := range words {
			surface = append(surface, flag+" "+word)
		}
	}
	return surface
}

// declared reads a checkout's chart values, CRD fields, labels, annotations, field managers and alerts.
func declared(t *testing.T, tree string) []string {
	t.Helper()
	decode := func(into any, path ...string) {
		if err := yaml.Unmarshal([]byte(read(t, path...)), into); err != nil {
			t.Fatal(err)
		}
	}
	var values apiextensionsv1.JSONSchemaProps
	decode(&values, tree, "charts", "keeper", "values.schema.json")
	surface := schemaOf("value", values)

	for _, text := range strings.Split(read(t, tree, "config", "crd", "crd.yaml"), "\n---\n") {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal([]byte(text), &crd); err != nil {
			t.Fatal(err)
		}
		for _, version := range crd.Spec.Versions {
			surface = append(surface, schemaOf("field "+crd.Spec.Names.Kind+" "+version.Name, *version.Schema.OpenAPIV3Schema)...)
		}
	}
	for _, row := range keyRow.FindAllStringSubmatch(read(t, tree, "docs", "api.md"), -1) {
		surface = append(surface, "key "+row[1])
	}
	for _, line := range alertLine.FindAllStringSubmatch(read(t, tree, "config", "monitoring", "alerts.yaml"), -1) {
		surface = append(surface, "alert "+line[1])
	}
	return surface
}

func schemaOf(path string, schema apiextensionsv1.JSONSchemaProps) (surface []string) {
	if schema.Items != nil {
		return schemaOf(path, *schema.Items.Schema)
	}
	for _, value := range schema.Enum {
		if word := strings.Trim(string(value.Raw), `"`); word != "" {
			surface = append(surface, path+" "+word)
		}
	}
	for name, property := range schema.Properties {
		surface = slices.Concat(surface, []string{path + " " + name}, schemaOf(path+" "+name, property))
	}
	return surface
}

// probes are run on what the stories have stored. They change nothing, and bring out the optional fields.
var probes = []string{
	"version",
	"list -A",
	"audit -A",
	"preview release/db -n marks",
	"preview release/db -n list",
	"preview release/db -n denied",
	"preview release/unkept -n legacy --as reader",
	"preview namespace/marks",
	"preview release/unkept -n legacy",
	"keep release/db -n policies --dry-run",
	"keep cm/loose -n marks",
	"unkeep release/db -n policies --dry-run",
	"unkeep pvc/db-data -n policies --dry-run",
	"unkeep pvc/db-data -n marks --dry-run",
	"adopt pvc/removed-data --to release/next -n policies --dry-run",
	"adopt release/db --to release/next -n marks --force --dry-run",
	"adopt secret/db-auth --to release/next -n adopted --dry-run",
	"install --dry-run --force --mode audit --sealing late --include-namespaces legacy,marks --exclude-namespaces list " +
		"--dialects helm --adapters flux --clear-leaks --fleet-upstream-secret a/b",
	"install --dry-run --force --exclude-namespaces list",
	"uninstall --dry-run --restore --force",
}

// observed returns the fields of the commands' JSON, and the running controller's metrics with their labels.
func observed(s *world.Story) (surface []string) {
	s.Helper()
	// Keeper leaves this namespace out, so the claim is marked and would be lost. The reader cannot see the claim.
	legacy := s.StoryIn(s.T, "legacy")
	legacy.Helm(4).Deploy("unkept", world.Values{Extra: []string{world.HookJob("drain", "pre-delete")}}).OK()
	legacy.Kubectl("create", "role", "reader", "--verb=get,list", "--resource=secrets,configmaps").OK()
	legacy.Kubectl("create", "rolebinding", "reader", "--role=reader", "--user=reader").OK()
	legacy.Mark(legacy.Claim("unkept-data"))
	for _, probe := range probes {
		args := strings.Fields(probe)
		ran := s.Keeper(append(args, "-o=json")...)
		var result any
		if err := json.Unmarshal([]byte(ran.Stdout), &result); err != nil {
			s.Fatalf("keeper %s printed no JSON: %v\n%s%s", probe, err, ran.Stdout, ran.Stderr)
		}
		surface = append(surface, fieldsOf("json "+args[0], result)...)
	}
	metrics, err := s.Controller.Metrics(s.Context())
	s.Check(err)
	for _, line := range series.FindAllStringSubmatch(metrics, -1) {
		surface = append(surface, "metric "+line[1])
		for _, label := range seriesLabel.FindAllStringSubmatch(line[2], -1) {
			surface = append(surface, "metric "+line[1]+" "+label[1])
		}
	}
	return surface
}

// fieldsOf lists the fields of decoded JSON. The levels of a tree, such as a preview's children, count as one.
func fieldsOf(path string, value any) (surface []string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			surface = append(surface, fieldsOf(path, item)...)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			field := strings.TrimSuffix(path, " "+name) + " " + name
			surface = slices.Concat(surface, []string{field}, fieldsOf(field, value[name]))
		}
	}
	return surface
}
