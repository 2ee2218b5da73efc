package preview

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"keeper.dev/keeper/internal/testenv/toolbox"
)

// BenchmarkLargeRelease reports the time of a preview as a share of that of
// `helm get manifest | kubectl get -f -`, for a release of 500 objects.
func BenchmarkLargeRelease(b *testing.B) {
	const objects = 500
	namespace := fmt.Sprintf("large-%d", time.Now().UnixNano())
	run := func(input, binary string, args ...string) string {
		cmd := worlds.Bare.Command(b.Context(), binary, append(args, "-n", namespace)...)
		cmd.Stdin, cmd.Stderr = strings.NewReader(input), os.Stderr
		out, err := cmd.Output()
		if err != nil {
			b.Fatal(err)
		}
		return string(out)
	}
	tool := func(tool toolbox.Tool) string {
		path, err := toolbox.Path(b.Context(), tool)
		if err != nil {
			b.Fatal(err)
		}
		return path
	}
	helm, kubectl := tool(toolbox.Helm4), tool(toolbox.Kubectl)
	var documents []string
	for i := range objects {
		documents = append(documents, plain([]string{"ConfigMap", "Secret", "ServiceAccount"}[i%3], fmt.Sprint("object-", i)))
	}
	chart := b.TempDir()
	if err := writeChart(chart, join(documents...)); err != nil {
		b.Fatal(err)
	}
	run("", helm, "install", "large", chart, "--create-namespace")

	var ours, theirs time.Duration
	for b.Loop() {
		start := time.Now()
		if out := run("", worlds.Bare.Binary(), "preview", "release/large"); !strings.Contains(out, fmt.Sprint(objects, " objects would be deleted")) {
			b.Fatal(out)
		}
		middle := time.Now()
		run(run("", helm, "get", "manifest", "large"), kubectl, "get", "-f", "-")
		ours, theirs = ours+middle.Sub(start), theirs+time.Since(middle)
	}
	b.ReportMetric(ours.Seconds()/float64(b.N), "preview-s")
	b.ReportMetric(ours.Seconds()/theirs.Seconds(), "of-kubectl")
}
