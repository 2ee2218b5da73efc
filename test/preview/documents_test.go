package preview

import (
	"fmt"
	"strings"
)

// Each function takes more of the metadata as fields in YAML's flow style.

const keep = `annotations: {helm.sh/resource-policy: keep}`

func join(documents ...string) string { return strings.Join(documents, "\n---\n") + "\n" }

func document(apiVersion, kind, name, rest string, metadata ...string) string {
	fields := []string{fmt.Sprintf("name: %q", name)}
	for _, field := range metadata {
		if field != "" {
			fields = append(fields, field)
		}
	}
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {%s}\n%s", apiVersion, kind, strings.Join(fields, ", "), rest)
}

func plain(kind, name string, metadata ...string) string {
	return document("v1", kind, name, "", metadata...)
}

func widget(name string, metadata ...string) string {
	return document(group+"/v1", "Widget", name, "", metadata...)
}

func clusterRole(name string, metadata ...string) string {
	return document("rbac.authorization.k8s.io/v1", "ClusterRole", name, "", metadata...)
}

// claim asks for the volume, if it names one.
func claim(name, size, volume string, metadata ...string) string {
	spec := fmt.Sprintf(`spec: {accessModes: [ReadWriteOnce], storageClassName: disk, volumeName: %q, resources: {requests: {storage: %s}}}`, volume, size)
	return document("v1", "PersistentVolumeClaim", name, spec, metadata...)
}

// volume belongs to a driver that does not run, so it is never really reclaimed. It is reserved for the claim.
func volume(name, size, policy, namespace, claim string) string {
	return document("v1", "PersistentVolume", name, fmt.Sprintf(`spec:
  accessModes: [ReadWriteOnce]
  storageClassName: disk
  capacity: {storage: %s}
  persistentVolumeReclaimPolicy: %s
  claimRef: {namespace: %[3]s, name: %[4]s}
  csi: {driver: %[3]s.example.com, volumeHandle: %[5]s}`, size, policy, namespace, claim, name))
}

// statefulSet makes Pod NAME-0 and claim data-NAME-0.
func statefulSet(name, whenDeleted string) string {
	return document("apps/v1", "StatefulSet", name, fmt.Sprintf(`spec:
  persistentVolumeClaimRetentionPolicy: {whenDeleted: %[2]s}
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      containers: [{name: app, image: app.invalid/app, envFrom: [{secretRef: {name: auth}}]}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], storageClassName: none, resources: {requests: {storage: 8Gi}}}`, name, whenDeleted))
}

func list(items ...string) string {
	text := "apiVersion: v1\nkind: List\nitems:"
	for _, item := range items {
		text += "\n- " + strings.ReplaceAll(strings.TrimSpace(item), "\n", "\n  ")
	}
	return text
}
