package object

import "fmt"

// Mapping is a decoded object of any kind, or a mapping inside one. A part that is missing or has another type reads as empty.
type Mapping map[string]any

// Child is the mapping under a key, or nil.
func (m Mapping) Child(key string) Mapping {
	child, _ := m[key].(map[string]any)
	return child
}

// Children lists the mappings in the sequence under a key.
func (m Mapping) Children(key string) []Mapping {
	items, _ := m[key].([]any)
	var children []Mapping
	for _, item := range items {
		if child, ok := item.(map[string]any); ok {
			children = append(children, child)
		}
	}
	return children
}

// Text is the scalar under a key as text, or empty.
func (m Mapping) Text(key string) string {
	switch value := m[key].(type) {
	case string:
		return value
	case bool, int64, float64:
		return fmt.Sprint(value)
	}
	return ""
}

// PodSpec finds the spec of a Pod, or of a workload's pods.
func (m Mapping) PodSpec() Mapping {
	spec := m.Child("spec")
	if job := spec.Child("jobTemplate"); job != nil {
		spec = job.Child("spec")
	}
	if m.Text("kind") == "Pod" {
		return spec
	}
	return spec.Child("template").Child("spec")
}
