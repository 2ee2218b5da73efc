package sandbox

import "strings"

// The documents of a small chart. Each of the functions takes more metadata, as in "labels: {tier: db}".

// HelmKeep is the metadata with which a chart asks Helm to keep an object.
const HelmKeep = "annotations: {helm.sh/resource-policy: keep}"

// Claim is pvc/data.
func Claim(metadata ...string) string {
	return "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: " + named("data", metadata) +
		", spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
}

// Password is secret/password.
func Password(metadata ...string) string {
	return "{apiVersion: v1, kind: Secret, metadata: " + named("password", metadata) + ", stringData: {password: hunter2}}"
}

// Config is configmap/config.
func Config(metadata ...string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: " + named("config", metadata) + ", data: {some: data}}"
}

// Server is deployment/server, whose pods use the claim and the password.
const Server = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: server}, spec: {selector: {matchLabels: {app: db}}, template: {
  metadata: {labels: {app: db}}, spec: {
    containers: [{name: db, image: db, envFrom: [{secretRef: {name: password}}]}],
    volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}}}`

// DatabaseCRD is crd/databases.example.com.
const DatabaseCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: databases.example.com}, spec: {
  group: example.com, scope: Namespaced, names: {kind: Database, plural: databases},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`

// Database is database/main.
func Database(metadata ...string) string {
	return "{apiVersion: example.com/v1, kind: Database, metadata: " + named("main", metadata) + "}"
}

// Policy is keeppolicy/databases, with a spec such as "keep: [{kind: pvc}]".
func Policy(spec string) string {
	return "{apiVersion: keeper.dev/v1alpha1, kind: KeepPolicy, metadata: {name: databases}, spec: {" + spec + "}}"
}

func named(name string, metadata []string) string {
	return "{" + strings.Join(append([]string{"name: " + name}, metadata...), ", ") + "}"
}

// Chart joins documents.
func Chart(documents ...string) string { return strings.Join(documents, "\n---\n") }

// Install has Helm 4 install a release of these documents.
func (s *Sandbox) Install(release string, documents ...string) *Helm {
	s.Helper()
	h := s.Helm(release)
	s.Check(h.Install(Chart(documents...)))
	return h
}
