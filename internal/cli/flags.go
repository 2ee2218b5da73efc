package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
)

// choice is a flag that takes one of a few words, in any case.
type choice struct {
	value   string
	allowed []string
}

func newChoice(cmd *cobra.Command, name, shorthand, usage string, allowed ...string) *choice {
	c := &choice{value: allowed[0], allowed: allowed}
	cmd.Flags().VarP(c, name, shorthand, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)))
	return c
}

var _ pflag.Value = (*choice)(nil)

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(typed string) error {
	word := strings.ToLower(strings.TrimSpace(typed))
	if !slices.Contains(c.allowed, word) {
		return fmt.Errorf("it must be one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = word
	return nil
}

// words is a flag that takes a list, with commas or spaces between its words, and may be repeated.
type words struct {
	values []string
	check  func(word string) error
}

func (w *words) String() string { return strings.Join(w.values, ",") }
func (w *words) Type() string   { return "list" }

func (w *words) Set(typed string) error {
	for word := range strings.FieldsSeq(strings.ReplaceAll(strings.ToLower(typed), ",", " ")) {
		if err := w.check(word); err != nil {
			return err
		}
		if !slices.Contains(w.values, word) {
			w.values = append(w.values, word)
		}
	}
	return nil
}

// checked is a flag whose value a function parses, from lower case with no spaces around it.
type checked[T any] struct {
	value T
	kind  string
	parse func(string) (T, error)
}

func (c *checked[T]) String() string { return fmt.Sprint(c.value) }
func (c *checked[T]) Type() string   { return c.kind }

func (c *checked[T]) Set(typed string) (err error) {
	c.value, err = c.parse(strings.ToLower(strings.TrimSpace(typed)))
	return err
}

// lengthOfTime is a flag that takes a duration, with days and weeks. Its value is nil for an empty one.
type lengthOfTime struct{ value *metav1.Duration }

func (d *lengthOfTime) Type() string { return "duration" }

func (d *lengthOfTime) String() string {
	if d.value == nil {
		return ""
	}
	return d.value.Duration.String()
}

func (d *lengthOfTime) Set(typed string) error {
	if strings.TrimSpace(typed) == "" {
		d.value = nil
		return nil
	}
	d.value = &metav1.Duration{}
	return (*durationFlag)(&d.value.Duration).Set(typed)
}

// durationFlag is the same for a flag that always has a value.
type durationFlag time.Duration

func durationVar(flags *pflag.FlagSet, into *time.Duration, name string, byDefault time.Duration, usage string) {
	*into = byDefault
	flags.Var((*durationFlag)(into), name, usage)
}

func (d *durationFlag) Type() string { return "duration" }

func (d *durationFlag) String() string { return time.Duration(*d).String() }

func (d *durationFlag) Set(typed string) error {
	// 1M may be meant as a month, so it does not pass for a minute.
	length, err := v1alpha1.ParseDuration(strings.NewReplacer("W", "w", "D", "d", "H", "h", "S", "s").Replace(typed))
	*d = durationFlag(length)
	return err
}

// typedFlags gives those of the flags that were typed, as the words of another command line.
func typedFlags(cmd *cobra.Command, names ...string) (words []string) {
	for _, name := range names {
		switch flag := cmd.Flags().Lookup(name); {
		case flag == nil || !flag.Changed:
		case flag.Value.Type() != "bool":
			words = append(words, "--"+name, flag.Value.String())
		case flag.Value.String() == "true":
			words = append(words, "--"+name)
		}
	}
	return words
}
