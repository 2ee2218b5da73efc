package checkout

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/phrase"
)

// explain says why kustomize has failed, in other words than kustomize, whose errors quote whole objects.
func (o *overlay) explain(cause error) error {
	says := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(cause.Error(), part) })
	}
	switch {
	case o.missing == "":
	case within(o.missing, ".."):
		return errors.New("a kustomization file names a path outside the repository")
	default:
		return fmt.Errorf("a kustomization file names %s, which does not exist, is ignored or is a symbolic link", phrase.OneLine(o.missing))
	}
	// kustomize stops at the first fault, which is most often in the file that it has read last.
	for i, name := range slices.Backward(o.read) {
		data, err := o.content(name)
		if err != nil || !isYAML(name) && !strings.HasSuffix(name, ".json") && !isKustomizationFile(name) {
			continue
		}
		documents, err := parse(name, data)
		switch last := i == len(o.read)-1; {
		case err != nil:
			return err
		case last && isKustomizationFile(name):
			err = checkKustomization(name, data)
		case last && says("accumulating resources"):
			err = checkObjects(name, documents)
		}
		if err != nil {
			return err
		}
	}
	for _, name := range o.read {
		if data, _ := o.content(name); says("patch", "Patch") && bytes.Contains(data, []byte("kind: "+manifest.SOPSPrefix)) {
			return unknownf("%s is encrypted as a whole", name)
		}
	}
	why := "kustomize refuses it"
	switch {
	case says("already registered id", "ID conflict"):
		why = "two of its objects have the same kind and name"
	case says("no matches for Id", "no resource matches"):
		why = "one of its patches has no target"
	case says("unable to find one of"):
		why = "a folder that it names has no kustomization file"
	case says("external plugins disabled", "--enable-helm"):
		why = "it uses a plugin of kustomize or helmCharts, which Flux does not run"
	}
	return fmt.Errorf("%s; flux build kustomization shows the details", why)
}

// incomplete is the error for an object that kustomize has let through, and Flux would not.
func (o *overlay) incomplete() error {
	for _, name := range o.read {
		data, _ := o.content(name) // it has been read before
		if documents, err := parse(name, data); err == nil && isYAML(name) && bytes.Contains(data, []byte("metadata:")) && !isKustomizationFile(name) {
			if err := checkObjects(name, documents); err != nil {
				return err
			}
		}
	}
	return errors.New("one of its objects is left without an apiVersion, a kind or a name, as by a variable that has no value")
}

func faultAt(name string, line int, what string) error {
	return fmt.Errorf("%s, line %d: %s", phrase.OneLine(name), line, what)
}

// parse returns the documents of a file, or the line of its first fault.
func parse(name string, data []byte) ([]*yamlv3.Node, error) {
	var documents []*yamlv3.Node
	for decoder := yamlv3.NewDecoder(bytes.NewReader(data)); ; {
		document := &yamlv3.Node{}
		err := decoder.Decode(document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		what := "this is not valid YAML"
		if err == nil {
			if err = document.Decode(new(any)); err != nil && strings.Contains(err.Error(), "already defined") {
				what = "this key is there twice"
			}
		}
		if err != nil {
			return nil, faultAt(name, lineOf(err, data), what)
		}
		documents = append(documents, document.Content...)
	}
}

// lineOf finds the line of a parser's error. That names none for the first line, an unknown anchor or a character that YAML forbids.
func lineOf(err error, data []byte) int {
	if match := regexp.MustCompile(`^yaml: (?:unmarshal errors:\s+)?line (\d+):`).FindStringSubmatch(err.Error()); match != nil {
		line, _ := strconv.Atoi(match[1]) // it has only digits
		return line
	}
	culprit := `[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\x{fffd}]`
	if match := regexp.MustCompile(`unknown anchor '([\w-]+)'`).FindStringSubmatch(err.Error()); match != nil {
		culprit = `\*` + match[1]
	}
	return lineOfMatch(culprit, data)
}

// lineOfMatch is 1 if nothing matches.
func lineOfMatch(pattern string, data []byte) int {
	if at := regexp.MustCompile(pattern).FindIndex(data); at != nil {
		return 1 + bytes.Count(data[:at[0]], []byte("\n"))
	}
	return 1
}

func checkKustomization(name string, data []byte) error {
	var k types.Kustomization
	err := k.Unmarshal(data)
	if err == nil {
		if k.FixKustomization(); len(k.EnforceFields()) > 0 {
			return faultAt(name, lineOfMatch(`\bkind"?:`, data), "this kind and apiVersion are not those of a kustomization file")
		}
		return nil
	}
	line := 1
	if match := regexp.MustCompile(`(?:unknown field "|struct field [\w.]*\.)(\w+)`).FindStringSubmatch(err.Error()); match != nil {
		line = lineOfMatch(`\b`+match[1]+`"?:`, data)
	}
	return faultAt(name, line, "a kustomization file has no such field, or it takes another type")
}

func checkObjects(name string, documents []*yamlv3.Node) error {
	for _, document := range documents {
		var head struct {
			APIVersion string `yaml:"apiVersion"`
			Kind       string
			Metadata   struct{ Name string }
		}
		if document.Tag != "!!null" && (document.Decode(&head) != nil || head.APIVersion == "" || head.Kind == "" || head.Metadata.Name == "" && !strings.HasSuffix(head.Kind, "List")) {
			return faultAt(name, document.Line, "this is no Kubernetes object, as it lacks an apiVersion, a kind or a name")
		}
	}
	return nil
}
