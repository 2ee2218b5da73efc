package manifest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

var (
	// sourceComment is how `helm template` names the file that a document comes from.
	sourceComment = regexp.MustCompile(`(?m)^# Source: ([^/\s]+)/(.*)$`)
	// inCRDFolder matches the files that --include-crds adds. They are no part of a release.
	inCRDFolder  = regexp.MustCompile(`^(charts/[^/]+/)*crds/`)
	kindLine     = regexp.MustCompile(`(?m)^kind:`)
	metadataLine = regexp.MustCompile(`(?m)^metadata:`)
	errorLine    = regexp.MustCompile(`^yaml: line (\d+):`)
)

// ReadPrinted reads manifests as Helm, Flux, kustomize, Argo CD, Fleet and kubectl print them, within the limits.
// Anything that is no object is an error, so that a tool's message never passes for an app with no objects.
func ReadPrinted(data []byte) (app.Manifests, error) {
	var all app.Manifests
	text := plainText(data)
	if !utf8.ValidString(text) {
		return all, errors.New("it is not text in UTF-8 or UTF-16")
	}
	if err := checkDocuments(text); err != nil {
		return all, err
	}
	var b budget
	line, source := 1, ""
	for _, c := range split(text) {
		if match := sourceComment.FindStringSubmatch(c.lead); match != nil {
			all.Chart, source = match[1], match[2]
		}
		objects, at, err := readChunk(c, &b)
		if err != nil {
			return app.Manifests{}, fmt.Errorf("line %d: the document %w", line+at, err)
		}
		if !inCRDFolder.MatchString(source) {
			all.Objects = append(all.Objects, objects...)
		}
		if len(all.Objects) > MaxObjects {
			return app.Manifests{}, ErrTooManyObjects
		}
		line += strings.Count(c.lead+c.text, "\n")
	}
	return all, nil
}

// plainText undoes what editors and PowerShell do to a file.
func plainText(data []byte) string {
	text := string(data)
	for mark, order := range map[string]binary.ByteOrder{"\xff\xfe": binary.LittleEndian, "\xfe\xff": binary.BigEndian} {
		if bytes.HasPrefix(data, []byte(mark)) {
			units := make([]uint16, len(data)/2)
			for i := range units {
				units[i] = order.Uint16(data[2*i:])
			}
			text = string(utf16.Decode(units))
		}
	}
	// Files that were joined have a byte order mark each.
	return strings.TrimPrefix(strings.NewReplacer("\r\n\ufeff", "\n", "\n\ufeff", "\n", "\r\n", "\n", "\r", "\n").Replace(text), "\ufeff")
}

// readChunk returns the objects of one document or, with an error, the number of lines before its fault.
func readChunk(c chunk, b *budget) (objects []*unstructured.Unstructured, at int, err error) {
	at = strings.Count(c.lead, "\n")
	if isJSONStream(c.text) {
		return nil, at, errStream
	}
	// The parser would take the last of them, and lose the others.
	if len(kindLine.FindAllStringIndex(c.text, 2)) > 1 && len(metadataLine.FindAllStringIndex(c.text, 2)) > 1 {
		return nil, at, errors.New("has several objects with no separator between them")
	}
	if err := b.admit(c.text); err != nil {
		return nil, at, err
	}
	data, err := yaml.YAMLToJSON([]byte(c.text))
	if err != nil {
		if match := errorLine.FindStringSubmatch(err.Error()); match != nil {
			line, _ := strconv.Atoi(match[1]) // it has only digits
			at += line - 1
		}
		return nil, at, refusal(err)
	}
	var value any
	if err := kjson.Unmarshal(data, &value); err != nil {
		return nil, at, refusal(err)
	}
	objects, err = appendObjects(nil, value)
	return objects, at, err
}

// SOPSPrefix starts each value that SOPS has encrypted.
const SOPSPrefix = "ENC[AES256_GCM,"

// withoutValues gives a Secret checksums for its data. It has no data if that is encrypted by SOPS, or masked as `flux build` prints it.
func withoutValues(secret object.Mapping) object.Mapping {
	data := object.DataOf(secret)
	m := object.Mapping{"apiVersion": secret["apiVersion"], "kind": secret["kind"], "metadata": secret["metadata"], "type": secret["type"], "data": object.Checksums(data)}
	for _, value := range data {
		if strings.Contains(value, "**SOPS**") || strings.Contains(value, SOPSPrefix) {
			delete(m, "data")
		}
	}
	return m
}

func appendObjects(objects []*unstructured.Unstructured, value any) (_ []*unstructured.Unstructured, err error) {
	if items, isList := value.([]any); isList { // as Fleet prints them
		for _, item := range items {
			if objects, err = appendObjects(objects, item); err != nil {
				return nil, err
			}
		}
		return objects, nil
	}
	fields, isMapping := value.(map[string]any)
	m := object.Mapping(fields)
	_, hasItems := m["items"]
	switch kind, metadata := m.Text("kind"), m.Child("metadata"); {
	case value == nil, isMapping && len(m) == 0: // Argo CD prints null for what has left Git
		return objects, nil
	case kind == "" && m["Pulled"] != nil && m["Digest"] != nil && len(m) == 2: // Helm tells of a chart from a registry
		return objects, nil
	case kind == "" && m["objects"] != nil: // an older Fleet
		return appendObjects(objects, m["objects"])
	case hasItems && strings.HasSuffix(kind, "List"):
		items, _ := m["items"].([]any)
		for _, item := range items {
			// The items of a typed list, such as a ConfigMapList, may leave their type out.
			if item, ok := item.(map[string]any); ok && item["kind"] == nil && kind != "List" {
				item["apiVersion"], item["kind"] = m["apiVersion"], strings.TrimSuffix(kind, "List")
			}
		}
		return appendObjects(objects, m["items"])
	case kind == "" || m.Text("apiVersion") == "":
		return nil, errors.New("is no Kubernetes object: it lacks apiVersion or kind")
	case metadata.Text("name") == "" && metadata.Text("generateName") == "":
		return nil, errors.New("has an object with no metadata.name")
	default:
		if kind == object.SecretKind.Kind {
			m = withoutValues(m)
		}
		// The getters of an object return nothing for a mapping that has a null in it, as charts render.
		for _, key := range []string{"labels", "annotations"} {
			for name := range metadata.Child(key) {
				metadata.Child(key)[name] = metadata.Child(key).Text(name)
			}
		}
		return append(objects, &unstructured.Unstructured{Object: m}), nil
	}
}
