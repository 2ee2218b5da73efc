package envtest

import (
	"fmt"
	"strings"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// These are the documents of the stories about owners and dependencies.

func plainClaim(name string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: %s
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
`, name)
}

// bareObject has nothing but a name.
func bareObject(ref object.Ref) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n", ref.GroupKind().WithVersion("v1").GroupVersion(), ref.Kind, ref.Name)
}

// placed puts one of these documents into a namespace.
func placed(namespace, document string) string {
	return strings.Replace(document, "\nmetadata:\n", "\nmetadata:\n  namespace: "+namespace+"\n", 1)
}

// database is a StatefulSet that makes the claim data-NAME-0, and reads its password from a Secret.
func database(name, secret, whenDeleted string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: %[1]s
spec:
  serviceName: %[1]s
  persistentVolumeClaimRetentionPolicy: {whenDeleted: %[3]s}
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      containers: [{name: db, image: db.invalid/db, envFrom: [{secretRef: {name: %[2]s}}]}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`, name, secret, whenDeleted)
}

// deploymentWith is a Deployment without replicas, whose pod spec has these fields.
func deploymentWith(name, podFields string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata:
  name: %[1]s
spec:
  replicas: 0
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {%[2]s}
`, name, podFields)
}

// volumeFor is a PersistentVolume that is reserved for a claim. No driver serves it, so no disk is ever touched.
func volumeFor(claim object.Ref, reclaim string) (object.Ref, string) {
	ref := world.ClusterRef("PersistentVolume", claim.Namespace+"-"+claim.Name)
	return ref, bareObject(ref) + fmt.Sprintf(`spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  csi: {driver: disk.invalid, volumeHandle: %s}
  persistentVolumeReclaimPolicy: %s
  claimRef: {namespace: %s, name: %s}
`, ref.Name, reclaim, claim.Namespace, claim.Name)
}

func awaitBinding(s *world.Story, claim object.Ref) {
	s.Helper()
	s.On(claim, "wait", "--for=jsonpath={.status.phase}=Bound", "--timeout=2m").OK()
}

// only returns values with which the app chart renders these documents in place of its claim.
func only(documents ...string) world.Values {
	values := world.NoClaim()
	values.Extra = documents
	return values
}
