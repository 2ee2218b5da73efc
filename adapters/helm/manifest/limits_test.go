package manifest_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"keeper.dev/keeper/adapters/helm/manifest"
)

// aliases is a document that repeats a value n times.
func aliases(value string, n int) string {
	return configMap("a") + "value: &v " + value + "\ncopies: [" + strings.Repeat("*v,", n) + "]\n"
}

func nested(depth int) string {
	return configMap("a") + "spec: " + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "\n"
}

func TestLimits(t *testing.T) {
	var laughs strings.Builder
	laughs.WriteString("l0: &l0 x\n")
	for i := range 30 {
		fmt.Fprintf(&laughs, "l%d: &l%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*l%d,", i), 9))
	}
	long := strings.Repeat("AAAA", 25_000)
	for name, tc := range map[string]struct {
		reason, text string
		want         error
	}{
		"FlowDepth":   {"The parser stops at its limit.", nested(100 * manifest.MaxDepth / 2), manifest.ErrTooDeep},
		"BlockDepth":  {"Block style has the same limit.", strings.Repeat("- ", 50*manifest.MaxDepth), manifest.ErrTooDeep},
		"JustTooDeep": {"The document's own mapping is a level.", nested(manifest.MaxDepth), manifest.ErrTooDeep},
		"Laughs":      {"Aliases of aliases grow exponentially.", laughs.String(), manifest.ErrTooManyAliases},
		"Circle":      {"An anchor that holds itself never ends.", "k: &a [*a]\n", manifest.ErrTooManyAliases},
		"LongString":  {"Few values can make a gigabyte.", aliases(long, 10_000), manifest.ErrTooManyAliases},
		"LongBinary":  {"The parser decodes binary anew for each alias.", aliases("!!binary "+long, 10_000), manifest.ErrTooManyAliases},
		"ManyDocuments": {"The budget is for the whole manifest.",
			strings.Repeat(source+aliases(long[:1000], 1000), 1000), manifest.ErrTooManyAliases},
		"Tokens":    {"Each value takes far more memory than text.", "[" + strings.Repeat("a,", 10*manifest.MaxTokens), manifest.ErrTooManyTokens},
		"Documents": {"Empty documents take memory too.", strings.Repeat("---\n", 50*manifest.MaxDocuments), manifest.ErrTooManyDocuments},
		"Objects": {"Items count as objects.",
			list + "items:\n" + strings.Repeat("- kind: A\n", manifest.MaxObjects+1), manifest.ErrTooManyObjects},
	} {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := manifest.Parse(tc.text)
			runtime.ReadMemStats(&after)
			if !errors.Is(err, tc.want) {
				t.Errorf("%s Got %v, want %v", tc.reason, err, tc.want)
			}
			// All that was ever allocated stands in for both time and peak memory.
			if mib := (after.TotalAlloc - before.TotalAlloc) >> 20; mib > 256 {
				t.Errorf("%s The refusal allocated %d MiB", tc.reason, mib)
			}
		})
	}
}

// definition is a document of about the given size that is as dense as a real CRD.
func definition(name string, size int) string {
	var out strings.Builder
	out.WriteString(source + configMap(name) + "spec:\n  properties:\n")
	for i := 0; out.Len() < size; i++ {
		fmt.Fprintf(&out, "    field%d:\n      description: Matches *.example.com, if ready && set, and nothing else.\n      type: string\n", i)
	}
	return out.String()
}

func TestWithinLimits(t *testing.T) {
	large := definition("large", 833_000)
	for i := 0; len(large) < 4_500_000; i++ {
		large += definition(fmt.Sprint("d", i), 400_000)
	}
	for name, tc := range map[string]struct{ reason, text string }{
		"Large":   {"The largest public charts are of this size.", large},
		"Deep":    {"A seal adds two levels.", nested(manifest.MaxDepth - 3)},
		"Aliases": {"A seal does not spend the budget twice.", aliases(strings.Repeat("x", manifest.MaxAliased/100), 55)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Log(tc.reason)
			parsed := must(manifest.Parse(tc.text))
			edits := make([]manifest.Edit, len(parsed.Entries()))
			edits[0] = seal
			sealed := must(manifest.Parse(must(parsed.Render(edits))))
			if got := sealed.Entries()[0].Edit; got != seal {
				t.Errorf("edit = %v, want %v", got, seal)
			}
			if must(sealed.Render(nil)) != tc.text {
				t.Error("unsealing gave another text")
			}
		})
	}
}
