// Command keeper is Keeper with one more line in its list of adapters.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/internal/cli"
	"keeper.dev/keeper/test/adapter/stack"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := cli.Main(ctx, adapters.All(stack.Tool{}), os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr})
	stop()
	os.Exit(code)
}
