// Package charts lends the chart's CRDs to `keeper install`, so that they need no second copy.
package charts

import "embed"

// CRDs has the files that controller-gen writes, under keeper/generated/crds.
//
//go:embed keeper/generated/crds/*.yaml
var CRDs embed.FS
