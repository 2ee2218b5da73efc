package guard

import (
	"regexp"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
)

func TestUntypedLeavesTextAlone(t *testing.T) {
	const expression = `variables.name == "variables.a \" variables.b" || 'it\'s variables.c' + variables.ref`
	if got, want := untyped(expression), `dyn(variables).name == "variables.a \" variables.b" || 'it\'s variables.c' + dyn(variables).ref`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// One typed read is enough to let the API server of Kubernetes 1.33 die.
func TestNoPolicyReadsAVariableByItsType(t *testing.T) {
	v, settings := object.NewVocabulary(), object.Settings{}
	rules := DecodeRules(`[{"source": "KeepPolicy shop/all", "namespace": "shop", "keep": [{"kind": "Secret"}]}]`)
	for name, policy := range map[string]any{
		"guard": Policy(v, settings), "confinement": Confinement(), "reinstall": Reinstall(settings),
		"register": Register{Apps: map[string]string{"shop/db": "0123456789ab"}}.Compile(v, "1"),
		"rules":    CompileRules(NamespaceRulesName, rules, v, settings, "1"),
		"hold":     CompileHold(trash.Rules{On: true, Default: true}, v, settings, "1"),
	} {
		text := toJSON(policy)
		if typed := regexp.MustCompile(`variables\.\w+`).FindString(text); typed != "" || !regexp.MustCompile(`dyn\(variables\)`).MatchString(text) {
			t.Errorf("the %s has %q, or no variable at all", name, typed)
		}
	}
}
