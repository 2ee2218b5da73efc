package record

import (
	"encoding/json"
	"fmt"
	"slices"

	"keeper.dev/keeper/core/object"
)

// Hook events that matter to an uninstall. Helm carries an event that it does
// not know along and never fires it, which makes disarming reversible.
const (
	preDelete  = "pre-delete"
	postDelete = "post-delete"
	// disarmed goes before the name of an event.
	disarmed = "keeper.dev/"
)

// MaxHooks is the most hooks that a release may have, and MaxHookEvents the most
// events of one hook. Without them a small record could decode into gigabytes.
const (
	MaxHooks      = 10_000
	MaxHookEvents = 100
)

// ErrTooManyHooks is returned for a record past MaxHooks or MaxHookEvents.
var ErrTooManyHooks = fmt.Errorf("it has more than %d hooks, or a hook with more than %d events", MaxHooks, MaxHookEvents)

// Hook is one hook of a release.
type Hook struct {
	Kind    string   `json:"kind"`
	Name    string   `json:"name"`
	Events  []string `json:"events"`
	LastRun struct {
		Phase string `json:"phase"`
	} `json:"last_run"`
}

// PreDelete reports whether the hook runs before an uninstall.
func (h Hook) PreDelete() bool { return slices.Contains(h.Events, preDelete) }

// PostDelete reports whether the hook runs after an uninstall.
func (h Hook) PostDelete() bool { return slices.Contains(h.Events, postDelete) }

// Disarmed says at which ends of an uninstall Keeper has stopped the hook from running.
func (h Hook) Disarmed() Disarm {
	return Disarm{Pre: slices.Contains(h.Events, disarmed+preDelete), Post: slices.Contains(h.Events, disarmed+postDelete)}
}

// startedInstall reports whether the hook belongs to an install, and Helm has stored its start but not its end.
func (h Hook) startedInstall() bool {
	return h.LastRun.Phase == "Running" && (slices.Contains(h.Events, "pre-install") || slices.Contains(h.Events, "post-install"))
}

// Unfinished reports whether the hook was started and is not known to have succeeded.
func (h Hook) Unfinished() bool { return h.LastRun.Phase != "" && h.LastRun.Phase != "Succeeded" }

// hookList decodes hooks one by one, to stop at the limits.
type hookList struct {
	chart []Hook
	// leftovers are the Secrets that Keeper's own hooks delete. Those hooks come last.
	leftovers []object.Ref
	// onDelete has the manifests of the chart's delete hooks.
	onDelete []string
}

func (l *hookList) UnmarshalJSON(data []byte) error {
	*l = hookList{}
	return eachElement(data, func(element []byte, _ int) error {
		if len(l.chart)+len(l.leftovers) == MaxHooks {
			return ErrTooManyHooks
		}
		var hook struct {
			Hook
			Path     string    `json:"path"`
			Manifest string    `json:"manifest"`
			Events   eventList `json:"events"`
		}
		if err := json.Unmarshal(element, &hook); err != nil {
			return err
		}
		hook.Hook.Events = hook.Events
		switch secret, ours := leftoverOf(hook.Path, hook.Name); {
		case ours:
			l.leftovers = append(l.leftovers, secret)
		case len(l.leftovers) > 0:
			return errOddHooks
		default:
			if l.chart = append(l.chart, hook.Hook); hook.PreDelete() || hook.PostDelete() {
				l.onDelete = append(l.onDelete, hook.Manifest)
			}
		}
		return nil
	})
}

type eventList []string

func (l *eventList) UnmarshalJSON(data []byte) error {
	*l = nil
	return eachElement(data, func(element []byte, _ int) error {
		if len(*l) == MaxHookEvents {
			return ErrTooManyHooks
		}
		*l = append(*l, "")
		return json.Unmarshal(element, &(*l)[len(*l)-1])
	})
}

// setArmed arms or disarms one event in every hook of a release.
func setArmed(release []byte, hooks []Hook, event string, armed bool) ([]byte, error) {
	from, to := event, disarmed+event
	if armed {
		from, to = to, from
	}
	if !slices.ContainsFunc(hooks, func(h Hook) bool { return slices.Contains(h.Events, from) }) {
		return release, nil
	}
	return spliceMember(release, "hooks", func(list []byte) ([]byte, error) {
		return spliceElements(list, func(i int, hook []byte) ([]byte, error) {
			if !slices.Contains(hooks[i].Events, from) {
				return hook, nil
			}
			return renameIn(hook, hooks[i].Events, from, to)
		})
	})
}

func renameIn(hook []byte, events []string, from, to string) ([]byte, error) {
	return spliceMember(hook, "events", func(list []byte) ([]byte, error) {
		return spliceElements(list, func(i int, event []byte) ([]byte, error) {
			if events[i] != from {
				return event, nil
			}
			return json.Marshal(to)
		})
	})
}
