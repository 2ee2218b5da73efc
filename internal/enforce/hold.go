package enforce

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/guard"
)

// Hold gives the API server the trash's hold. It leaves the stored one as it is until Set is called.
type Hold struct {
	enforcer *Enforcer
	writes   bool
	mirror   *mirror[trash.Rules]
	wanted   atomic.Pointer[trash.Rules]
	// synced is the mirror's state after the last sync. In the middle of one, the hold may only seem not to be enforced.
	synced atomic.Pointer[state[trash.Rules]]
}

func newHold(e *Enforcer, writes bool) *Hold {
	h := &Hold{enforcer: e, writes: writes, mirror: &mirror[trash.Rules]{
		name: guard.HoldName, client: e.place.cache, decode: trash.DecodeRules,
		compile: func(rules trash.Rules, revision string) *admissionv1.ValidatingAdmissionPolicy {
			return guard.CompileHold(rules, e.place.cache.Tools().Vocabulary, e.place.Settings(), revision)
		},
	}}
	h.mirror.outdated.Store(true)
	h.synced.Store(&state[trash.Rules]{})
	return h
}

// Set asks for a hold with these rules.
func (h *Hold) Set(rules trash.Rules) {
	if old := h.wanted.Swap(&rules); old == nil || old.Encode() != rules.Encode() {
		h.enforcer.Poke()
	}
}

// HoldState is how far the API server is with the hold.
type HoldState struct {
	// InForce has all the rules that it may be enforcing, and the stored ones last. It is empty until the hold has been read.
	InForce []trash.Rules
	// Probed is true if a canary has shown that it enforces one of InForce.
	Probed bool
	// Problem says why the hold is not up to date, unless that is only a matter of time.
	Problem string

	asked *trash.Rules
}

// State makes no request.
func (h *Hold) State() HoldState {
	s := h.synced.Load()
	state := HoldState{Probed: s.probed, Problem: s.problem, asked: h.wanted.Load()}
	for _, v := range s.versions {
		state.InForce = append(state.InForce, v.content)
	}
	return state
}

// Enforced reports whether the API server is known to hold volumes, if perhaps by earlier rules.
func (s HoldState) Enforced() bool {
	return s.Probed && !slices.ContainsFunc(s.InForce, func(r trash.Rules) bool { return !r.On })
}

// Current reports whether the API server is known to enforce the rules that Set was last called with, and no earlier ones.
func (s HoldState) Current() bool {
	return s.Probed && s.asked != nil && len(s.InForce) == 1 && s.InForce[0].Encode() == s.asked.Encode()
}

// Stored is the rules that were last written, or read. The hold must have been read.
func (s HoldState) Stored() trash.Rules { return s.InForce[len(s.InForce)-1] }

// Latest is what Set was last called with, or else Stored.
func (s HoldState) Latest() trash.Rules { return *cmp.Or(s.asked, new(s.Stored())) }

func (h *Hold) sync(ctx context.Context) (settled bool, err error) {
	if !h.writes {
		return true, nil
	}
	wanted := h.wanted.Load()
	var next func(trash.Rules) trash.Rules
	if wanted != nil {
		next = func(trash.Rules) trash.Rules { return *wanted }
	}
	settled, err = h.mirror.sync(ctx, h.enforcer.place, next)
	if after := h.mirror.state(); !sameState(*h.synced.Swap(&after), after) {
		h.enforcer.place.Changed(false)
	}
	if errors.Is(err, app.ErrStale) || errors.Is(err, errUnbound) && (wanted == nil || !wanted.Exists()) {
		err = nil
	}
	return settled, err
}
