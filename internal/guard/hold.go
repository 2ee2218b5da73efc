package guard

import (
	"context"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
)

// This file says in CEL what trash.Rules.Holds says in Go, and protects the volumes in the trash.

// CompileHold makes the admission policy HoldName. It returns nil if there is to be none.
func CompileHold(rules trash.Rules, v *object.Vocabulary, settings object.Settings, revision string) *admissionv1.ValidatingAdmissionPolicy {
	if !rules.Exists() {
		return nil
	}
	scope := object.Settings{Include: rules.Include, Exclude: rules.Exclude, Dialects: settings.Dialects}
	const restoreOrPurge = "'; to get it back run: keeper trash restore, and to delete its disk: keeper trash purge ' + variables.name"
	return compiled{
		name: HoldName, content: rules.Encode(), revision: revision,
		rules: []admissionv1.NamedRuleWithOperations{
			matchRule(admissionv1.Update, "", "persistentvolumes", "persistentvolumes/status"), matchRule(admissionv1.Delete, "", "persistentvolumes"),
		},
		concerns:  fmt.Sprintf(`oldObject != null && (%s || oldObject.metadata.?annotations[?'%s'].hasValue())`, turnsReleased, trash.RecordKey),
		variables: slices.Concat(objectVariables(v), scopeVariables(scope), keepVariables(v, scope), holdVariables(rules)),
		validations: []admissionv1.Validation{
			refuse(turnsReleased+" && "+reclaimPolicy("object")+" == 'Delete' && variables.held",
				"this volume's disk waits until Keeper has put it in the trash or let it go; see: keeper trash list -A", ""),
			refuse(`variables.trashed && request.operation == 'UPDATE' && `+reclaimPolicy("oldObject")+` == 'Retain' && `+reclaimPolicy("object")+` != 'Retain' &&
!(`+phase("oldObject")+` == 'Bound' && `+claimUID("oldObject")+` != variables.record[1] && `+claimUID("object")+` == `+claimUID("oldObject")+`) &&
!(`+claimUID("object")+` != '' && object.metadata.?annotations[?'`+trash.LetGoKey+`'].orValue('') == `+claimUID("object")+` &&
  `+claimUID("object")+` == variables.record[1] && !variables.keptItself)`,
				"this volume is in the trash, and that reclaim policy would wipe its disk; see: keeper trash --help",
				`variables.name + ' is in the trash, and that reclaim policy would wipe its disk; Delete returns by itself once the volume is Bound again' + `+restoreOrPurge),
			refuse(`variables.trashed && request.operation == 'DELETE' && `+reclaimPolicy("oldObject")+` != 'Delete' && !has(oldObject.metadata.deletionTimestamp) &&
!['system:serviceaccount:', 'system:node:', 'system:kube-controller-manager'].exists(program, request.userInfo.username.startsWith(program))`,
				"this volume is in the trash, and deleting it would leave its disk behind; run: keeper trash purge",
				`variables.name + ' is in the trash, and deleting it would leave its disk behind, with nothing that names it' + `+restoreOrPurge),
		},
	}.policy()
}

var turnsReleased = `request.?subResource.orValue('') == 'status' && ` + phase("object") + ` in ['Released', 'Failed'] && !(` + phase("oldObject") + ` in ['Released', 'Failed'])`

// These three read a volume, which is "object" or "oldObject".

func phase(volume string) string { return "dyn(" + volume + ").?status.?phase.orValue('')" }
func claimUID(volume string) string {
	return "dyn(" + volume + ").?spec.?claimRef.?uid.orValue('')"
}
func reclaimPolicy(volume string) string {
	return "dyn(" + volume + ").?spec.?persistentVolumeReclaimPolicy.orValue('')"
}

// recordOf gives the UIDs of the volume, its claim and the cluster, or an empty list if the volume has no record of its own.
func recordOf(volume string) string {
	return fmt.Sprintf(`[string(%[1]s.metadata.?annotations[?'%[2]s'].orValue('')).split(',')].map(uids, size(uids) == 3 && uids[0] == %[1]s.metadata.?uid.orValue('-') ? uids : [])[0]`,
		volume, trash.RecordKey)
}

func holdVariables(rules trash.Rules) []variable {
	// A change of the status can change annotations too, so these are those of the stored volume.
	counts := func(key string) string {
		return claimUID("oldObject") + " != '' && " + annotation(key) + " == " + claimUID("oldObject")
	}
	byClass := []string{fmt.Sprintf("%t && !(variables.class in %s)", rules.HoldsByDefault(), toJSON(append([]string{}, rules.Pools...)))}
	if patterns := rules.HeldClasses(); len(patterns) > 0 {
		byClass = append(byClass, "variables.class.matches("+toJSON("(?:"+strings.Join(patterns, ")|(?:")+")")+")")
	}
	return []variable{
		{"name", fmt.Sprintf(`'pv/' + (oldObject.metadata.name.matches('%s') ? string(oldObject.metadata.name) : 'NAME')`, phrase.PlainWord)},
		{"record", recordOf("oldObject")},
		{"trashed", "size(variables.record) > 0"},
		{"noted", fmt.Sprintf(`%[1]s != '' && %[2]s.startsWith('%[3]s' + %[1]s + '"')`, claimUID("oldObject"), annotation(trash.NoteKey), trash.NotePrefix)},
		{"class", "string(dyn(oldObject).?spec.?storageClassName.orValue(''))"},
		{"inScope", fmt.Sprintf(`%t && [string(dyn(oldObject).?spec.?claimRef.?namespace.orValue(''))].all(n,
%s)`, rules.On, coversNamespace)},
		{"keptItself", fmt.Sprintf(`(variables.mark != '' && !variables.inherited || variables.tagged && %s != '%s') && !variables.freed`,
			annotation(object.KeptForKey), object.KeptForDependents)},
		{"held", fmt.Sprintf("variables.inScope && variables.keptItself ||\n!(%s) && (variables.trashed || %s || variables.noted || %s != '' ||\nvariables.inScope && (%s))",
			counts(trash.LetGoKey), counts(trash.KeptClaimKey), annotation(trash.NotBeforeKey), strings.Join(byClass, " || "))},
	}
}

// ReadHold returns the rules that the cluster's hold was compiled from. They are zero if it has none, or no binding for it.
func ReadHold(ctx context.Context, client cluster.Cluster) (trash.Rules, error) {
	hold, err := client.Get(ctx, PolicyRef(HoldName))
	if err == nil {
		// Not everyone may see the binding. It is installed before the controller writes the policy.
		if _, err = client.Get(ctx, BindingRef(HoldName)); apierrors.IsForbidden(err) {
			err = nil
		}
	}
	switch {
	case apierrors.IsNotFound(err):
		return trash.Rules{}, nil
	case err != nil:
		return trash.Rules{}, fmt.Errorf("read the admission policy %s: %w", HoldName, err)
	}
	return trash.DecodeRules(hold.Annotations[ContentKey]), nil
}
