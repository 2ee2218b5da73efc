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
	return object.Names{Disposables: []object.Disposable{
		// Velero's data mover. The claim of a restore has all the labels and annotations of the one that it fills.
		ownedBy("velero.io", "DataUpload"), ownedBy("velero.io", "DataDownload"),
		// Volume populators and CDI's clones name theirs after the UID of the claim that they fill, and may give it no owner.
		named(`^(prime|tmp-pvc|tmp-source-pvc)-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`),
		// CDI's scratch space.
		{Kind: object.ClaimKind, Owner: object.PodKind, Name: regexp.MustCompile(`-scratch$`)},
		// Tekton's workspaces. With an affinity assistant, a StatefulSet makes the claim.
		ownedBy("tekton.dev", "PipelineRun"), ownedBy("tekton.dev", "TaskRun"), named(`-affinity-assistant-[0-9a-f]{10}-0$`),
		// The volumeClaimTemplates of Argo Workflows.
		ownedBy("argoproj.io", "Workflow"),
	}}
}
