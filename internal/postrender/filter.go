// Package postrender adds Helm's keep to the objects of a rendered manifest. It needs no cluster.
package postrender

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// Limits beside those of package manifest, which also apply.
const (
	// maxInput is the most bytes in a manifest.
	maxInput = 32 << 20
	// MaxPolicyFile is the most bytes in a file of policies.
	MaxPolicyFile = 1 << 20
	// maxOutput bounds the growth from writing out aliases and indenting deep documents.
	maxOutput = 4 * maxInput
)

const byteOrderMark = "\ufeff"

// Options say what to keep. Markers are always translated, and the zero value does no more.
type Options struct {
	// All keeps every object but Jobs that expire.
	All bool
	// Kinds are names as people type them.
	Kinds    []string
	Policies []Policy
	// Release and Namespace are those of the installation, or empty if unknown.
	Release, Namespace string
}

// Result is a filtered manifest.
type Result struct {
	Manifest string
	// Warnings say where more may be kept than was asked for.
	Warnings []string
}

// Filter reads a manifest and returns it with the keeps that the options ask for.
// Its errors never quote the text, which can hold secrets.
func Filter(vocabulary *object.Vocabulary, r io.Reader, options Options) (Result, error) {
	text, err := readAtMost(r, maxInput)
	if err != nil {
		return Result{}, fmt.Errorf("read the manifest: %w", err)
	}
	var out strings.Builder
	text, marked := strings.CutPrefix(text, byteOrderMark)
	if marked {
		out.WriteString(byteOrderMark)
	}
	documents, err := readDocuments(text)
	if err != nil {
		return Result{}, err
	}
	var objects []*rendered
	for _, d := range documents {
		for _, o := range d.objects {
			o.inHook = d.hook
		}
		objects = append(objects, d.objects...)
	}
	var w warnings
	if err := choose(vocabulary, objects, options, &w); err != nil {
		return Result{}, err
	}
	for _, d := range documents {
		edited, err := d.render(maxOutput - out.Len())
		if err != nil {
			return Result{}, d.fault(1, err)
		}
		out.WriteString(edited)
	}
	return Result{Manifest: out.String(), Warnings: w.list()}, nil
}

func readAtMost(r io.Reader, limit int) (string, error) {
	var text strings.Builder
	if _, err := io.Copy(&text, io.LimitReader(r, int64(limit)+1)); err != nil {
		return "", err
	}
	if text.Len() > limit {
		return "", fmt.Errorf("it is larger than %d MiB", limit>>20)
	}
	return text.String(), nil
}

type warnings []string

func (w *warnings) add(format string, args ...any) { *w = append(*w, fmt.Sprintf(format, args...)) }

func (w *warnings) list() []string { return slices.Compact(slices.Sorted(slices.Values(*w))) }

// describe names an object in a message.
func describe(ref object.Ref) string { return phrase.OneLine(ref.String()) }
