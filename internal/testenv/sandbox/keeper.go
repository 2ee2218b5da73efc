package sandbox

import (
	"errors"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster/memory"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/install"
)

var vocabulary = adapters.All().Vocabulary

// installed has a cluster for each of the settings so far, by their JSON. A test gets a clone.
var installed sync.Map

// WithKeeper is New with Keeper installed. No controller runs.
func WithKeeper(t testing.TB, settings object.Settings) *Sandbox {
	t.Helper()
	name := guard.Policy(vocabulary, settings).Annotations[guard.SettingsKey]
	server, known := installed.Load(name)
	if !known {
		s := New(t)
		s.InstallKeeper(settings)
		server, _ = installed.LoadOrStore(name, s.Server)
	}
	return On(t, server.(*memory.Server).Clone(), "shop")
}

// InstallKeeper applies all the objects of an installation.
func (s *Sandbox) InstallKeeper(settings object.Settings) {
	s.Helper()
	parts, err := install.Parts(vocabulary, install.Options{Settings: settings, Image: install.PlaceholderImage})
	s.Check(err)
	for _, part := range parts {
		for _, u := range part.Objects {
			s.Check(s.patch(s.addressOf(u), "keeper-install", types.ApplyPatchType, u.Object))
		}
	}
	if s.Server != nil {
		s.Server.Admit(object.GuardName, guardInGo(settings))
	}
}

var errKept = errors.New("it is kept; to allow its deletion run: keeper unkeep")

// guardInGo stands in for the guard's CEL, by the Go rule that test/envtest/agreement_test.go holds equal to it.
// It does not freeze Secrets, and does not let a Released volume go.
func guardInGo(settings object.Settings) memory.Admission {
	return func(d memory.Deletion) error {
		o := vocabulary.Digest(d.Kind, d.Object)
		if kept := settings.Guards(o) || o.Ref == object.Canary && d.DryRun; kept && !d.NamespaceTerminating && !settings.Audit {
			return errKept
		}
		return nil
	}
}
