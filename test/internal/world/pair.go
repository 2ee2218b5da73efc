package world

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"
)

// Pair is two clusters that a suite's tests share: one where Keeper runs, and one for the controls.
type Pair struct {
	Kept, Bare *World
	// BareOnlyInFull spares `make test` the second cluster, where it runs none of the suite's controls.
	BareOnlyInFull bool
}

// Main is a suite's TestMain. It runs prepare on each cluster, the first after Keeper has started there.
func (p *Pair) Main(m *testing.M, prepare func(context.Context, *World) error) {
	flag.Parse()
	if testing.Short() {
		fmt.Println("skipped: these scenarios need a control plane, and -short was given")
		return
	}
	code, err := p.run(m, prepare)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func (p *Pair) run(m *testing.M, prepare func(context.Context, *World) error) (code int, err error) {
	ctx := context.Background()
	wanted := []**World{&p.Kept}
	if Full() || !p.BareOnlyInFull {
		wanted = append(wanted, &p.Bare)
	}
	for _, w := range wanted {
		if *w, err = Start(ctx); err != nil {
			return 0, err
		}
		defer func() { err = errors.Join(err, (*w).Stop()) }()
	}
	if _, err := p.Kept.Install(ctx); err != nil {
		return 0, err
	}
	if p.Kept.Controller, err = p.Kept.Run(ctx); err != nil {
		return 0, err
	}
	for _, w := range wanted {
		if err := prepare(ctx, *w); err != nil {
			return 0, err
		}
	}
	return m.Run(), nil
}

// Both tells a story with Keeper, and again without it as the control, which is a repeat.
func (p *Pair) Both(t *testing.T, tell func(*Story)) {
	t.Helper()
	for name, w := range map[string]*World{"keeper": p.Kept, "control": p.Bare} {
		t.Run(name, func(t *testing.T) {
			if w != p.Kept {
				SkipRepeat(t)
			}
			t.Parallel()
			tell(w.Story(t))
		})
	}
}
