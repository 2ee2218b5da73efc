package manifest

import (
	"fmt"
	"regexp"
	"strings"

	"keeper.dev/keeper/core/object"
)

// A leftover is a Secret that an upgrade has dropped, that Helm passed over because it was kept then, and
// that is free now. A stub for it at the end of the manifest lets Helm 3.19 roll back to a revision that
// has the Secret, and has the next upgrade delete it.
//
// An uninstall passes over the stub in silence, as it does with any resource policy but keep, and
// a hook deletes the Secret instead. So a refusal by the guard cannot leave the release uninstalling.

const (
	stubStart = separator + "\n" + ownComment + "leftover\n"
	// A Secret's type is immutable, so a rollback that applies the stub cannot empty a real Secret.
	stubObject = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: %q\n  namespace: %q\ntype: keeper.dev/leftover\n"
	stubList   = secretStart + "%q\n  namespace: %q\n  annotations:\n    " + object.PolicyKey + ": leftover\n" + itemsLine
)

var stubNames = regexp.MustCompile(regexp.QuoteMeta(stubStart+secretStart) + `"([a-z0-9.-]+)"\n  namespace: "([a-z0-9-]+)"\n`)

// Stub is a Secret of that name with no data.
func Stub(secret object.Ref) string { return fmt.Sprintf(stubObject, secret.Name, secret.Namespace) }

// withStubs ends with a line break only if the text does, so that cutStubs can tell.
func withStubs(text string, leftovers []object.Ref) string {
	var stubs strings.Builder
	for _, secret := range leftovers {
		stubs.WriteString(stubStart + fmt.Sprintf(stubList, secret.Name, secret.Namespace) + asItem(Stub(secret)))
	}
	if len(leftovers) == 0 || text == "" || strings.HasSuffix(text, "\n") {
		return text + stubs.String()
	}
	return text + "\n" + strings.TrimSuffix(stubs.String(), "\n")
}

// cutStubs undoes withStubs. What differs from that in any byte is the chart's own text.
func cutStubs(text string) (rest string, leftovers []object.Ref) {
	start := strings.Index(text, stubStart)
	if start < 0 {
		return text, nil
	}
	for _, names := range stubNames.FindAllStringSubmatch(text[start:], MaxObjects) {
		// The names outlive the text, which must not stay in memory for them: it can hold secrets.
		leftovers = append(leftovers, object.NewRef(object.SecretKind, strings.Clone(names[2]), strings.Clone(names[1])))
	}
	if rest = text[:start]; !strings.HasSuffix(text, "\n") {
		rest = strings.TrimSuffix(rest, "\n")
	}
	if withStubs(rest, leftovers) != text {
		return text, nil
	}
	return rest, leftovers
}

// Leftovers lists the Secrets that the manifest has stubs for. They are not among its entries.
func (m *Manifest) Leftovers() []object.Ref { return m.leftovers }
