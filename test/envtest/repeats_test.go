package envtest

import (
	"testing"

	"keeper.dev/keeper/test/internal/world"
)

func TestIdenticalUpgradesArmNoDeleteHook(t *testing.T) {
	withControl(t, func(h world.Helm) {
		values := world.Values{Extra: []string{world.HookMap("before", "pre-delete"), world.HookMap("after", "post-delete")}}
		h.Deploy("db", values).OK()
		ask(h.Story, "keep", "release/db")
		kept := h.Note(h.Claim("db-data"))
		for range 6 {
			h.Deploy("db", values).OK()
			h.Sealed("db", h.Claim("db-data"))
		}
		h.Do("uninstall", "db").OK()
		kept.Survive()
		for _, hook := range []string{"before", "after"} {
			if ran := h.Find(h.Ref("ConfigMap", hook)) != nil; ran != h.Bare {
				h.Errorf("hook %s has run: %t", hook, ran)
			}
		}
	})
}
