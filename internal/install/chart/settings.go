package chart

import (
	"fmt"
	"strings"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/engine"
	"keeper.dev/keeper/internal/phrase"
)

// setting ties a value of the chart to a field of core.Settings, by its JSON name, and to a flag of `keeper run`.
// An empty value leaves both out.
type setting struct {
	value
	field, flag string
}

// The mode is a word in the values and a switch in core.Settings, so it has no row in settings.
var mode = value{"mode", "In audit mode the guard only warns, and nothing is kept.", "enforce", oneOf("enforce", "audit")}

const isAudit = `eq .Values.mode "audit"`

// The bounds keep the sum within what a time.Duration holds.
var duration = matching(`^([0-9]{1,3}w)?([0-9]{1,4}d)?([0-9]{1,6}h)?([0-9]{1,6}m)?([0-9]{1,6}s)?$`)

// durationTemplate writes a duration as Go does, since the stored settings know no days and weeks.
const durationTemplate = `
{{- define "keeper.duration" }}
{{- $units := dict "w" 604800 "d" 86400 "h" 3600 "m" 60 "s" 1 }}
{{- $seconds := 0 }}
{{- range regexFindAll "[0-9]+[a-z]" . -1 }}
{{- $unit := regexFind "[a-z]" . }}
{{- $seconds = add $seconds (mul (atoi (trimSuffix $unit .)) (get $units $unit)) }}
{{- end }}
{{- duration (toString $seconds) }}
{{- end }}
`

func settings() []setting {
	const label = "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"
	none, namespaces := []string{}, listOf(matching("^"+label+"$"))
	return []setting{
		{value{"includeNamespaces", "Act only in these namespaces. Empty means all.", none, namespaces}, "include", "include-namespaces"},
		{value{"excludeNamespaces", "Never act in these namespaces.", none, namespaces}, "exclude", "exclude-namespaces"},
		{value{"dialects", "Whose markers to honour. Empty means all.", none,
			listOf(oneOf(phrase.Names(core.Dialects())...))}, "dialects", "dialects"},
		{value{"dependencies", "What a kept object brings along. Empty means the first four.", none,
			listOf(oneOf(append(phrase.Names(core.Dependencies()), core.None)...))}, "dependencies", "dependencies"},
		{value{"adapters", "Whose parents to read. Empty means all.", none,
			listOf(oneOf(append(engine.AdapterNames(), core.None)...))}, "adapters", "adapters"},
		{value{"lapseAfter", "How long a keep outlasts the policy or the parent's wish behind it, such as 48h, 30d or 2w.\n" +
			"# Empty means that claims and volumes stay kept, and other kinds for a day.", "", duration}, "lapseAfter", "lapse-after"},
		{value{"clearLeaks", "Clear the keeps that old Fleet agents wrote by mistake, except on claims, volumes, Secrets and Namespaces.", false,
			&schema{Type: "boolean"}}, "clearLeaks", "clear-leaks"},
		{value{"fleetUpstreamSecret", "Watch BundleDeployments upstream with this Secret's kubeconfig, as NAMESPACE/NAME, in place of that of Fleet's agent.", "",
			matching("^(" + label + "/" + label + `(\.` + label + ")*)?$")}, "upstream", "fleet-upstream-secret"},
		{value{"sealing", "Seal a record at each revision, or only once an uninstall has begun. Empty means early.", "",
			oneOf("early", "late", "")}, "sealing", "sealing"},
	}
}

// settingsTemplates defines the guard's annotation, and the flags that repeat it, both as JSON.
func settingsTemplates() string {
	var fields, flags strings.Builder
	for _, s := range settings() {
		given := "."
		if s.schema == duration {
			given = `(include "keeper.duration" .)`
		}
		fmt.Fprintf(&fields, "{{- with .Values.%s }}{{ $_ := set $settings %q %s }}{{ end }}\n", s.name, s.field, given)
		flag := fmt.Sprintf(`(print "--%s=" (join "," %s))`, s.flag, given)
		if s.schema.Type == "boolean" {
			flag = fmt.Sprintf(`"--%s"`, s.flag)
		}
		fmt.Fprintf(&flags, "{{- with .Values.%s }}{{ $flags = append $flags %s }}{{ end }}\n", s.name, flag)
	}
	return durationTemplate + fmt.Sprintf(`
{{- define "keeper.settings" }}
{{- $settings := dict }}
{{- if %[1]s }}{{ $_ := set $settings "audit" true }}{{ end }}
%[2]s{{- toJson $settings }}
{{- end }}

{{- define "keeper.flags" }}
{{- $flags := list }}
{{- if %[1]s }}{{ $flags = append $flags "--mode=audit" }}{{ end }}
%[3]s{{- toJson $flags }}
{{- end }}
`, isAudit, &fields, &flags)
}
