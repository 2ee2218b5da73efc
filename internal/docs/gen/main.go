// Command gen writes the API reference from the CRDs.
package main

import (
	"bytes"
	_ "embed"
	"log"
	"os"
	"path/filepath"
	"text/template"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

//go:embed api.tpl
var page string

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: gen CRD-FOLDER FILE")
	}
	if err := generate(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func generate(folder, target string) error {
	fields := &tables{shown: map[string]string{}}
	resource := func(plural string) (string, error) {
		data, err := os.ReadFile(filepath.Join(folder, "keeper.dev_"+plural+".yaml"))
		if err != nil {
			return "", err
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(data, &crd); err != nil {
			return "", err
		}
		return fields.section(crd.Spec), nil
	}
	var out bytes.Buffer
	if err := template.Must(template.New("api").Funcs(template.FuncMap{"resource": resource}).Parse(page)).Execute(&out, nil); err != nil {
		return err
	}
	return os.WriteFile(target, out.Bytes(), 0o644)
}
