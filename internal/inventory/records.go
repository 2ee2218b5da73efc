package inventory

import (
	"context"
	"maps"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// chooseRecords reads the records that matter, and names their apps: those stored in the namespace, and those that its objects name.
func (inv *Inventory) chooseRecords(ctx context.Context, records []*object.Object, progress app.Progress) []object.AppKey {
	tools := inv.View.Tools()
	all := tools.ByApp(records)
	storedElsewhere := map[string]bool{}
	for _, o := range inv.Objects {
		if key, named := o.App(); named && (all[key] == nil || key.Namespace != inv.Namespace) {
			storedElsewhere[key.Name] = true
		}
		for _, key := range o.AppliedBy() {
			storedElsewhere[key.Name] = true
		}
	}
	var chosen []object.AppKey
	toPreload := map[app.Memoizer]app.Records{}
	inv.View.Revisions = app.Records{}
	for key, records := range all {
		// An app that is not chosen is still read if a stray object names it, by its newest record alone.
		history := tools.History(records)
		inv.View.Revisions[key] = history[len(history)-1:]
		if inv.Namespace != "" && key.Namespace != inv.Namespace && !storedElsewhere[key.Name] {
			continue
		}
		chosen, inv.View.Revisions[key] = append(chosen, key), history
		if tool, ok := tools.Of(key).(app.Memoizer); ok {
			if toPreload[tool] == nil {
				toPreload[tool] = app.Records{}
			}
			toPreload[tool][key] = history
		}
	}
	for tool, records := range toPreload {
		maps.Copy(inv.View.Revisions, tool.Preload(ctx, inv.View, inv.Namespace, records, progress))
	}
	return chosen
}
