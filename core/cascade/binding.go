package cascade

import (
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/trash"
)

// BindingNeeds are the edges between a volume and its claim, read backwards. A claim is useless
// without its volume, and a volume's data goes with its claim unless the policy is Retain.
func BindingNeeds(v *trash.Volume) []app.Need {
	needs := []app.Need{{Dependent: v.Claim, Needed: v.Ref()}}
	if v.Policy != trash.Retain {
		needs = append(needs, app.Need{Dependent: v.Ref(), Needed: v.Claim})
	}
	return needs
}
