package chart

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/install"
)

// The guard is made with each of its lists set to one word that names a value of the chart.
// Wherever such a list shows up in its CEL, the template writes the value instead.
var (
	standIns = core.Settings{
		Include: []string{".Values.includeNamespaces"}, Exclude: []string{".Values.excludeNamespaces"},
		Dialects: []core.Dialect{".Values.dialects"},
	}
	// standIn finds one in a quoted string.
	standIn = regexp.MustCompile(`\[\\"(\.Values\.\w+)\\"\]`)
)

// addTemplates adds a template for each part. Where an object differs in audit mode, it has both forms.
func addTemplates(files map[string]string) error {
	enforced, err := install.Parts(install.Options{Settings: standIns})
	if err != nil {
		return err
	}
	audit := standIns
	audit.Audit = true
	audited, err := install.Parts(install.Options{Settings: audit})
	if err != nil {
		return err
	}
	for i, part := range enforced {
		// The namespace holds Helm's record, so it has to exist before the release and outlast it.
		if part.Name == install.NamespacePart {
			continue
		}
		file := header
		for j, object := range part.Objects {
			text, err := template(part.Name, object)
			if err != nil {
				return err
			}
			other, err := template(part.Name, audited[i].Objects[j])
			if err != nil {
				return err
			}
			if other != text {
				text = fmt.Sprintf("{{- if %s }}\n%s{{- else }}\n%s{{- end }}\n", isAudit, other, text)
			}
			file += "---\n" + text
		}
		files["templates/"+part.Name+".yaml"] = file
	}
	return nil
}

// holes are the pipelines that fill in an object. Each result is written as JSON, which is YAML at any indentation.
type holes []string

const holeName = "HOLE-%d-HERE"

func (h *holes) add(pipeline string) string {
	*h = append(*h, pipeline)
	return fmt.Sprintf(holeName, len(*h)-1)
}

// template overwrites the object.
func template(part string, object *unstructured.Unstructured) (string, error) {
	var h holes
	annotations := object.GetAnnotations()
	if annotations[guard.SettingsKey] != "" {
		annotations[guard.SettingsKey] = h.add(`include "keeper.settings" .`)
	}
	// The CRDs always stay, or an uninstall would take users' policies and all Retentions. In crds/ they would never be upgraded.
	if part != install.CRDPart {
		replaceMarkers(annotations)
	}
	object.SetAnnotations(annotations)
	if part == install.ControllerPart {
		if err := h.inDeployment(object); err != nil {
			return "", err
		}
	}
	data, err := yaml.Marshal(h.forStandIns(object.Object))
	text := includeMarkers(strings.ReplaceAll(string(data), "{{", `{{ "{{" }}`))
	for i, pipeline := range h {
		text = strings.Replace(text, fmt.Sprintf(holeName, i), "{{ "+pipeline+" | toJson }}", 1)
	}
	return text, err
}

func (h *holes) inDeployment(deployment *unstructured.Unstructured) error {
	pod, container := podOf(deployment)
	for _, key := range []string{"imagePullSecrets", "nodeSelector", "tolerations"} {
		pod[key] = h.add(".Values." + key)
	}
	for _, key := range []string{"image", "resources"} {
		container[key] = h.add(".Values." + key)
	}
	fixed := strings.Trim(fmt.Sprintf("%q", install.Arguments(core.Settings{})), "[]")
	container["args"] = h.add(fmt.Sprintf(`concat (list %s) (include "keeper.flags" . | fromJsonArray) .Values.extraArgs`, fixed))
	return unstructured.SetNestedField(deployment.Object, h.add(".Values.replicas"), "spec", "replicas")
}

func podOf(deployment *unstructured.Unstructured) (pod, container map[string]any) {
	spec, _, _ := unstructured.NestedFieldNoCopy(deployment.Object, "spec", "template", "spec")
	pod = spec.(map[string]any)
	return pod, pod["containers"].([]any)[0].(map[string]any)
}

func (h *holes) forStandIns(node any) any {
	switch node := node.(type) {
	case map[string]any:
		for key, child := range node {
			node[key] = h.forStandIns(child)
		}
	case []any:
		for i, child := range node {
			node[i] = h.forStandIns(child)
		}
	case string:
		if quoted := fmt.Sprintf("%q", node); standIn.MatchString(quoted) {
			return h.add("print " + standIn.ReplaceAllString(quoted, `" (toJson $1) "`))
		}
	}
	return node
}
