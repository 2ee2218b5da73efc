package testenv

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"

	"keeper.dev/keeper/internal/testenv/toolbox"
)

// These ports are below those that Linux and macOS give to outgoing connections, and to listeners on
// port 0. So none is taken by chance before its server has bound it, or while that restarts.
const firstPort, lastPort = 20000, 29999

// reservations keeps the sockets of FreeAddress open until this process ends.
var reservations sync.Map

// FreeAddress returns a loopback host:port that nothing listens on. No other call returns it while this
// process runs, not even in another process: it holds the UDP port of the same number as a lock.
func FreeAddress() (string, error) {
	const count = lastPort - firstPort + 1
	var err error
	for i, start := 0, rand.IntN(count); i < count; i++ {
		address := net.JoinHostPort(loopback, strconv.Itoa(firstPort+(start+i)%count))
		if err = reserve(address); err == nil {
			return address, nil
		}
	}
	return "", fmt.Errorf("find a free port: %w", err)
}

func reserve(address string) error {
	lock, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return errors.Join(err, lock.Close())
	}
	reservations.Store(address, lock)
	return listener.Close()
}

// RepoRoot returns the top of the checkout that the program was started in.
func RepoRoot() string { return toolbox.RepoRoot() }

// Build compiles a main package of this repository, such as ./cmd/keeper, and
// returns the path of the program, which is named after the package's last element.
func Build(ctx context.Context, pkg string) (string, error) { return toolbox.Build(ctx, pkg, false) }

// BuildWithRaceDetector is Build with the race detector, which needs a C compiler.
func BuildWithRaceDetector(ctx context.Context, pkg string) (string, error) {
	return toolbox.Build(ctx, pkg, true)
}
