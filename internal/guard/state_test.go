package guard_test

import (
	"strings"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

func TestABindingThatMayNotBeReadIsAssumedAndSaidToBe(t *testing.T) {
	s := sandbox.New(t)
	s.InstallKeeper(object.Settings{})
	seen, err := guard.Read(s.Context(), s.Connect())
	s.Check(err)
	s.Equal("what is assumed of a binding that can be read", "", seen.Assumed)

	unseen, err := guard.Read(s.Context(), s.Connect(sandbox.Forbid("get validatingadmissionpolicybindings", "list validatingadmissionpolicybindings")))
	if s.Check(err); !unseen.Bound || !strings.Contains(unseen.Assumed, "assumed to be enforced") {
		t.Errorf("bound: %t, assumed: %q", unseen.Bound, unseen.Assumed)
	}
}
