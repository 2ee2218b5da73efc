package enforce

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/internal/guard"
)

// Policies gives the API server the rules of policies. The rule of a policy that has changed or gone stays until Drop is called for it.
type Policies struct {
	enforcer            *Enforcer
	writes              bool
	cluster, namespaced *mirror[ruleSet]

	mu sync.Mutex
	// dropped has the IDs of the rules that may go, and refused says of some why there is no room for them.
	dropped map[string]bool
	refused map[string]string
}

// ruleSet has rules by their IDs.
type ruleSet map[string]*guard.Rule

func (s ruleSet) list() []*guard.Rule {
	var rules []*guard.Rule
	for _, id := range slices.Sorted(maps.Keys(s)) {
		rules = append(rules, s[id])
	}
	return rules
}

func setOf(rules []*guard.Rule) ruleSet {
	set := make(ruleSet, len(rules))
	for _, rule := range rules {
		set[rule.ID] = rule
	}
	return set
}

func newPolicies(e *Enforcer, writes bool) *Policies {
	follow := func(name string) *mirror[ruleSet] {
		m := &mirror[ruleSet]{
			name: name, client: e.place.cache,
			decode: func(content string) ruleSet { return setOf(guard.DecodeRules(content)) },
			compile: func(rules ruleSet, revision string) *admissionv1.ValidatingAdmissionPolicy {
				return guard.CompileRules(name, rules.list(), e.place.cache.Tools().Vocabulary, e.place.Settings(), revision)
			},
		}
		m.outdated.Store(true)
		return m
	}
	return &Policies{
		enforcer: e, writes: writes, cluster: follow(guard.ClusterRulesName), namespaced: follow(guard.NamespaceRulesName),
		dropped: map[string]bool{},
	}
}

func (p *Policies) mirrorOf(rule *guard.Rule) *mirror[ruleSet] {
	if rule.Namespace == "" {
		return p.cluster
	}
	return p.namespaced
}

func (p *Policies) mirrors() []*mirror[ruleSet] { return []*mirror[ruleSet]{p.cluster, p.namespaced} }

func (p *Policies) sync(ctx context.Context) (settled bool, err error) {
	asked, refused := p.enforcer.place.Rules(), map[string]string{}
	p.mu.Lock()
	for _, rule := range asked {
		delete(p.dropped, rule.ID)
	}
	dropped := maps.Clone(p.dropped)
	p.mu.Unlock()

	settled = true
	changed, lifted := false, false
	for _, m := range p.mirrors() {
		own := slices.DeleteFunc(slices.Clone(asked), func(rule *guard.Rule) bool { return p.mirrorOf(rule) != m })
		next := func(stored ruleSet) ruleSet {
			staying := maps.Clone(stored)
			maps.DeleteFunc(staying, func(id string, _ *guard.Rule) bool { return dropped[id] })
			return admit(staying, own, refused)
		}
		before := m.state()
		if !p.writes {
			next(before.latest()) // for the refusals
			next = nil
		}
		done, failed := m.sync(ctx, p.enforcer.place, next)
		if settled = settled && done; !errors.Is(failed, app.ErrStale) && (len(own) > 0 || !errors.Is(failed, errUnbound)) {
			err = errors.Join(err, failed)
		}
		after := m.state()
		changed = changed || !sameState(before, after)
		lifted = lifted || len(before.versions) == 0 || slices.ContainsFunc(anyOf(before).list(), func(rule *guard.Rule) bool { return !mayHold(after, rule.ID) })
	}

	p.mu.Lock()
	maps.DeleteFunc(p.dropped, func(id string, _ bool) bool {
		return p.cluster.state().latest()[id] == nil && p.namespaced.state().latest()[id] == nil
	})
	changed = changed || !maps.Equal(p.refused, refused)
	p.refused = refused
	p.mu.Unlock()
	if changed {
		p.enforcer.place.Changed(lifted)
	}
	return settled, err
}

func sameState[T any](a, b state[T]) bool {
	return a.probed == b.probed && a.problem == b.problem &&
		slices.EqualFunc(a.versions, b.versions, func(x, y version[T]) bool { return x.revision == y.revision })
}

func mayHold(s state[ruleSet], id string) bool {
	return slices.ContainsFunc(s.versions, func(v version[ruleSet]) bool { return v.content[id] != nil })
}

// anyOf has each rule that may be in force.
func anyOf(s state[ruleSet]) ruleSet {
	all := ruleSet{}
	for _, v := range s.versions {
		maps.Copy(all, v.content)
	}
	return all
}

func (p *Policies) inForce() app.InForce {
	p.mu.Lock()
	defer p.mu.Unlock()
	f := app.InForce{Known: true}
	for _, m := range p.mirrors() {
		s := m.state()
		f.Known = f.Known && len(s.versions) > 0
		for _, rule := range anyOf(s).list() {
			if s.latest()[rule.ID] != nil && !p.dropped[rule.ID] {
				f.Rules = append(f.Rules, rule.Rule)
			} else {
				f.Leaving = append(f.Leaving, rule.Rule)
			}
		}
	}
	return f
}

// Retired lists the rules that the API server has, that are not among those given, and that have not been dropped.
// Each comes unlocked: its lock has ended, so an object that says no is not going to be tagged for it.
func (p *Policies) Retired(asked []*guard.Rule) (retired []*guard.Rule) {
	p.mu.Lock()
	defer p.mu.Unlock()
	wanted := setOf(asked)
	for _, rule := range append(p.cluster.state().latest().list(), p.namespaced.state().latest().list()...) {
		if wanted[rule.ID] == nil && !p.dropped[rule.ID] {
			unlocked := *rule
			unlocked.Locked = false
			retired = append(retired, &unlocked)
		}
	}
	return retired
}

// Drop lets retired rules go.
func (p *Policies) Drop(rules []*guard.Rule) {
	if len(rules) == 0 {
		return
	}
	p.mu.Lock()
	for _, rule := range rules {
		p.dropped[rule.ID] = true
	}
	p.mu.Unlock()
	p.enforcer.Poke()
}

// Standing is how far the API server is with one rule.
type Standing struct {
	Enforced bool
	// NoRoom says which limit the rule is past, and Problem what else has failed. With neither, a rule that is not enforced is on its way.
	NoRoom, Problem string
}

// Standing tells of the rule of a policy that exists.
func (p *Policies) Standing(rule *guard.Rule) Standing {
	s := p.mirrorOf(rule).state()
	if s.probed && !slices.ContainsFunc(s.versions, func(v version[ruleSet]) bool { return v.content[rule.ID] == nil }) {
		return Standing{Enforced: true}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return Standing{NoRoom: p.refused[rule.ID], Problem: s.problem}
}

// The limits keep the admission policies small enough to store, and quick to compile and to evaluate.
// Those of a namespace are far below the rest, so that no tenant can use up the others' room.
const (
	mostPolicies, mostBytes                       = 500, 240 << 10
	mostPoliciesInNamespace, mostBytesInNamespace = 20, 16 << 10
	mostBytesInPolicy                             = 16 << 10
)

// usage is what some rules take up. The old and the new revision of a policy count as one policy.
type usage struct {
	policies map[string]bool
	bytes    int
}

func (u *usage) add(rule *guard.Rule) {
	if u.policies == nil {
		u.policies = map[string]bool{}
	}
	u.policies[rule.Source], u.bytes = true, u.bytes+rule.Size()
}

func (u usage) fits(rule *guard.Rule, policies, bytes int) bool {
	return (u.policies[rule.Source] || len(u.policies) < policies) && u.bytes+rule.Size() <= bytes
}

// admit adds to the rules that are there as many of those asked for as fit, in order. It notes in refused why the others do not.
func admit(there ruleSet, asked []*guard.Rule, refused map[string]string) ruleSet {
	var total usage
	admitted, byNamespace := ruleSet{}, map[string]usage{}
	take := func(rule *guard.Rule) {
		local := byNamespace[rule.Namespace]
		local.add(rule)
		total.add(rule)
		admitted[rule.ID], byNamespace[rule.Namespace] = rule, local
	}
	for _, rule := range there {
		take(rule)
	}
	for _, rule := range asked {
		switch {
		case admitted[rule.ID] != nil:
		case rule.Size() > mostBytesInPolicy:
			refused[rule.ID] = fmt.Sprintf("its rule is larger than %d KiB", mostBytesInPolicy>>10)
		case rule.Namespace != "" && !byNamespace[rule.Namespace].fits(rule, mostPoliciesInNamespace, mostBytesInNamespace):
			refused[rule.ID] = fmt.Sprintf("a namespace has room for %d policies, with rules of %d KiB in all", mostPoliciesInNamespace, mostBytesInNamespace>>10)
		case !total.fits(rule, mostPolicies, mostBytes):
			refused[rule.ID] = fmt.Sprintf("the cluster has room for %d policies of each kind, with rules of %d KiB in all", mostPolicies, mostBytes>>10)
		default:
			take(rule)
		}
	}
	return admitted
}
