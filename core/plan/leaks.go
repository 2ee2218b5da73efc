package plan

import (
	"cmp"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// leakNotices tells of the keeps that a tool probably wrote by mistake, and that nobody has asked to clear.
func (p *planner) leakNotices() []app.Notice {
	var listed, left []app.Notice
	for _, v := range p.Verdicts {
		if !v.Leaked || v.Outcome != decide.Leave {
			continue
		}
		optIn := phrase.Command("kubectl", "annotate", "retention", p.Key.Name, "-n", p.Key.Namespace, object.ClearLeaksKey+"=true") +
			" (claims, volumes, Secrets and Namespaces stay unless the value names them, as in true,pvc/data)"
		if v.Entry != nil {
			listed = append(listed, app.Noticef(app.Advice, "KeepProbablyLeaked",
				"%s has a keep that an old agent probably wrote by mistake, so no removal deletes it. %s, or run: %s",
				v.Ref, cmp.Or(p.Parent.LeakRemedy, "Redeploy it"), optIn).Anywhere().Failing())
		} else {
			left = append(left, app.Noticef(app.Advice, "LeftoverProbablyLeaked",
				"%s has left its release, with a keep that an old agent probably wrote by mistake. Delete it if it is not wanted; to clear only the keep, run: %s",
				v.Ref, optIn).Anywhere().Failing())
		}
	}
	return append(listed, left...)
}
