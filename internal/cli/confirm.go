package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"
)

// confirm returns nil if a person at a terminal answers yes. An answer from a pipe does not count, since nobody has read the question.
func (e *env) confirm(ctx context.Context, question string) error {
	if in, ok := e.In.(*os.File); !ok || !term.IsTerminal(int(in.Fd())) {
		return errors.New("nothing has changed, because there is no terminal to ask on. To go on without a question, give --yes")
	}
	fmt.Fprintf(e.ErrOut, "%s [y/N] ", question)
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(e.In).ReadString('\n') // the end of the input is no yes
		answers <- answer
	}()
	select {
	case <-ctx.Done():
		fmt.Fprintln(e.ErrOut)
	case answer := <-answers:
		if !strings.HasSuffix(answer, "\n") {
			fmt.Fprintln(e.ErrOut)
		}
		if slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
			return nil
		}
	}
	return errors.New("nothing has changed, because the answer was not yes")
}
