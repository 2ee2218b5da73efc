package object_test

import (
	"slices"
	"strings"
	"testing"

	"keeper.dev/keeper/core/object"
)

func TestWhatATagNames(t *testing.T) {
	for name, c := range map[string]struct {
		tagFor, first, others string
		want                  []string
	}{
		"One":        {"data", "a", "", []string{"a"}},
		"Several":    {"data", "a", "b;;c", []string{"a", "b", "c"}},
		"TooMany":    {"data", "a", strings.Repeat("a;", 10000), slices.Repeat([]string{"a"}, 21)},
		"WithAComma": {"data", "a", "a keep, for now", []string{"a", "a keep, for now"}},
		"OnlyOthers": {"data", "", "b", nil},
		"Copy":       {"another", "a", "b", nil},
	} {
		o := &object.Object{Ref: object.NewRef(object.ClaimKind, "shop", "data"), Annotations: map[string]string{
			object.TagAnnotation: "PersistentVolumeClaim/" + c.tagFor, object.KeptForKey: c.first, object.AlsoKeptForKey: c.others,
		}}
		if got := o.AllKeptFor(); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
