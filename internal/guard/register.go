package guard

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
)

// Register lists kept objects by their UIDs, so that one whose mark and tag a replacement has wiped still cannot be deleted.
type Register struct {
	// Apps has, under each app's NAMESPACE/NAME, the entries of its objects with spaces between them.
	Apps map[string]string `json:"apps,omitempty"`
	// Resources are those of all objects that it has ever had, as in "deployments.apps".
	Resources []string `json:"resources,omitempty"`
}

// EntryLength is the length of an entry: the random end of a UID. Of a million other objects, hardly one will share it with any.
const EntryLength = 12

var entryAtEnd = regexp.MustCompile(fmt.Sprintf(`[0-9a-f]{%d}$`, EntryLength))

// Entry is how the register lists a UID. It is empty for one of another form, as an aggregated API may give.
func Entry(uid types.UID) string { return entryAtEnd.FindString(string(uid)) }

// DecodeRegister reads the ContentKey of the admission policy. What is damaged reads as empty, and is then written anew.
func DecodeRegister(content string) (r Register) {
	if json.Unmarshal([]byte(content), &r) != nil {
		return Register{}
	}
	return r
}

// Entries lists those of all apps, in order and each once.
func (r Register) Entries() []string {
	all := strings.Fields(strings.Join(slices.Collect(maps.Values(r.Apps)), " "))
	slices.Sort(all)
	return slices.Compact(all)
}

// Guards reports whether the API server refuses to delete the object for the register's sake. One that has its tag is left to the guard.
func (r Register) Guards(o *object.Object) bool { return guardedBy(r.Entries(), o) }

func guardedBy(entries []string, o *object.Object) bool {
	_, listed := slices.BinarySearch(entries, Entry(o.UID))
	return listed && !o.Tagged() && !o.SaysNo() && !o.Ended().Present && !o.Deleting
}

// ReadRegister returns Guards of the cluster's register. If that cannot be read, unread has a sentence that says so.
func ReadRegister(ctx context.Context, client cluster.Cluster) (guards func(*object.Object) bool, unread []string) {
	var entries []string
	if stored, err := client.Get(ctx, PolicyRef(RegisterName)); err == nil {
		entries = DecodeRegister(stored.Annotations[ContentKey]).Entries()
	} else if !apierrors.IsNotFound(err) {
		unread = []string{fmt.Sprintf("%s: %s", PolicyRef(RegisterName), phrase.Cause(err))}
	}
	return func(o *object.Object) bool { return guardedBy(entries, o) }, unread
}

// Compile says the same in CEL. It returns nil if the register is empty.
func (r Register) Compile(v *object.Vocabulary, revision string) *admissionv1.ValidatingAdmissionPolicy {
	if len(r.Apps) == 0 {
		return nil
	}
	c := compiled{
		name: RegisterName, content: toJSON(r), revision: revision,
		concerns: fmt.Sprintf("oldObject != null && [oldObject.metadata.?uid.orValue('')].exists(uid, size(uid) >= %[1]d &&\n%[2]s.contains(uid.substring(size(uid) - %[1]d)))",
			EntryLength, toJSON(strings.Join(r.Entries(), " "))),
		variables: slices.Concat(objectVariables(v), nameVariables(), []variable{endedVariable}),
		validations: refuseDeletion("!variables.tagged && !variables.saysNo && size(variables.ended) == 0",
			`variables.ref + ' is kept, although a replacement has wiped its mark and the annotations of Keeper, whose controller puts them back; `+refusal+` ' + variables.target +
' (if Keeper is not running' + (variables.container ? ', and all that is in it may be lost' : '') + ': kubectl annotate ' + variables.target + ' ' + variables.endsKeep + ')'`),
	}
	for _, resource := range r.Resources {
		c.rules = append(c.rules, deletionsOf(schema.ParseGroupResource(resource))...)
	}
	return c.policy()
}

// endsKeep is the annotation with which a person frees an object from the register.
var endsKeep = variable{"endsKeep", fmt.Sprintf(`'%s=' + [oldObject.metadata.?uid.orValue('')].map(uid, uid.matches('%s') ? string(uid) : 'UID')[0]`, object.EndedKey, phrase.PlainWord)}
