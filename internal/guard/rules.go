package guard

import (
	"fmt"
	"slices"
	"strings"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
)

// This file says in CEL what object.Settings.Guards says in Go. Variables are evaluated on first use.

type variable struct{ name, expression string }

const inTerminatingNamespace = `namespaceObject != null && has(namespaceObject.metadata.deletionTimestamp)`

// goingAnyway is true where a refusal would come too late. Inside a terminating Namespace it would leave that terminating
// for ever. So only a bound claim is refused there, and only until its disk is safe.
var goingAnyway = `has(oldObject.metadata.deletionTimestamp) || ` + inTerminatingNamespace + ` &&
!(variables.claim && ` + phase("oldObject") + ` == 'Bound' && ` + annotation(trash.SavedKey) + ` != oldObject.metadata.?uid.orValue(''))`

// Once a claim has gone, the provisioner wipes its disk and then deletes the volume, so a refusal would only leave an empty object.
var releasedVolume = isKind(object.VolumeKind.Kind) + ` && dyn(oldObject).?status.?phase.orValue('') in ['Released', 'Failed']`

const wipedWhenReleased = `dyn(oldObject).?spec.?persistentVolumeReclaimPolicy.orValue('') == 'Delete'`

var allowed = `request.operation != 'DELETE' || !variables.kept ||
` + goingAnyway + ` ||
` + releasedVolume + ` &&
(variables.dependent || ` + wipedWhenReleased + `)`

// noteworthy lets an object with no tag and no marker's key past the rest of the policy. Kubernetes 1.34
// would evaluate the message for it too, and convert the object anew for each step.
func noteworthy(v *object.Vocabulary) string {
	has := func(section, key string) string {
		return fmt.Sprintf("oldObject.metadata.?%s[?'%s'].hasValue()", section, key)
	}
	tests := []string{has("annotations", object.TagAnnotation)}
	for _, m := range v.Markers() {
		tests = append(tests, has(section(m.Label), m.Key))
	}
	return "oldObject != null && (request.operation == 'UPDATE' ? " + has("annotations", object.FrozenKey) + " :\n  " + strings.Join(tests, " ||\n  ") + ")"
}

func section(label bool) string {
	if label {
		return "labels"
	}
	return "annotations"
}

func variables(v *object.Vocabulary, s object.Settings) []variable {
	return slices.Concat(objectVariables(v), scopeVariables(s), keepVariables(v, s), nameVariables(), messageVariables(), freezeVariables())
}

// objectVariables serve all the policies that refuse a deletion.
func objectVariables(v *object.Vocabulary) []variable {
	return []variable{
		{"labels", `oldObject.metadata.?labels.orValue({})`},
		{"annotations", `oldObject.metadata.?annotations.orValue({})`},
		{"writers", `oldObject.metadata.?managedFields.orValue([])`},
		{"owners", `oldObject.metadata.?ownerReferences.orValue([])`},
		{"controlled", `variables.owners.exists(o, o.?controller.orValue(false))`},
		{"claim", isKind(object.ClaimKind.Kind)},
		{"hook", fmt.Sprintf(`'%s' in variables.annotations`, object.HookKey)},
		{"own", fmt.Sprintf(`'%s' in variables.annotations`, object.OwnKey)},
		{"tagged", fmt.Sprintf(`%s == request.kind.kind + '/' + oldObject.metadata.name &&
(%s in ['', string(oldObject.metadata.?namespace.orValue(''))] || !('%s' in variables.annotations))`,
			annotation(object.TagAnnotation), annotation(object.TagNamespaceKey), object.KeptForKey)},
		{"saysNo", saysNo(answer(v))},
		{"copiedNo", copiedNo(v)},
	}
}

func scopeVariables(s object.Settings) []variable {
	return []variable{
		{"include", toJSON(append([]string{}, s.Include...))},
		{"exclude", toJSON(append([]string{}, s.Exclude...))},
		{"namespaces", fmt.Sprintf("[string(%s ? oldObject.metadata.name : oldObject.metadata.?namespace.orValue('')),\nstring(%s)].filter(n, n != '')",
			isKind(object.NamespaceKind.Kind), annotation(object.ReleaseNamespaceKey))},
		{"covered", `size(variables.namespaces) == 0 ? size(variables.include) == 0 :
variables.namespaces.all(n, ` + coversNamespace + `)`},
	}
}

// coversNamespace is Settings.CoversNamespace for a name n. The chart fills in the lists, so their patterns are turned into expressions here.
var coversNamespace = fmt.Sprintf("!%s &&\n(size(variables.include) == 0 || %s)", listsNamespace("exclude"), listsNamespace("include"))

func listsNamespace(list string) string {
	return "variables." + list + `.exists(p, string(p) == n || (string(p).contains('*') || string(p).contains('?')) &&
n.matches('^' + string(p).replace('*', '[^/]*').replace('?', '[^/]') + '$'))`
}

func keepVariables(v *object.Vocabulary, s object.Settings) []variable {
	return []variable{
		{"dialects", toJSON(append([]object.Dialect{}, s.Dialects...))},
		{"holdsData", "variables.claim || " + isKind(object.VolumeKind.Kind)},
		{"looksRendered", fmt.Sprintf(`'%s' in variables.labels || variables.labels[?'%s'].orValue('') == 'Helm'`, object.ChartLabel, object.ManagedByKey)},
		{"temporary", temporaryClaim(v)},
		{"inRelease", fmt.Sprintf(`variables.hook || '%s' in variables.annotations`, object.ReleaseNameKey)},
		{"attached", fmt.Sprintf(`variables.tagged && %s.matches('^[^/]+/.')`, annotation(object.KeptInKey))},
		{"locked", fmt.Sprintf(`variables.tagged && %s != ''`, annotation(object.LockedByKey))},
		{"freed", `variables.saysNo && !variables.locked && !(variables.tagged && variables.copiedNo)`},
		{"copiedTag", fmt.Sprintf(`'%s' in variables.annotations && '%s' in variables.annotations && !variables.tagged`, object.TagAnnotation, object.KeptForKey)},
		{markVariable, firstMark(v)},
		{"inherited", inherited(v)},
		{"canary", fmt.Sprintf(`oldObject.metadata.name == '%s' && %s && request.namespace == '%s'`,
			object.Canary.Name, isKind(object.Canary.Kind), object.Canary.Namespace)},
		{"kept", `(variables.tagged || variables.mark != '' && !variables.inherited) && !variables.freed &&
(variables.canary ? request.dryRun : variables.covered)`},
	}
}

// answer gives the value of the first of Keeper's own markers that the object has.
func answer(v *object.Vocabulary) string {
	var places []string
	for _, m := range v.Markers() {
		if m.Dialect == object.DialectKeeper {
			places = append(places, fmt.Sprintf("variables.%s[?'%s']", section(m.Label), m.Key))
		}
	}
	return strings.Join(places, ".or(") + strings.Repeat(")", len(places)-1) + ".orValue('')"
}

func saysNo(value string) string {
	return value + ".trim().lowerAscii() in " + toJSON(object.NoWords())
}

// copiedNo says what object.Object.CopiedNo does.
func copiedNo(v *object.Vocabulary) string {
	var ownsAnswer strings.Builder
	for _, m := range v.Markers() {
		if m.Dialect == object.DialectKeeper {
			fmt.Fprintf(&ownsAnswer, "'%s' in variables.%s ? %s :\n  ", m.Key, section(m.Label), owns(m.Key, m.Label))
		}
	}
	return fmt.Sprintf(`variables.saysNo && [variables.writers.filter(w,
  %[1]sfalse)].all(answerers, size(answerers) > 0 &&
answerers.all(w, %[2]s && !%[3]s.startsWith('kubectl') && !%[3]s.startsWith('%[4]s')))`, &ownsAnswer, setsOwners, manager, object.TagManager)
}

const markVariable = "mark"

// firstMark gives the first of the object's marks, or an empty string.
func firstMark(v *object.Vocabulary) string {
	var b strings.Builder
	for _, m := range v.Markers() {
		shown := m.Key
		if len(m.Values) == 1 {
			shown += "=" + m.Values[0]
		}
		if shown = "'" + shown + "'"; m.UnlessNo {
			shown = fmt.Sprintf("(%[1]s.matches('^%[2]s[0-9TZ:-]{20}$') ? '%[3]s=' + %[1]s : %[4]s)",
				fmt.Sprintf("string(variables.%s['%s'])", section(m.Label), m.Key), object.PinPrefix, m.Key, shown)
		}
		fmt.Fprintf(&b, "%s &&\n  %s\n  ? %s :\n", matches(m), counts(v, m), shown)
	}
	return b.String() + "''"
}

func matches(m object.Marker) string {
	from := "variables." + section(m.Label)
	value, normal := fmt.Sprintf("%s['%s']", from, m.Key), ""
	if m.Trim {
		normal += ".trim()"
	}
	if m.AnyCase {
		normal += ".lowerAscii()"
	}
	test := value + normal + " in " + toJSON(m.Values)
	if m.UnlessNo {
		test = "!(" + saysNo(value) + ")"
	}
	if m.List {
		test = fmt.Sprintf("%s.split(',').exists(part, part%s in %s)", value, normal, toJSON(m.Values))
	}
	return fmt.Sprintf("'%s' in %s && %s", m.Key, from, test)
}

func counts(v *object.Vocabulary, m object.Marker) string {
	const keepable = "(variables.claim || !variables.hook)"
	if m.Counts == object.CountsAlways {
		return keepable
	}
	owned := owns(m.Key, m.Label)
	unowned := fmt.Sprintf("!variables.writers.exists(w, %s)", owned)
	rule := fmt.Sprintf("(variables.inRelease || variables.attached || variables.holdsData) && (%s ||\n    variables.writers.exists(w, %s && %s != '%s'))",
		unowned, owned, manager, object.TagManager)
	if m.Counts == object.CountsUnlessRendered {
		rule = fmt.Sprintf("(variables.inRelease && (%s ||\n    variables.writers.exists(w, %s && %s != '%s' && !%s)) ||\n"+
			"   (variables.holdsData || variables.attached) && variables.writers.exists(w, %s && %s in %s) ||\n"+
			"   variables.holdsData && !variables.looksRendered && variables.writers.exists(w, %s && %s.startsWith('kubectl') &&\n    !%s))",
			unowned, owned, manager, object.TagManager, isTool(v), owned, manager, toJSON(object.HandManagers()), owned, manager, owns(object.TagAnnotation, false))
	}
	return fmt.Sprintf("%s && %s && !variables.own &&\n  (!variables.copiedTag || variables.writers.exists(w, %s && %s in %s)) &&\n  %s",
		chosen(m), keepable, owned, manager, toJSON(object.HandManagers()), rule)
}

func inherited(v *object.Vocabulary) string {
	var marked []string
	for _, m := range v.Markers() {
		marked = append(marked, chosen(m)+" && "+owns(m.Key, m.Label))
	}
	return fmt.Sprintf(`variables.claim ? variables.temporary && !variables.writers.exists(w, %[1]s in %[6]s && (
  %[4]s)) :
(variables.controlled || %[5]s) &&
!variables.writers.exists(w, !(%[1]s in %[2]s) &&
  (%[1]s in %[3]s || !%[7]s) && (
  %[4]s))`, manager, toJSON([]string{object.TagManager, object.KubernetesManager}), toJSON(v.OwningManagers()),
		strings.Join(marked, " ||\n  "), isKind(object.EndpointsKind.Kind), toJSON(object.HandManagers()), setsOwners)
}

// These, owns, isChartManager and isTool speak of w, one entry of managedFields.
const (
	manager    = "w.?manager.orValue('')"
	setsOwners = "w.?fieldsV1[?'f:metadata'][?'f:ownerReferences'].hasValue()"
)

func owns(key string, label bool) string {
	return fmt.Sprintf("w.?fieldsV1[?'f:metadata'][?'f:%s'][?'f:%s'].hasValue()", section(label), key)
}

func isChartManager(v *object.Vocabulary) string {
	return fmt.Sprintf("string(%s).split('%s')[0] in %s", manager, object.VersionSeparator, toJSON(v.ChartManagers()))
}

func isTool(v *object.Vocabulary) string {
	return fmt.Sprintf("(%[2]s ||\n      !%[1]s.startsWith('kubectl') && %[3]s &&\n      %[4]s &&\n      !%[5]s)",
		manager, isChartManager(v), owns(object.ReleaseNameKey, false), owns(object.ManagedByKey, true), owns(object.TagAnnotation, false))
}

func chosen(m object.Marker) string {
	if m.Dialect == object.DialectKeeper {
		return "true"
	}
	return fmt.Sprintf("(size(variables.dialects) == 0 || '%s' in variables.dialects)", m.Dialect)
}

func annotation(key string) string {
	return fmt.Sprintf("variables.annotations[?'%s'].orValue('')", key)
}

func isKind(coreKind string) string {
	return fmt.Sprintf("request.kind.group == '' && request.kind.kind == '%s'", coreKind)
}
