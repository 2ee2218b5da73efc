package object

import "testing"

func TestWhichTagsNeedFreshReads(t *testing.T) {
	ref := NewRef(SecretKind, "shop", "auth")
	untagged, tagged := &Object{Ref: ref}, &Object{Ref: ref, Annotations: map[string]string{TagAnnotation: TagValue(ref)}}
	for why, tc := range map[string]struct {
		object  *Object
		keptFor string
		risky   bool
	}{
		"A first tag only protects.":        {untagged, KeptForDependents, false},
		"So does the name of a new policy.": {tagged, "KeepPolicy shop/all", false},
		"The cache may not show yet that the Retention remembers a mark, which would then look wiped.": {tagged, KeptForDependents, true},
	} {
		patch := Patch{Object: tc.object, Purpose: PurposeTag}
		if patch.Set(KeptForField, tc.keptFor); patch.Risky() != tc.risky {
			t.Errorf("%s Risky is %t", why, patch.Risky())
		}
	}
}
