package checkout

import (
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"keeper.dev/keeper/adapters/helm/manifest"
)

// These come on top of the limits of a manifest, which hold for each file that is read and for each parent's objects.
const (
	// maxFiles is for the whole directory, and counts folders too.
	maxFiles = 500_000
	// maxFileBytes is for a file that a build reads, and maxBuildBytes for all that one parent is made from, or yields.
	maxFileBytes, maxBuildBytes = 32 << 20, 128 << 20
	// maxParents is the most Kustomizations and HelmReleases that a checkout may apply, and maxObjects the most objects.
	maxParents, maxObjects = 5_000, 10 * manifest.MaxObjects
	// maxRounds is how deep Kustomizations may nest, and maxNesting how deep charts may.
	maxRounds, maxNesting = 32, 8
	// maxIgnoreRules and maxIncludes are for one source, and maxChartFiles for one chart with its dependencies.
	maxIgnoreRules, maxIncludes, maxChartFiles = 10_000, 100, 20_000
	// maxVariableUses is for one object.
	maxVariableUses = 100_000
	// maxTime is for one run of kustomize or helm.
	maxTime = 2 * time.Minute
)

var (
	errTooLarge         = fmt.Errorf("it is made from more than %d MiB", maxBuildBytes>>20)
	errTooManyVariables = fmt.Errorf("its variables add more than %d MiB, or one object uses them more than %d times", manifest.MaxAliased>>20, maxVariableUses)
)

// admit refuses text that would cost too much to parse.
func admit(data []byte) error {
	// YAML parsers read UTF-16 after its byte order mark.
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return err
	}
	return manifest.Admit(string(text))
}

func (s *state) checkSize() error {
	if len(s.next) > maxObjects {
		return fmt.Errorf("the checkout applies more than %d objects", maxObjects)
	}
	parents := 0
	for ref := range s.next {
		if isParent(ref, kustomizev1.KustomizationKind) || isParent(ref, helmv2.HelmReleaseKind) {
			parents++
		}
	}
	if parents > maxParents {
		return fmt.Errorf("the checkout applies more than %d Kustomizations and HelmReleases", maxParents)
	}
	return nil
}
