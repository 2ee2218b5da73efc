package postrender_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/internal/postrender"
)

// chart draws a manifest, and notes what a filter for Secrets should make of it.
type chart struct {
	*rand.Rand
	objects        int
	kept, comments []string
}

func (c *chart) pick(choices ...string) string { return choices[c.IntN(len(choices))] }

func (c *chart) comment() string {
	c.comments = append(c.comments, fmt.Sprintf("# note %d.", len(c.comments)))
	return c.comments[len(c.comments)-1]
}

// object returns one object in block style, and whether the filter may touch it.
func (c *chart) object(inList bool) (text string, touched bool) {
	c.objects++
	kind, name := c.pick("Secret", "ConfigMap"), fmt.Sprintf("o%d", c.objects)
	mark := c.pick("", "", "x: 'z'", keepLine, "helm.sh/resource-policy: Keep", "kapp.k14s.io/delete-strategy: orphan",
		"keeper.dev/keep: 'false'", "helm.sh/hook: test")
	keeps := strings.Contains(mark, "policy") || strings.Contains(mark, "orphan") || kind == "Secret" && (mark == "" || mark[0] == 'x')
	if keeps {
		c.kept = append(c.kept, kind+"/"+name)
	}
	pad := c.pick(" ", "  ", "    ")
	annotations, alias := c.pick("", pad+"annotations:\n", pad+"annotations: {}\n", pad+"annotations: ~\n"), ""
	if mark != "" {
		anchor := c.pick("", " &"+name)
		annotations = pad + "annotations:" + anchor + c.pick(" {"+mark+"}\n", "\n"+pad+pad+mark+"\n")
		annotations = c.pick(annotations, annotations, pad+"<<:\n"+indent(annotations, pad))
		if anchor != "" {
			alias = "shared: *" + name + "\n"
		}
	}
	nameLine := pad + "name: " + name + " " + c.comment() + "\n"
	value := c.pick("plain", "'no'", "on", "0o17", "1e3", "2001-01-01", "", `"a\tb\u2028"`, "é\n    folded", "{a: , b: [~]}", "!!binary aGk=",
		"|\n    a\n\n    # text", "|+\n    a\n", ">\n    a\n      b\n\n    c", "|2-\n      lead\n    a ", ">-\n\n    a")
	return "apiVersion: v1\n" + c.comment() + "\nkind: " + kind + "\nmetadata:\n" + c.pick(nameLine+annotations, annotations+nameLine) +
		alias + "data:\n  k: " + value + "\n", keeps && (inList || mark != keepLine)
}

func indent(text, pad string) string {
	return pad + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+pad) + "\n"
}

func (c *chart) document() (text string, touched bool) {
	if c.IntN(3) > 0 {
		return c.object(false)
	}
	text = "apiVersion: v1\nkind: List " + c.comment() + "\nitems:\n"
	for range 1 + c.IntN(3) {
		item, changes := c.object(true)
		text, touched = text+"- "+indent(item, "  ")[2:], touched || changes
	}
	return text, touched
}

func TestProperties(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			c := &chart{Rand: rand.New(rand.NewPCG(seed, 0))}
			ending := c.pick("\n", "\n", "\r\n")
			var input, alone string
			for range 1 + c.IntN(4) {
				text, touched := c.document()
				text = strings.ReplaceAll(c.pick("---\n", "---\n# Source: a.yaml\n", "--- # c\n\n", "---\n---\n")+text, "\n", ending)
				filtered := filter(t, text, secrets).Manifest
				if touched == (filtered == text) {
					t.Fatalf("should change: %v\n%s\nbecame\n%s", touched, text, filtered)
				}
				input, alone = input+text, alone+filtered
			}
			result, objects := check(t, input, secrets)
			if result.Manifest != alone {
				t.Fatalf("documents affect each other:\n%s\nwant\n%s", result.Manifest, alone)
			}
			wantKept(t, objects, c.kept)
			for _, comment := range c.comments {
				if strings.Count(result.Manifest, comment) != 1 {
					t.Fatalf("%q is not there once:\n%s\nbecame\n%s", comment, input, result.Manifest)
				}
			}
		})
	}
}

// FuzzFilter holds the filter against Helm, for any input that both accept.
func FuzzFilter(f *testing.F) {
	for _, c := range edits {
		f.Add(c.input)
	}
	options := postrender.Options{All: true}
	f.Fuzz(func(t *testing.T, input string) {
		result, err := postrender.Filter(adapters.All().Vocabulary, strings.NewReader(input), options)
		if err != nil {
			if result.Manifest != "" {
				t.Fatalf("output in spite of %v", err)
			}
			return
		}
		// Helm 4's filename moves on purpose, and has a test of its own.
		if _, err := install(input); err != nil || strings.Contains(input, "postrender-filename") {
			return
		}
		// Kubernetes reads a leading "---#:" as a key. Helm writes its own separators, and so never that.
		if strings.Contains(input, "---#") {
			return
		}
		_, objects := check(t, input, options)
		for _, o := range objects {
			// An empty item of a List builds into an object without a name, which cannot be installed.
			if !o.kept() && o.GetName() != "" && !strings.Contains(input, "helm.sh/hook") && !strings.Contains(input, "keeper.dev/keep") {
				t.Fatalf("%s is not kept in %q", o.id(), result.Manifest)
			}
		}
	})
}
