package cli

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/yaml"
)

func (e *env) warn(message string) { say(e.ErrOut, "Warning: %s", message) }

func dryRunNote(dryRun bool) string {
	if dryRun {
		return " (dry run)"
	}
	return ""
}

// say writes one line. Names and notes are users' text, so it disarms terminal escapes.
func say(w io.Writer, format string, args ...any) {
	_ = printers.WriteEscaped(w, fmt.Sprintf(format, args...)+"\n") // nowhere to report a closed stream
}

func newOutput(cmd *cobra.Command) *choice {
	return newChoice(cmd, "output", "o", "format of the result", "text", "json")
}

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func printYAML(w io.Writer, value any) error {
	text, err := yaml.Marshal(value)
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}
