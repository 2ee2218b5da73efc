package record

import (
	"encoding/json"
	"slices"
)

// Hook events that matter to an uninstall. Helm carries an event that it does
// not know along and never fires it, which makes disarming reversible.
const (
	preDelete         = "pre-delete"
	postDelete        = "post-delete"
	disarmedPreDelete = "keeper.dev/pre-delete"
)

// Hook is one hook of a release.
type Hook struct {
	Kind     string   `json:"kind"`
	Name     string   `json:"name"`
	Manifest string   `json:"manifest"`
	Events   []string `json:"events"`
	LastRun  struct {
		Phase string `json:"phase"`
	} `json:"last_run"`
}

// PreDelete reports whether the hook runs before an uninstall.
func (h Hook) PreDelete() bool { return slices.Contains(h.Events, preDelete) }

// PostDelete reports whether the hook runs after an uninstall.
func (h Hook) PostDelete() bool { return slices.Contains(h.Events, postDelete) }

// Disarmed reports whether Keeper has stopped the hook from running before an uninstall.
func (h Hook) Disarmed() bool { return slices.Contains(h.Events, disarmedPreDelete) }

// Unfinished reports whether the hook was started and is not known to have succeeded.
func (h Hook) Unfinished() bool { return h.LastRun.Phase != "" && h.LastRun.Phase != "Succeeded" }

// renameEvent changes one event into another in every hook of a release.
func renameEvent(release []byte, hooks []Hook, from, to string) ([]byte, error) {
	if !slices.ContainsFunc(hooks, func(h Hook) bool { return slices.Contains(h.Events, from) }) {
		return release, nil
	}
	return splice(release, "hooks", func(old json.RawMessage) (any, error) {
		var raw []json.RawMessage
		if json.Unmarshal(old, &raw) != nil || len(raw) != len(hooks) {
			return nil, errNotJSON
		}
		for i, hook := range hooks {
			if !slices.Contains(hook.Events, from) {
				continue
			}
			events := slices.Clone(hook.Events)
			for j := range events {
				if events[j] == from {
					events[j] = to
				}
			}
			var err error
			if raw[i], err = splice(raw[i], "events", func(json.RawMessage) (any, error) { return events, nil }); err != nil {
				return nil, err
			}
		}
		return raw, nil
	})
}
