// Command tool prints the path of each named tool, preparing it first if need
// be. Given no names, it does so for every tool that the tests run.
//
//	go run ./internal/testenv/cmd/tool helm4 kubectl
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"keeper.dev/keeper/internal/testenv/toolbox"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "tool:", err)
		os.Exit(1)
	}
}

func run(names []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	var tools []toolbox.Tool
	for _, name := range names {
		tools = append(tools, toolbox.Tool(name))
	}
	if len(tools) == 0 {
		tools = toolbox.ForTests()
	}
	for _, tool := range tools {
		path, err := toolbox.Path(ctx, tool)
		if err != nil {
			return err
		}
		fmt.Println(path)
	}
	return nil
}
