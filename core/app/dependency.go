package app

import (
	"strings"

	"keeper.dev/keeper/core/object"
)

// dependencyPrefix begins the source of a dependency's keep. Retentions store it and scripts read it, so it cannot change.
// It reads backwards for a Secret and its claim, so messages use NeededBy.
const dependencyPrefix = "holds "

// DependencySource is the source that a Retention gives for an object which the dependent needs.
func DependencySource(dependent object.Ref) string { return dependencyPrefix + dependent.String() }

// DependentIn returns the dependent that a DependencySource names, as in "PersistentVolumeClaim shop/data".
func DependentIn(source string) string { return strings.TrimPrefix(source, dependencyPrefix) }

// NeededBy words a dependency for people, as in "needed by PersistentVolumeClaim shop/data".
func NeededBy(dependent object.Ref) string { return DescribeSource(DependencySource(dependent)) }

// DescribeSource words the source of any keep for people. Only that of a dependency differs from what is stored.
func DescribeSource(source string) string {
	if dependent, ok := strings.CutPrefix(source, dependencyPrefix); ok {
		return "needed by " + dependent
	}
	return source
}
