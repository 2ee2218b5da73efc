package manifest

import (
	"slices"

	"keeper.dev/keeper/core"
)

// Pods says what the pod template of a workload, or a Pod itself, uses. It
// returns nil for any other object, and for pods that mount no claim.
func Pods(workload map[string]any) *core.Pods {
	o := object(workload)
	spec := o.podSpec()
	pods := core.Pods{Namespace: o.child("metadata").text("namespace")}
	for _, template := range o.child("spec").children("volumeClaimTemplates") {
		pods.Templates = append(pods.Templates, template.child("metadata").text("name")+"-"+o.child("metadata").text("name"))
	}
	for _, volume := range spec.children("volumes") {
		pods.Claims = append(pods.Claims, volume.child("persistentVolumeClaim").text("claimName"))
		pods.Secrets = append(pods.Secrets, volume.child("secret").text("secretName"))
		for _, source := range volume.child("projected").children("sources") {
			pods.Secrets = append(pods.Secrets, source.child("secret").text("name"))
		}
	}
	for _, container := range slices.Concat(spec.children("initContainers"), spec.children("containers")) {
		for _, variable := range container.children("env") {
			pods.Secrets = append(pods.Secrets, variable.child("valueFrom").child("secretKeyRef").text("name"))
		}
		for _, source := range container.children("envFrom") {
			pods.Secrets = append(pods.Secrets, source.child("secretRef").text("name"))
		}
	}
	if pods.Claims, pods.Secrets = distinct(pods.Claims), distinct(pods.Secrets); len(pods.Claims)+len(pods.Templates) == 0 {
		return nil
	}
	return &pods
}

// podSpec goes by shape rather than by kind, so that other projects' workloads count too.
func (o object) podSpec() object {
	spec := o.child("spec")
	if job := spec.child("jobTemplate"); job != nil {
		spec = job.child("spec")
	}
	if o.text("kind") == "Pod" {
		return spec
	}
	return spec.child("template").child("spec")
}

// children lists the mappings in the sequence under a key.
func (o object) children(key string) []object {
	items, _ := o[key].([]any)
	var children []object
	for _, item := range items {
		if child, ok := item.(map[string]any); ok {
			children = append(children, child)
		}
	}
	return children
}

func distinct(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(names, func(name string) bool { return name == "" }))))
}
