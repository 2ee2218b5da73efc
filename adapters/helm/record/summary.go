package record

import (
	"slices"
	"strings"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// Hooks sums up a release's hooks.
type Hooks struct {
	// Claims are the hooks that are claims.
	Claims []object.Ref
	// PreDelete and PostDelete are true if an uninstall would run such a hook.
	PreDelete, PostDelete bool
	// OnDelete names those hooks, as in "pre-delete hook Job cleanup".
	OnDelete []string
	// Reach is what those hooks can get at. It is nil if they run no pod.
	Reach *app.Hooks
	// PreDeleteUnfinished is true if a pre-delete hook, armed or not, was started and is not known to have succeeded.
	PreDeleteUnfinished bool
	// InstallRunning is true if Helm has stored the start of an install hook, and not its end.
	InstallRunning bool
	// TestUnfinished is true if a test was started and is not known to have succeeded.
	TestUnfinished bool
	Disarmed       Disarm
	// All lists every hook.
	All []HookName
}

// HookName names an object that Helm makes anew at some events.
type HookName struct {
	Kind, Name string
	// Events are joined by " or ", as in "pre-install or pre-upgrade".
	Events string
}

// Disarm says which delete hooks Keeper stops from running.
type Disarm struct{ Pre, Post bool }

// HookSummary is the release's hooks as the planner takes them.
func (r *Release) HookSummary() Hooks {
	sum := Hooks{Reach: r.reach()}
	for _, hook := range r.Hooks {
		disarmed := hook.Disarmed()
		sum.PreDelete = sum.PreDelete || hook.PreDelete()
		sum.PostDelete = sum.PostDelete || hook.PostDelete()
		// Disarming does not stop a hook that has started.
		sum.PreDeleteUnfinished = sum.PreDeleteUnfinished || (hook.PreDelete() || disarmed.Pre) && hook.Unfinished()
		sum.InstallRunning = sum.InstallRunning || hook.startedInstall()
		sum.TestUnfinished = sum.TestUnfinished || slices.Contains(hook.Events, "test") && hook.Unfinished()
		sum.Disarmed = Disarm{Pre: sum.Disarmed.Pre || disarmed.Pre, Post: sum.Disarmed.Post || disarmed.Post}
		if hook.PreDelete() {
			sum.OnDelete = append(sum.OnDelete, phrase.OneLine("pre-delete hook "+hook.Kind+" "+hook.Name))
		}
		if hook.PostDelete() {
			sum.OnDelete = append(sum.OnDelete, phrase.OneLine("post-delete hook "+hook.Kind+" "+hook.Name))
		}
		if hook.Kind == object.ClaimKind.Kind {
			sum.Claims = append(sum.Claims, object.NewRef(object.ClaimKind, "", hook.Name))
		}
		sum.All = append(sum.All, HookName{Kind: hook.Kind, Name: hook.Name, Events: phrase.OneLine(strings.Join(hook.Events, " or "))})
	}
	return sum
}

func (r *Release) reach() *app.Hooks {
	if len(r.deleteHooks) == 0 {
		return nil
	}
	// They are read as one stream, so that they share its limits.
	read, err := manifest.ReadPrinted([]byte(strings.Join(r.deleteHooks, "\n---\n")))
	hooks := &app.Hooks{Unreadable: err != nil}
	for _, u := range read.Objects {
		hooks.Add(u.Object)
	}
	if len(hooks.Pods) == 0 && !hooks.Unreadable {
		return nil
	}
	return hooks
}
