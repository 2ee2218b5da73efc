package record

import (
	"strings"

	"keeper.dev/keeper/core/app"
)

// Helm's statuses that change what Keeper does.
const (
	StatusDeployed     = "deployed"
	StatusInstalling   = "pending-install"
	StatusFailed       = "failed"
	StatusSuperseded   = "superseded"
	StatusUninstalling = "uninstalling"
	StatusUninstalled  = "uninstalled"
)

// StateOf translates a status for the core.
func StateOf(status string) app.State {
	switch status {
	case StatusDeployed:
		return app.Installed
	case StatusInstalling:
		return app.Installing
	case StatusFailed:
		return app.Failed
	case StatusUninstalling:
		return app.Removing
	case StatusUninstalled:
		return app.Removed
	}
	if strings.HasPrefix(status, "pending-") {
		return app.Changing
	}
	return app.OtherState
}
