package flux

import (
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// way is a way to keep the claim of HelmRelease db: what its values say, and what follows the install.
type way struct {
	values world.Values
	ask    func(story)
}

// keep deploys db, and returns its claim once that is guarded.
func (w way) keep(s story) object.Ref {
	s.Helper()
	claim := s.Claim("db-data")
	s.deploy("db", w.values, nil)
	w.ask(s)
	s.guarded("db", claim)
	return claim
}

var ways = map[string]way{
	"marker in values": {pruneDisabled(), func(story) {}},
	"kubectl":          {world.Values{}, func(s story) { s.Mark(s.Claim("db-data")) }},
	"keep-children":    {world.Values{}, func(s story) { s.On(s.flux.Ref("db"), "annotate", object.ChildrenKey+"=pvc").OK() }},
}
