package sandbox

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/guard"
)

// StoreHold writes the trash's admission policy, as the controller would. The server in memory does not enforce it.
func (s *Sandbox) StoreHold(rules trash.Rules) {
	s.Helper()
	s.Check(s.patch(s.Address("validatingadmissionpolicy/"+guard.HoldName), object.TagManager, types.ApplyPatchType, guard.CompileHold(rules, vocabulary, object.Settings{}, "1")))
}

// ProvisionFor binds a claim to a new volume of 1Gi, which is pv/CLAIM. It is of the class "disk", with the reclaim policy Delete,
// unless spec, which is merged into its own, says otherwise.
func (s *Sandbox) ProvisionFor(claim string, spec map[string]any) {
	s.Helper()
	s.Create(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s}, status: {phase: Bound}, spec: {
  capacity: {storage: 1Gi}, storageClassName: disk, persistentVolumeReclaimPolicy: Delete, csi: {driver: disk.example.com, volumeHandle: %[1]s},
  claimRef: {namespace: %[2]s, name: %[1]s, uid: "%[3]s"}}}`, claim, s.Namespace, s.Metadata("pvc/"+claim).UID))
	if spec != nil {
		s.Patch("pv/"+claim, "provisioner", map[string]any{"spec": spec})
	}
	s.Patch("pvc/"+claim, "kube-controller-manager", map[string]any{"spec": map[string]any{"volumeName": claim}})
}

// MoveToTrash deletes a claim that ProvisionFor has bound, and leaves its volume as the controller would. A zero time is no limit.
func (s *Sandbox) MoveToTrash(claim string, until time.Time) {
	s.Helper()
	record := fmt.Sprintf("%s,%s,%s", s.Metadata("pv/"+claim).UID, s.Metadata("pvc/"+claim).UID, s.In("kube-system").Metadata("namespace/kube-system").UID)
	s.Check(s.Delete("pvc/" + claim))
	s.Patch("pv/"+claim, trash.Manager, map[string]any{
		"metadata": map[string]any{"annotations": map[string]string{
			trash.RecordKey: record, trash.SinceKey: trash.Stamp(time.Now().Add(-24 * time.Hour)), trash.PurgeAtKey: trash.Stamp(until),
		}},
		"spec": map[string]any{"persistentVolumeReclaimPolicy": trash.Retain},
	})
	s.SetStatus("pv/"+claim, map[string]any{"phase": "Released"})
}

// SetStatus merges fields into an object's status.
func (s *Sandbox) SetStatus(obj string, status map[string]any) {
	s.Helper()
	at := s.Address(obj)
	at.Status = true
	s.Check(s.patch(at, "kube-controller-manager", types.MergePatchType, map[string]any{"status": status}))
}

// CRD defines a namespaced kind.
func CRD(group, kind, plural string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[3]s.%[1]s}, spec: {
  group: %[1]s, scope: Namespaced, names: {kind: %[2]s, plural: %[3]s},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`, group, kind, plural)
}
