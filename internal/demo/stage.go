package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/internal/testenv/toolbox"
)

// A stage is a control plane with the tools to tell a story on it.
type stage struct {
	out     io.Writer
	cluster *testenv.Cluster
	// bin holds helm, kubectl and keeper.
	bin        string
	controller *testenv.Process
	// err is the first thing that did not go as told. Later steps do nothing.
	err error
}

// newStage starts the control plane. If it fails, it leaves nothing behind.
func newStage(ctx context.Context, out io.Writer) (*stage, error) {
	log.SetLogger(logr.Discard())
	fmt.Fprintln(out, "Building keeper and finding the tools.")
	programs, err := findPrograms(ctx)
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(out, "Starting a throwaway control plane on loopback.")
	cluster, err := testenv.Start(ctx)
	if err != nil {
		return nil, err
	}
	s := &stage{out: out, cluster: cluster, bin: filepath.Join(cluster.Dir, "bin")}
	err = os.Mkdir(s.bin, 0o700)
	for _, program := range programs {
		err = errors.Join(err, os.Symlink(program, filepath.Join(s.bin, filepath.Base(program))))
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("link the tools: %w", err), cluster.Stop())
	}
	return s, nil
}

func findPrograms(ctx context.Context) ([]string, error) {
	keeper, err := testenv.Build(ctx, "./cmd/keeper")
	if err != nil {
		return nil, err
	}
	programs := []string{keeper}
	for _, tool := range []toolbox.Tool{toolbox.Helm4, toolbox.Kubectl} {
		program, err := toolbox.Path(ctx, tool)
		if err != nil {
			return nil, err
		}
		programs = append(programs, program)
	}
	return programs, nil
}

// play runs the acts in order, and returns the first thing that did not go as told.
func (s *stage) play(ctx context.Context, acts ...func(context.Context, *stage)) error {
	for _, act := range acts {
		act(ctx, s)
	}
	if s.err != nil && s.controller != nil {
		return fmt.Errorf("%w\n--- the log of keeper run\n%s", s.err, s.controller.Log())
	}
	return s.err
}
