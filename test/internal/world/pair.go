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
type Pair struct{ Kept, Bare *World }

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
	for _, w := range []**World{&p.Kept, &p.Bare} {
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
	if err := errors.Join(prepare(ctx, p.Kept), prepare(ctx, p.Bare)); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// Both tells a story with Keeper, and again without it as the control.
func (p *Pair) Both(t *testing.T, tell func(*Story)) {
	t.Helper()
	for name, w := range map[string]*World{"keeper": p.Kept, "control": p.Bare} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tell(w.Story(t))
		})
	}
}
