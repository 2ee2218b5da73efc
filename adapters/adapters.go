// Package adapters has the one list of the tools that Keeper knows. Only main packages and tests import it.
package adapters

import (
	"keeper.dev/keeper/adapters/argocd"
	"keeper.dev/keeper/adapters/fleet"
	"keeper.dev/keeper/adapters/flux"
	"keeper.dev/keeper/adapters/fluxoperator"
	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/helmop"
	"keeper.dev/keeper/adapters/kapp"
	"keeper.dev/keeper/adapters/kpt"
	"keeper.dev/keeper/adapters/longhorn"
	"keeper.dev/keeper/adapters/namesakes"
	"keeper.dev/keeper/adapters/rook"
	"keeper.dev/keeper/adapters/temporary"
	"keeper.dev/keeper/adapters/terraform"
	"keeper.dev/keeper/adapters/tilt"
	"keeper.dev/keeper/adapters/velero"
	"keeper.dev/keeper/adapters/werf"
	"keeper.dev/keeper/core/app"
)

// All returns the adapters, and any more that a test brings. A new tool is one folder here, and one line below.
func All(more ...app.Adapter) *app.Tools {
	return app.NewTools(append([]app.Adapter{
		helm.New(flux.HelmReleases{}, &fleet.Agent{}, helmop.Operators{}),
		flux.Kustomizations{},
		fluxoperator.Adapter{},
		argocd.Applications{},
		kapp.Adapter{},
		kpt.Adapter{},
		werf.Adapter{},
		tilt.Adapter{},
		terraform.Adapter{},
		temporary.Claims{},
		rook.Ceph{},
		longhorn.Adapter{},
		velero.Adapter{},
		namesakes.Classes{},
	}, more...)...)
}
