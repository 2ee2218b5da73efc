package record

import (
	"strings"

	"keeper.dev/keeper/core"
)

// HookSummary is the release's hooks as the planner takes them.
func (r *Release) HookSummary() core.Hooks {
	var sum core.Hooks
	for _, hook := range r.Hooks {
		disarmed := hook.Disarmed()
		sum.PreDelete = sum.PreDelete || hook.PreDelete()
		sum.PostDelete = sum.PostDelete || hook.PostDelete()
		// Disarming does not stop a hook that has started.
		sum.PreDeleteUnfinished = sum.PreDeleteUnfinished || (hook.PreDelete() || disarmed.Pre) && hook.Unfinished()
		sum.InstallRunning = sum.InstallRunning || hook.startedInstall()
		sum.Disarmed = core.Disarm{Pre: sum.Disarmed.Pre || disarmed.Pre, Post: sum.Disarmed.Post || disarmed.Post}
		if hook.PreDelete() {
			sum.OnDelete = append(sum.OnDelete, core.OneLine("pre-delete hook "+hook.Kind+" "+hook.Name))
		}
		if hook.PostDelete() {
			sum.OnDelete = append(sum.OnDelete, core.OneLine("post-delete hook "+hook.Kind+" "+hook.Name))
		}
		if hook.Kind == core.ClaimKind.Kind {
			sum.Claims = append(sum.Claims, core.NewRef(core.ClaimKind, "", hook.Name))
		}
		sum.All = append(sum.All, core.Hook{Kind: hook.Kind, Name: hook.Name, Events: core.OneLine(strings.Join(hook.Events, " or "))})
	}
	return sum
}
