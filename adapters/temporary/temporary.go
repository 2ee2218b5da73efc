// Package temporary knows the claims that other programs make for one job, and delete afterwards.
// Keeping one would leave a backup, an import or a pipeline unfinished.
package temporary

import (
	"regexp"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
)

// Claims is the adapter.
type Claims struct{}

// Names implements app.Adapter.
func (Claims) Names() object.Names {
	ownedBy := func(group, kind string) object.Disposable {
		return object.Disposable{Kind: object.ClaimKind, Owner: schema.GroupKind{Group: group, Kind: kind}}
	}
	named := func(pattern string) object.Disposable {
		return object.Disposable{Kind: object.ClaimKind, Name: regexp.MustCompile(pattern)}
	}
	const uid = `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`
	return object.Names{Disposables: []object.Disposable{
		// Velero's data mover. The claim of a restore has all the labels and annotations of the one that it fills.
		ownedBy("velero.io", "DataUpload"), ownedBy("velero.io", "DataDownload"), ownedBy("velero.io", "PodVolumeRestore"),
		// Volume populators and CDI's clones name theirs after the UID of the claim that they fill, and may give it no owner.
		named(`^(prime|vs-prime|tmp-pvc|tmp-source-pvc)-` + uid + `$`), named(`^` + uid + `-host-assisted-source-pvc$`),
		// VolSync's copy for one sync. Its lasting claims have the same owner.
		{Kind: object.ClaimKind, Has: object.Label("volsync.backube/cleanup")},
		// The claim with which pvmigrate tries a class, and the one that it copies into before it swaps the two volumes.
		named(`^pf-pvc-`), {Kind: object.ClaimKind, Has: object.Annotation("kurl.sh/pvcmigrate-kind"), Value: "dest"},
		// CDI's scratch space.
		{Kind: object.ClaimKind, Owner: object.PodKind, Name: regexp.MustCompile(`-scratch$`)},
		// Tekton's workspaces. With an affinity assistant, a StatefulSet makes the claim.
		ownedBy("tekton.dev", "PipelineRun"), ownedBy("tekton.dev", "TaskRun"), named(`-affinity-assistant-[0-9a-f]{10}-0$`),
		// The volumeClaimTemplates of Argo Workflows.
		ownedBy("argoproj.io", "Workflow"),
	}}
}
