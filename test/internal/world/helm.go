package world

import (
	"fmt"
	"hash/crc32"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/internal/testenv/toolbox"
)

// Values are those of the chart under test/charts/app.
type Values struct {
	Fullname string      `json:"fullname,omitempty"`
	Message  string      `json:"message,omitempty"`
	Claim    ClaimValues `json:"claim"`
	Broken   bool        `json:"broken,omitempty"`
	Extra    []string    `json:"extra,omitempty"`
}

// ClaimValues shape the chart's claim.
type ClaimValues struct {
	Enabled     *bool             `json:"enabled,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Volume      string            `json:"volume,omitempty"`
}

// Annotated returns values with which the chart renders an annotation on its claim.
func Annotated(key, value string) Values {
	return Values{Claim: ClaimValues{Annotations: map[string]string{key: value}}}
}

// NoClaim returns values with which the chart renders no claim.
func NoClaim() Values { return Values{Claim: ClaimValues{Enabled: new(false)}} }

// Chart returns the folder of a chart under test/charts.
func Chart(name string) string { return filepath.Join(testenv.RepoRoot(), "test", "charts", name) }

// Helm is one major version of the real Helm.
type Helm struct {
	*Story
	Major int
	// Driver is HELM_DRIVER; empty for the default.
	Driver string
	// Env has more environment variables.
	Env []string
}

// EachHelm runs a subtest for Helm 3 and for Helm 4. The test's name picks
// one of them, and the other is a repeat, so `make test` gives each half the stories.
func EachHelm(t *testing.T, test func(t *testing.T, major int)) {
	t.Helper()
	picked := 3 + int(crc32.ChecksumIEEE([]byte(t.Name()))%2)
	for _, major := range []int{3, 4} {
		t.Run(fmt.Sprintf("helm%d", major), func(t *testing.T) {
			if major != picked {
				SkipRepeat(t)
			}
			test(t, major)
		})
	}
}

// Helm returns Helm 3 or 4 for the story.
func (s *Story) Helm(major int) Helm { return Helm{Story: s, Major: major} }

// Do runs Helm in the story's namespace.
func (h Helm) Do(args ...string) Ran {
	h.Helper()
	// Helm parses the cluster's OpenAPI document anew for each object, which takes longer than all the rest.
	if args[0] == "install" || args[0] == "upgrade" {
		args = append(slices.Clip(args), "--disable-openapi-validation")
	}
	return h.Exec(append([]string{"HELM_DRIVER=" + h.Driver}, h.Env...), h.program(), append(args, "-n", h.NS)...)
}

func (h Helm) program() string {
	h.Helper()
	return h.Tool(map[int]toolbox.Tool{3: toolbox.Helm3, 4: toolbox.Helm4}[h.Major])
}

// Deploy installs or upgrades a release of the app chart.
func (h Helm) Deploy(release string, values Values, flags ...string) Ran {
	h.Helper()
	text, err := yaml.Marshal(values)
	h.Check(err)
	return h.Do(append([]string{"upgrade", "--install", release, Chart("app"), "-f", h.File(string(text))}, flags...)...)
}

// Pick returns the flags that this version of Helm has for one thing.
func (h Helm) Pick(three, four []string) []string {
	if h.Major == 3 {
		return three
	}
	return four
}

// Records lists the release's records in the story's namespace, of both drivers.
func (s *Story) Records(release string) []metav1.PartialObjectMetadata {
	s.Helper()
	var records []metav1.PartialObjectMetadata
	for _, kind := range []string{"SecretList", "ConfigMapList"} {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind))
		s.Check(s.Client.List(s.Context(), &list, client.InNamespace(s.NS), client.MatchingLabels{"owner": "helm", "name": release}))
		records = append(records, list.Items...)
	}
	return records
}

// Revision returns the release's newest revision, or 0 if it has no record.
func (s *Story) Revision(release string) (newest int) {
	s.Helper()
	for _, record := range s.Records(release) {
		revision, err := strconv.Atoi(record.Labels["version"])
		s.Check(err)
		newest = max(newest, revision)
	}
	return newest
}

// NoRecords waits until the release has no record.
func (s *Story) NoRecords(release string) {
	s.Helper()
	s.Eventually(func() error {
		if records := s.Records(release); len(records) > 0 {
			return fmt.Errorf("release %s still has %d records; one is %s", release, len(records), records[0].Labels["status"])
		}
		return nil
	})
}
