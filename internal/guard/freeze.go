package guard

import (
	"fmt"

	admission "k8s.io/client-go/applyconfigurations/admissionregistration/v1"

	"keeper.dev/keeper/core/object"
)

// freezeVariables find the keys of a frozen Secret whose values an update would lose.
func freezeVariables() []variable {
	return []variable{
		// Whoever edits the Secret by hand means to change it.
		{"frozen", fmt.Sprintf(`request.operation == 'UPDATE' && variables.tagged && %s == 'true' &&
!(dyn(request).?options.?fieldManager.orValue('') in %s)`, annotation(object.FrozenKey), toJSON(object.HandManagers()))},
		{"overwritten", `dyn(oldObject).?data.orValue({}).filter(key,
  size(dyn(oldObject).data[key]) > 0 && dyn(object).?data[?key].orValue('') != dyn(oldObject).data[key])`},
	}
}

// freezeValidation refuses the write with which a reinstall would overwrite a kept password. Its message names one key, and no value.
func freezeValidation() *admission.ValidationApplyConfiguration {
	const accept = "kubectl annotate --overwrite "
	return admission.Validation().
		WithExpression(`!variables.frozen || !variables.kept || size(variables.overwritten) == 0`).
		WithReason("Forbidden").
		WithMessage("this Secret is kept, and this write would lose its values; give them to the chart, or run: " + accept + "secret/NAME " + object.FrozenKey + "=false").
		WithMessageExpression(`variables.ref + ' is kept, and this write would lose the value of its key ' + variables.overwritten[0] +
', which a kept volume may need. To reuse the value, point the chart at this Secret (often with existingSecret), or put into its values what this prints: kubectl get ' +
variables.target + ' -o go-template=\'{{index .data "' + variables.overwritten[0] + '" | base64decode}}\'' +
' . To lose the old values run: ` + accept + `' + variables.target + ' ` + object.FrozenKey + `=false'`)
}
