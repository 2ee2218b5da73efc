package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/install"
)

const chart = "charts/keeper/"

// addChartData adds the files that the chart's templates read. A chart can read nothing outside its own folder.
func (all files) addChartData(parts []install.Part) error {
	specs := map[string]any{}
	for _, part := range parts {
		for _, obj := range part.Objects {
			if obj.GetKind() == object.GuardPolicy.Kind {
				specs[obj.GetName()] = obj.Object["spec"]
			}
		}
	}
	policies, err := yaml.Marshal(specs)
	if err != nil {
		return err
	}
	annotations, err := yaml.Marshal(adapters.All().Outlast())
	if err != nil {
		return err
	}
	alerts, err := os.ReadFile("config/monitoring/alerts.yaml")
	all[chart+"generated/policies.yaml"] = header + string(policies)
	all[chart+"generated/keep-annotations.yaml"] = header + string(annotations)
	all[chart+"generated/alerts.yaml"] = header + string(alerts)
	return err
}

// addChartChoices writes into the hand-written values.yaml and its schema the words that three of the lists may have.
func (all files) addChartChoices() error {
	values, err := os.ReadFile(chart + "values.yaml")
	if err != nil {
		return err
	}
	schema, err := os.ReadFile(chart + "values.schema.json")
	if err != nil {
		return err
	}
	for key, words := range map[string][]string{
		"dialects":     phrase.Names(adapters.All().Dialects()),
		"dependencies": append(phrase.Names(object.Dependencies()), object.None),
		"adapters":     append(adapters.All().ParentReaders(), object.None),
	} {
		comment, enum := regexp.MustCompile(`# Any of: .*\n`+key+`:`), regexp.MustCompile(`("`+key+`": .*"enum": )\[.*\]`)
		if !comment.Match(values) || !enum.Match(schema) {
			return fmt.Errorf("the chart's value %s needs a line %q in values.yaml, and %q in its schema", key, comment, enum)
		}
		values = comment.ReplaceAllLiteral(values, []byte("# Any of: "+strings.Join(words, ", ")+"\n"+key+":"))
		schema = enum.ReplaceAll(schema, []byte(`${1}["`+strings.Join(words, `", "`)+`"]`))
	}
	all[chart+"values.yaml"], all[chart+"values.schema.json"] = string(values), string(schema)
	return nil
}
