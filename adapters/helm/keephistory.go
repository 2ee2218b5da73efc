package helm

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/adapters/helm/record"
)

// keepsHistory reports whether the records have to outlast the uninstall. Helm 3 and 4 do not store
// --keep-history, so under plain Helm they stay: one more uninstall removes them, and nothing brings them back.
// The tools that drive Helm have the values elsewhere, and by default cannot install over an uninstalled record. So there it has to be asked for.
// Where that request is out of sight, the tool's own retry removes the records or leaves them. But a remediation has no retry.
// nelm's native uninstall skips what is tagged, and then fails if a record that it is about to delete has gone.
func (p *planner) keepsHistory() bool {
	plainHelm := !p.Parent.ChecksRecord && !p.Parent.TakesSeals
	return p.Parent.Uninstall.KeepHistory || p.Parent.Uninstall.Unseen && p.wasHealthy() || plainHelm && (p.misreadsSeals() || !p.undoesInstall())
}

// undoesInstall reports whether the uninstall follows a first install whose end Helm never stored, as with
// --atomic, which keeps no history. In Helm 3.19 and 4.2 each later write of an install drops the
// label createdAt, and an install makes such a write only when a hook starts and when it ends.
func (p *planner) undoesInstall() bool {
	head := p.Head()
	return head.Revision == 1 && (head.Object.Labels["createdAt"] != "" || p.Content().Hooks.InstallRunning)
}

// wasHealthy reports whether the release had given no cause for a remediation when its uninstall began. The uninstall
// overwrites the status of the newest record. But a failed upgrade leaves an earlier one deployed, and a failed install never had one.
func (p *planner) wasHealthy() bool {
	has := func(status string) bool {
		return slices.ContainsFunc(p.Records, func(r Record) bool { return r.Status == status })
	}
	return (p.deployedRecord() != "" || has(record.StatusSuperseded)) && !p.Content().Hooks.TestUnfinished && !has(record.StatusDeployed)
}

// deployedRecord is what the Retention has to remember for wasHealthy. A command may be newer than the CRD, so it leaves that to the controller.
func (p *planner) deployedRecord() (uid types.UID) {
	if p.Gone() {
		return ""
	}
	for _, r := range p.Records {
		if r.Object.UID == p.Memory().DeployedRecord || p.InController && p.Parent.Uninstall.Unseen && r.Status == record.StatusDeployed {
			uid = r.Object.UID
		}
	}
	return uid
}
