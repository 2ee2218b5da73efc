package testenv

import (
	"context"
	"fmt"
	"net"
	"sync"

	"keeper.dev/keeper/internal/testenv/toolbox"
)

// The kernel may offer a port again before whoever got it first has bound it.
var handedOut sync.Map

// FreeAddress returns a loopback host:port that nothing listens on, and that it
// has not returned before.
func FreeAddress() (string, error) {
	for {
		listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
		if err != nil {
			return "", fmt.Errorf("find a free port: %w", err)
		}
		address := listener.Addr().String()
		if err := listener.Close(); err != nil {
			return "", fmt.Errorf("free %s: %w", address, err)
		}
		if _, taken := handedOut.LoadOrStore(address, true); !taken {
			return address, nil
		}
	}
}

// RepoRoot returns the top of the checkout that the program was started in.
func RepoRoot() string { return toolbox.RepoRoot() }

// Build compiles a main package of this repository, such as ./cmd/keeper, and
// returns the path of the program, which is named after the package's last element.
func Build(ctx context.Context, pkg string) (string, error) { return toolbox.Build(ctx, pkg) }
