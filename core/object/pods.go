package object

import (
	"slices"
	"strings"
)

// Pods is what one pod template uses.
type Pods struct {
	Namespace string
	Claims    []string
	// Templates has "TEMPLATE-STATEFULSET" for each claim template.
	Templates []string
	// Secrets are those of env, envFrom and volumes, and not those for pulling images.
	Secrets []string
}

// Mounts reports whether the pods use the claim.
func (p Pods) Mounts(claim Ref) bool {
	return claim.Namespace == p.Namespace && (slices.Contains(p.Claims, claim.Name) || p.Makes(claim))
}

// Reads reports whether the pods use the Secret.
func (p Pods) Reads(secret Ref) bool {
	return secret.Namespace == p.Namespace && slices.Contains(p.Secrets, secret.Name)
}

// Makes reports whether the claim has the name that a claim template gives.
func (p Pods) Makes(claim Ref) bool {
	template, ok := templateOf(claim.Name)
	return ok && claim.Namespace == p.Namespace && slices.Contains(p.Templates, template)
}

// templateOf cuts the ordinal off a name such as "data-db-0".
func templateOf(claim string) (template string, hasOrdinal bool) {
	stem := strings.TrimRight(claim, "0123456789")
	template, dashed := strings.CutSuffix(stem, "-")
	return template, dashed && stem != claim
}

// ReadPods is ReadUses for pods that mount a claim. It returns nil for any others.
func ReadPods(workload map[string]any) *Pods {
	if pods := ReadUses(workload); pods != nil && len(pods.Claims)+len(pods.Templates) > 0 {
		return pods
	}
	return nil
}

// ReadUses says what the pod template of a workload, or a Pod itself, uses. It returns nil for any other object,
// and for pods that use neither a claim nor a Secret. It goes by shape, so that other projects' workloads count too.
func ReadUses(workload map[string]any) *Pods {
	root := Mapping(workload)
	spec := root.PodSpec()
	pods := Pods{Namespace: root.Child("metadata").Text("namespace")}
	for _, template := range root.Child("spec").Children("volumeClaimTemplates") {
		pods.Templates = append(pods.Templates, template.Child("metadata").Text("name")+"-"+root.Child("metadata").Text("name"))
	}
	for _, volume := range spec.Children("volumes") {
		pods.Claims = append(pods.Claims, volume.Child("persistentVolumeClaim").Text("claimName"))
		pods.Secrets = append(pods.Secrets, volume.Child("secret").Text("secretName"))
		for _, source := range volume.Child("projected").Children("sources") {
			pods.Secrets = append(pods.Secrets, source.Child("secret").Text("name"))
		}
	}
	for _, container := range slices.Concat(spec.Children("initContainers"), spec.Children("containers")) {
		for _, variable := range container.Children("env") {
			pods.Secrets = append(pods.Secrets, variable.Child("valueFrom").Child("secretKeyRef").Text("name"))
		}
		for _, source := range container.Children("envFrom") {
			pods.Secrets = append(pods.Secrets, source.Child("secretRef").Text("name"))
		}
	}
	if pods.Claims, pods.Secrets = distinct(pods.Claims), distinct(pods.Secrets); len(pods.Claims)+len(pods.Templates)+len(pods.Secrets) == 0 {
		return nil
	}
	return &pods
}

func distinct(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(names, func(name string) bool { return name == "" }))))
}
