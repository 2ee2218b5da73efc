package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"k8s.io/cli-runtime/pkg/genericiooptions"
)

// typedOn returns a terminal on which someone has typed the text.
func typedOn(t *testing.T, text string) *os.File {
	t.Helper()
	open := func(path string) *os.File {
		file, err := os.OpenFile(path, os.O_RDWR|syscall.O_NOCTTY, 0)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = file.Close() })
		return file
	}
	keyboard := open("/dev/ptmx")
	var locked, number uint32
	for request, value := range map[uintptr]*uint32{syscall.TIOCSPTLCK: &locked, syscall.TIOCGPTN: &number} {
		if _, _, errno := syscall.Syscall(syscall.SYS_IOCTL, keyboard.Fd(), request, uintptr(unsafe.Pointer(value))); errno != 0 {
			t.Fatal(errno)
		}
	}
	terminal := open(fmt.Sprint("/dev/pts/", number))
	if _, err := keyboard.WriteString(text); err != nil {
		t.Fatal(err)
	}
	return terminal
}

func TestOnlyAYesOnATerminalConfirms(t *testing.T) {
	confirms := func(ctx context.Context, in io.Reader) bool {
		e := &env{IOStreams: genericiooptions.IOStreams{In: in, ErrOut: io.Discard}}
		return e.confirm(ctx, "Go on?") == nil
	}
	for typed, want := range map[string]bool{"y\n": true, "Yes\t\n": true, "\n": false, "n\n": false, "yesterday\n": false, "\x04": false} {
		if got := confirms(t.Context(), typedOn(t, typed)); got != want {
			t.Errorf("%q confirms: %t", typed, got)
		}
	}
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	if confirms(interrupted, typedOn(t, "")) || confirms(t.Context(), strings.NewReader("y\n")) {
		t.Error("an interruption or a pipe confirms")
	}
}
