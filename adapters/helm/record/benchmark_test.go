package record_test

import (
	"fmt"
	"strings"
	"testing"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
)

// sizes are those of a usual chart, and of a chart of large CRDs.
var sizes = []struct {
	name             string
	documents, bytes int
}{
	{"Usual", 20, 2_000},
	{"Large", 6, 833_000},
}

func release(documents, bytes int) []byte {
	var text strings.Builder
	for i := range documents {
		fmt.Fprintf(&text, "---\napiVersion: example.com/v1\nkind: Schema\nmetadata:\n  name: s%d\nspec:\n", i)
		for j := 0; text.Len() < (i+1)*bytes; j++ {
			fmt.Fprintf(&text, "  field%d:\n    description: Says how many of them there may be at any one time.\n    type: integer\n", j)
		}
	}
	return pack(fill(shapes["Helm4"].json, text.String(), "pre-delete"))
}

func BenchmarkDecode(b *testing.B) {
	for _, size := range sizes {
		b.Run(size.name, func(b *testing.B) {
			stored := release(size.documents, size.bytes)
			b.ReportAllocs()
			for b.Loop() {
				must(record.Decode(stored))
			}
		})
	}
}

// BenchmarkEncode seals one document.
func BenchmarkEncode(b *testing.B) {
	for _, size := range sizes {
		b.Run(size.name, func(b *testing.B) {
			decoded := must(record.Decode(release(size.documents, size.bytes)))
			edits := make([]manifest.Edit, size.documents)
			copy(edits, sealed)
			b.ReportAllocs()
			for b.Loop() {
				must(decoded.Encode(edits, record.Disarm{}))
			}
		})
	}
}
