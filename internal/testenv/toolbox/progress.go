package toolbox

import (
	"bytes"
	"context"
	"strings"
	"sync"
	"time"
)

// pulse is how often a long step says how far it is.
const pulse = 30 * time.Second

// progress collects the output of a command, and counts the packages that go build -v names there as it begins each.
type progress struct {
	name  string
	began time.Time

	mu   sync.Mutex
	text bytes.Buffer
}

func (p *progress) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.text.Write(data)
}

// String is the output less those names.
func (p *progress) String() string {
	rest, _ := p.read()
	return rest
}

func (p *progress) read() (rest string, packages int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for line := range strings.Lines(p.text.String()) {
		if strings.ContainsAny(strings.TrimSpace(line), " :") {
			rest += line
		} else {
			packages++
		}
	}
	return rest, packages
}

// follow reports until it is stopped. A step that ends within one pulse says nothing.
func (p *progress) follow(total int) (stop func()) {
	ticker, done := time.NewTicker(pulse), make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
			}
			if _, begun := p.read(); total > 0 {
				report("%s: %d of %d packages after %s", p.name, min(begun, total), total, time.Since(p.began).Round(time.Second))
			} else {
				report("%s: still at work after %s", p.name, time.Since(p.began).Round(time.Second))
			}
		}
	}()
	return func() { ticker.Stop(); close(done) }
}

// toCompile counts the packages of a program that Go's cache lacks. It downloads their modules first, and returns 0 if it cannot tell.
func toCompile(ctx context.Context, module, pkg string) int {
	out, _ := goCommand(ctx, module, "list", "-deps", "-f", "{{if .Stale}}.{{end}}", pkg).Output() // the build tells of a failure
	return bytes.Count(out, []byte("."))
}
