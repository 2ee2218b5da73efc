package fleet

import (
	"fmt"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
)

// Explain says what the verdicts mean for Fleet's options.
func Explain(d *decide.Decision) (notices []app.Notice) {
	for _, v := range d.Verdicts {
		if message := overruledOption(d, v); message != "" {
			notices = append(notices, app.Notice{Level: app.Advice, Reason: "DependencyWins", Message: message})
		}
	}
	return notices
}

// overruledOption tells of an object that stays for another's sake, although an option asks for its deletion.
func overruledOption(d *decide.Decision, v *decide.Verdict) string {
	needed := v.Outcome == decide.Keep && len(v.Dependents) > 0
	switch spared := d.SparedBy(v); {
	case d.Parent.DeletesCRDs() && spared != nil && v.Own && v.Outcome == decide.Leave:
		return fmt.Sprintf("%s is %s, which has Helm's keep, so the chart's keep stays on it despite deleteCRDResources. To let both go, give that object %s=false.",
			v.Ref, app.NeededBy(*spared), object.KeepKey)
	case d.Parent.DeletesCRDs() && needed && v.Ref.GroupKind() == object.CRDKind && v.Entry != nil:
		return fmt.Sprintf("%s is %s, so it stays despite deleteCRDResources. To let it go, take that keep back.", v.Ref, app.NeededBy(v.Dependents[0]))
	case d.Parent.DeleteNamespaceOption != "" && needed && v.Ref == d.NamespaceOf(object.Ref{}):
		return fmt.Sprintf("%s is %s, so its deletion will be refused despite deleteNamespace, and a deleted GitRepo will stay Terminating. Turn that option off, or take the keep back.",
			v.Ref, app.NeededBy(v.Dependents[0]))
	}
	return ""
}
