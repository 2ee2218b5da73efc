// Command demo shows a volume lost without Keeper, one kept with it, and one brought
// back from the trash, on a throwaway control plane. It fails if the story does not come out as told.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

// exitInterrupted is what a shell reports for a program that Ctrl-C has ended.
const exitInterrupted = 130

var errInterrupted = errors.New("interrupted before the end of the story")

func main() {
	stay := flag.Bool("stay", false, "leave the control plane running until Ctrl-C")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "demo: unexpected argument %q; the only option is --stay\n", flag.Arg(0))
		os.Exit(1)
	}

	// The signals stay caught to the end, so a second Ctrl-C does not cut the clean-up short.
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	if err := run(ctx, os.Stdout, *stay); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		if errors.Is(err, errInterrupted) {
			os.Exit(exitInterrupted)
		}
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, stay bool) error {
	s, err := newStage(ctx, out)
	if err != nil {
		return orInterrupted(ctx, err)
	}
	err = orInterrupted(ctx, s.play(ctx, loseTheVolume, startKeeper, keepTheVolume, getTheVolumeBack))
	if err == nil && stay {
		invite(s)
		<-ctx.Done()
	}
	s.say("Stopping the control plane and removing its files.")
	return errors.Join(err, s.cluster.Stop())
}

// orInterrupted hides the error of a step that failed only because Ctrl-C ended it.
func orInterrupted(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return errInterrupted
	}
	return err
}
