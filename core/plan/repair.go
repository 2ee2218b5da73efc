package plan

import (
	"fmt"

	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
)

// repair puts back the marks that were wiped, as the user's.
func repair(v *decide.Verdict) object.Patch {
	patch := object.Patch{Object: v.Object, Purpose: object.PurposeRepair, Manager: object.MarkManager,
		Message: fmt.Sprintf("A replacement wiped the mark of %s. Keeper put it back.", v.Ref)}
	if v.Object.SaysNo() || v.SourceWillSayNo() {
		patch.Message = fmt.Sprintf("%s was marked by hand, and its chart, Git or its controller says %s=false. It stays kept, by %s; only keeper unkeep ends that.",
			v.Ref, object.KeepKey, object.OverrideKey)
	}
	for _, mark := range v.Wiped {
		if v.Object.Has(object.FieldOf(mark)) {
			patch.Say(true) // the chart now has another value there, and Keeper does not fight over it
		} else {
			patch.Set(object.FieldOf(mark), mark.Value)
		}
	}
	return patch
}

// respell corrects a user's "Keep", which an upgrade that drops the object would not honour.
func respell(v *decide.Verdict) object.Patch {
	patch := object.Patch{Object: v.Object, Purpose: object.PurposeRespell, Manager: object.MarkManager,
		Message: fmt.Sprintf("The resource policy of %s is now spelled %q, as Helm's upgrade needs it.", v.Ref, object.PolicyKeep)}
	if value := v.Object.Get(object.PolicyField); value != object.PolicyKeep && object.SaysKeep(value) && !v.Object.ByChart(object.PolicyField) {
		patch.Set(object.PolicyField, object.PolicyKeep)
	}
	return patch
}
