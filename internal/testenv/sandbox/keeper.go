package sandbox

import (
	"errors"
	"slices"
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
		s.Server.Admit(object.GuardName, inGo(settings, guardRefuses))
		s.Server.Admit(guard.ClusterRulesName, inGo(settings, rulesRefuse))
		s.Server.Admit(guard.NamespaceRulesName, inGo(settings, rulesRefuse))
		s.Server.Admit(guard.RegisterName, inGo(settings, registerRefuses))
		// No controller in memory releases volumes, so the hold only has to answer its canary.
		s.Server.Admit(guard.HoldName, inGo(settings, func(object.Settings, deletion) bool { return false }))
	}
}

var errKept = errors.New("ValidatingAdmissionPolicy '" + object.GuardName + "' denied request: it is kept; to allow its deletion run: keeper unkeep")

// deletion is one that an admission policy has to judge.
type deletion struct {
	object, namespace *object.Object
	dryRun            bool
	// content is what the policy was compiled from.
	content string
}

// inGo stands in for the CEL of an admission policy, by the Go rules that the agreement tests in test/envtest hold equal to it.
// It does not freeze Secrets, and does not let a Released volume go. A compiled policy is in force from the moment that it is written.
func inGo(settings object.Settings, refuses func(object.Settings, deletion) bool) memory.Admission {
	return func(r memory.Review) error {
		switch {
		case r.Policy == nil || settings.Audit:
			return nil
		case r.Patch && r.Object.Annotations[guard.ProbeKey] == r.Policy.Name:
			return errors.New(guard.ProbeAnswer(r.Policy.Annotations[guard.RevisionKey]))
		case r.Patch || r.Namespace != nil && r.Namespace.DeletionTimestamp != nil:
			return nil
		}
		d := deletion{object: vocabulary.Digest(r.Kind, r.Object), dryRun: r.DryRun, content: r.Policy.Annotations[guard.ContentKey]}
		if r.Namespace != nil {
			d.namespace = vocabulary.Digest(object.NamespaceKind, r.Namespace)
		}
		if refuses(settings, d) {
			return errKept
		}
		return nil
	}
}

func guardRefuses(settings object.Settings, d deletion) bool {
	return settings.Guards(d.object) || d.object.Ref == object.Canary && d.dryRun
}

func rulesRefuse(settings object.Settings, d deletion) bool {
	return slices.ContainsFunc(guard.DecodeRules(d.content), func(rule *guard.Rule) bool { return rule.Guards(settings, d.object, d.namespace) })
}

func registerRefuses(_ object.Settings, d deletion) bool {
	return guard.DecodeRegister(d.content).Guards(d.object)
}
