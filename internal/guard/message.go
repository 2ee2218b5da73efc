package guard

import (
	"fmt"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
)

// refusal is the part of the message by which Check knows the guard's own denial.
const refusal = "to allow its deletion run: keeper unkeep"

// plainRefusal is for when a message cannot be worked out.
const plainRefusal = "this object is kept; " + refusal + " KIND/NAME -n NAMESPACE"

// lockedAdvice follows the name of a locked policy.
const lockedAdvice = ", which is locked: neither keeper unkeep nor " + object.KeepKey + "=false frees it; ask whoever administers that policy"

// message offers keeper.dev/keep=false only where that loses nothing but the object itself.
const message = `variables.ref + (variables.locked ? variables.lockedMessage : variables.dependent ? variables.neededMessage : variables.keptMessage)`

// unlessTerminating gives a message of its own to a claim in a terminating Namespace. Nothing else is refused there.
func unlessTerminating(message string) string {
	return fmt.Sprintf(`variables.claim && %[1]s ?
variables.ref + ' is kept, and its Namespace is being deleted; it goes once Keeper has saved its disk (if Keeper is not running: kubectl patch pv/' +
[string(dyn(oldObject).?spec.?volumeName.orValue(''))].map(name, name.matches('%[2]s') ? name : 'NAME')[0] +
' -p \'{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}\' && kubectl annotate --overwrite ' + variables.target + ' %[3]s=' + string(oldObject.metadata.?uid.orValue('')) + ')' :
(%[4]s)`, inTerminatingNamespace, phrase.PlainWord, trash.SavedKey, message)
}

// nameVariables serve the messages of all the policies that refuse a deletion.
func nameVariables() []variable {
	return []variable{
		{"ref", `request.kind.kind.lowerAscii() + (request.kind.group == '' ? '' : '.' + request.kind.group) + '/' + oldObject.metadata.name`},
		// Some kinds take any text for a name, and the message is there to be pasted into a shell.
		{"target", fmt.Sprintf(`(variables.ref.matches('%s') ? variables.ref : "'" + variables.ref.replace("'", "'\\''").replace('\n', ' ') + "'") +
(has(oldObject.metadata.namespace) ? ' -n ' + oldObject.metadata.namespace : '')`, phrase.PlainWord)},
		{"container", isKind(object.NamespaceKind.Kind) + " || " + isGroupKind(object.CRDKind)},
		endsKeep,
		// To replace a copied "false", a person has to write another value: the same one would change no field's owner.
		{"wayOut", `'; ` + refusal + ` ' + variables.target +
(variables.container ? ' (its deletion deletes all that is in it, kept or not; the way with kubectl alone is in docs/troubleshooting.md)' :
' (or: kubectl annotate --overwrite ' + variables.target + ' ' +
(variables.copiedNo ? '` + object.OverrideKey + `=no)' : '` + object.OverrideKey + `' in variables.annotations ? '` + object.OverrideKey + `=false)' : '` + object.KeepKey + `=false)')) +
(variables.hook ? '; it is a Helm hook, so to reuse it install with --no-hooks' :
` + isKind(object.SecretKind.Kind) + ` && '` + object.ReleaseNameKey + `' in variables.annotations ?
'; but if a new chart has made it a hook, that loses its values: upgrade with a value such as existingSecret, or with --no-hooks' : '')`},
	}
}

func messageVariables() []variable {
	// A message with a line break or of great length would be dropped.
	fromTag := func(key, characters string) string {
		return fmt.Sprintf(`variables.tagged && %[1]s.matches('^%[2]s{1,400}$') ? string(%[1]s) : ''`, annotation(key), characters)
	}
	return []variable{
		{"keptFor", fromTag(object.KeptForKey, "[ -~]")},
		{"lockedBy", fromTag(object.LockedByKey, "[ -~]")},
		{"note", fromTag(object.KeptBecauseKey, `[^\\pC\\p{Zl}\\p{Zp}]`)},
		{"because", `variables.note == '' ? '' : ' (' + variables.note + ')'`},
		{"dependent", `variables.mark == '' && variables.keptFor == '` + object.KeptForDependents + `'`},
		{"lockedMessage", `(variables.dependent ? ' is kept because it is needed by objects that are kept by ' : ' is kept by ') + variables.lockedBy + variables.because + '` + lockedAdvice + `'`},
		// A controller that runs puts the tag back, so the last command loses nothing by mistake.
		{"neededMessage", `' is kept because kept objects depend on it' + (variables.container ? ', and its deletion would delete them' : '') +
'; to see them run: keeper list -A (or: kubectl get retentions -A -o yaml); it is free once their keeps are taken back' +
' (if Keeper is not running, and they may be lost: kubectl annotate ' + variables.target + ' ` + object.TagAnnotation + `- ' + variables.endsKeep + ')'`},
		{"keptMessage", `' is kept by ' + (variables.mark != '' ? variables.mark : variables.keptFor != '' ? variables.keptFor + variables.because : 'Keeper') + variables.wayOut`},
	}
}
