// Package terminal fits output to where it goes: colour, width and a progress
// bar on a terminal, and plain text anywhere else.
package terminal

import (
	"io"
	"os"

	"golang.org/x/term"
)

// Screen is what a stream can show. The zero value is plain text of any width.
type Screen struct {
	// Width is the number of columns, or 0 where lines may be of any length.
	Width int
	// Colour is true where escape sequences are welcome.
	Colour bool
}

// Of describes the stream. Only a terminal has a width, and it has colour unless NO_COLOR is set or TERM is dumb.
func Of(stream io.Writer) Screen {
	file, ok := stream.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return Screen{}
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil || width <= 0 {
		width = 80 // a pseudo-terminal that nobody has sized
	}
	return describe(width, os.Getenv)
}

func describe(width int, getenv func(string) string) Screen {
	return Screen{Width: width, Colour: getenv("NO_COLOR") == "" && getenv("TERM") != "dumb"}
}

// Style is a way to make text stand out.
type Style string

// The styles. Their values are ANSI parameters.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Alarm  Style = "1;31"
)

// Paint styles text where there is colour. Disarm a user's text before, and measure or wrap it before.
func (s Screen) Paint(style Style, text string) string {
	if !s.Colour || style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}
