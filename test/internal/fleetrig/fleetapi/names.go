package fleetapi

import (
	"cmp"
	"crypto/sha1"
	"fmt"
	"strconv"
	"strings"
)

const (
	// Manager is the agent's field manager.
	Manager = "fleetagent"
	// AgentName names the agent's Secret, ConfigMap and service account.
	AgentName = "fleet-agent"

	// BundleIDAnnotation is the name of the BundleDeployment, on a record's chart.
	BundleIDAnnotation = "fleet.cattle.io/bundle-id"
	// AgentAnnotation is the agent's namespace, on a record's chart.
	AgentAnnotation = "fleet.cattle.io/agent-namespace"
	// KeepResourcesAnnotation is the option of that name, on a record's chart.
	KeepResourcesAnnotation = "fleet.cattle.io/keep-resources"

	// HashLabel is how the agent finds a bundle's live objects.
	HashLabel = "objectset.rio.cattle.io/hash"
	// PruneLabel stops an object from counting as extra, when it is "false".
	PruneLabel = "objectset.rio.cattle.io/prune"
	// idAnnotation is what HashLabel is the hash of.
	idAnnotation = "objectset.rio.cattle.io/id"
	// KeepAnnotation is Helm's resource policy.
	KeepAnnotation = "helm.sh/resource-policy"

	commitKey = "fleet.cattle.io/commit"
)

// Release returns the namespace and name that the deployment's release should have.
// Fleet shortens long names and replaces dots, so the rig's bundles have neither.
func (d *Deployment) Release() (namespace, name string) {
	options := d.Spec.Options
	return cmp.Or(options.Namespace, options.DefaultNamespace, "default"), cmp.Or(options.Helm.ReleaseName, d.Name)
}

// ObjectSet returns the values of idAnnotation and HashLabel for a BundleDeployment's objects.
func ObjectSet(deployment string) (id, hash string) {
	id = "default-" + deployment
	return id, fmt.Sprintf("%x", sha1.Sum([]byte(id)))
}

// ChartAnnotations returns what the agent adds to the chart that it stores.
func (d *Deployment) ChartAnnotations(agentNamespace string) map[string]string {
	annotations := map[string]string{
		BundleIDAnnotation:                d.Name,
		AgentAnnotation:                   agentNamespace,
		KeepResourcesAnnotation:           strconv.FormatBool(d.Spec.Options.KeepResources),
		"fleet.cattle.io/service-account": "",
	}
	if commit := d.Labels[commitKey]; commit != "" {
		annotations[commitKey] = commit
	}
	return annotations
}

// ReleaseID returns the value of status.release for a revision.
func ReleaseID(namespace, name string, revision int) string {
	return fmt.Sprintf("%s/%s:%d", namespace, name, revision)
}

// Stored takes status.release apart. The revision is 0 if there is none.
func (s Status) Stored() (namespace, name string, revision int) {
	namespace, rest, _ := strings.Cut(s.Release, "/")
	name, number, _ := strings.Cut(rest, ":")
	revision, _ = strconv.Atoi(number)
	return namespace, name, revision
}

// ContentName returns the name of the Content that the deployment's files are in.
func (d *Deployment) ContentName() string {
	name, _, _ := strings.Cut(d.Spec.DeploymentID, ":")
	return name
}

// RollbackAnnotation is not Fleet's. On a BundleDeployment, it names the revision whose drift the stand-in may correct.
const RollbackAnnotation = "test.invalid/roll-back"
