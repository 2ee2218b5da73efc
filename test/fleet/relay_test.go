package fleet

import (
	"context"
	"io"
	"net"
	"sync"
	"testing"
)

// relay forwards connections from a port on loopback, and can be cut.
type relay struct {
	listener net.Listener
	target   string

	mu sync.Mutex
	// up ends when the relay is cut.
	up  context.Context
	end context.CancelFunc
}

func newRelay(t *testing.T, target string) *relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r := &relay{listener: listener, target: target}
	r.mend()
	t.Cleanup(func() {
		r.cut()
		_ = listener.Close()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go r.forward(near)
		}
	}()
	return r
}

func (r *relay) address() string { return r.listener.Addr().String() }

func (r *relay) cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.end()
}

func (r *relay) mend() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.up, r.end = context.WithCancel(context.Background())
}

// forward drops errors: either side learns of one by the end of its connection.
func (r *relay) forward(near net.Conn) {
	r.mu.Lock()
	ctx, done := context.WithCancel(r.up)
	r.mu.Unlock()
	defer done()
	context.AfterFunc(ctx, func() { _ = near.Close() })
	far, err := new(net.Dialer).DialContext(ctx, "tcp", r.target)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = far.Close() })
	go func() {
		defer done()
		_, _ = io.Copy(far, near)
	}()
	_, _ = io.Copy(near, far)
}
