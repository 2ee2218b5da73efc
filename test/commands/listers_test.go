package commands

import (
	"errors"
	"strings"
	"testing"

	"keeper.dev/keeper/test/internal/world"
)

// Anyone can write such a record in a namespace of their own, so it must have no say.
func TestAStrangersRecordNeitherStopsAnAdoptionNorUndoesIt(t *testing.T) {
	for name, w := range map[string]*world.World{"Keeper": worlds.Kept, "Control": worlds.Bare} {
		t.Run(name, func(t *testing.T) {
			h := begin(t, w, 3)
			there, shared := h.Beside("there").Helm(3), h.Ref("ConfigMap", "shared")
			values := extra(document("v1", "ConfigMap", "name: shared, namespace: "+h.NS, ""))
			there.Deploy("twin", values).OK()
			h.Deploy("db", values, "--take-ownership").OK()
			noted := h.Note(shared)
			h.Keeper("keep", world.Arg(shared)).OK()
			h.Do("uninstall", "db").OK()
			h.Keeper("adopt", world.Arg(shared), "--to", "release/next").OK()
			h.Eventually(func() error {
				if !h.Bare && !strings.Contains(there.Do("get", "manifest", "twin").OK(), "keeper.dev/seal") {
					return errors.New("twin is not sealed")
				}
				return nil
			})
			there.Do("uninstall", "twin").OK()
			noted.Survive()
		})
	}
}
