package guard

import (
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"keeper.dev/keeper/core/object"
)

// Refused reads the error of a deletion. It reports whether Keeper has refused it because the object is kept, and whether by a locked policy.
func Refused(err error) (kept, locked bool) {
	kept = apierrors.IsForbidden(err) && slices.ContainsFunc(append(KeepingNames(), object.GuardName), func(name string) bool {
		return strings.Contains(err.Error(), "ValidatingAdmissionPolicy '"+name+"'")
	})
	return kept, kept && strings.Contains(err.Error(), lockedAdvice)
}
