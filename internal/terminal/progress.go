package terminal

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

// patience is how long a scan may take before a bar is worth showing.
const patience = 400 * time.Millisecond

// Progress is a bar for a scan whose size grows as it goes. It is safe for
// concurrent use, and a nil one does nothing.
type Progress struct {
	out   io.Writer
	label string
	width int
	from  time.Time

	mu          sync.Mutex
	done, total int
	shown       string
}

// NewProgress returns a bar that appears on the stream once the scan has proved
// long. It is nil unless the stream is a terminal. Call Close before printing anything else.
func NewProgress(stream io.Writer, label string) *Progress {
	screen := Of(stream)
	if screen.Width == 0 {
		return nil
	}
	return &Progress{out: stream, label: label, width: screen.Width, from: time.Now().Add(patience)}
}

// Add announces more steps.
func (p *Progress) Add(steps int) { p.move(0, steps) }

// Step counts one step as done.
func (p *Progress) Step() { p.move(1, 0) }

func (p *Progress) move(done, total int) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done, p.total = p.done+done, p.total+total
	if p.total > 0 && time.Now().After(p.from) {
		p.show(p.line())
	}
}

func (p *Progress) line() string {
	const cells = 24
	filled := cells * min(p.done, p.total) / p.total
	line := []rune(fmt.Sprintf("%s [%s%s] %d/%d", p.label, strings.Repeat("=", filled), strings.Repeat(" ", cells-filled), p.done, p.total))
	return string(line[:min(len(line), p.width-1)]) // a line that wraps cannot be overwritten
}

func (p *Progress) show(line string) {
	fmt.Fprintf(p.out, "\r%-*s", len([]rune(p.shown)), line)
	p.shown = line
}

// Close erases the bar.
func (p *Progress) Close() {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shown != "" {
		p.show("")
		fmt.Fprint(p.out, "\r")
	}
}
