package phrase_test

import (
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

func TestPhrases(t *testing.T) {
	refs := []object.Ref{{Kind: "Secret", Namespace: "shop", Name: "auth"}, {Kind: "Namespace", Name: "shop"}}
	for name, c := range map[string]struct{ got, want string }{
		"Zero":    {phrase.Count(0, "note"), "0 notes"},
		"One":     {phrase.Count(1, "note"), "1 note"},
		"None":    {phrase.Some(refs[:0], 2), ""},
		"AllFit":  {phrase.Some(refs, 2), "Secret shop/auth, Namespace shop"},
		"TooMany": {phrase.Some(refs, 1), "Secret shop/auth and 1 more"},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %q, want %q", name, c.got, c.want)
		}
	}
}
