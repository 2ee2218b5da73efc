package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/object"
)

// Each leftover has a stub in the manifest, and a hook that deletes the Secret: Helm deletes
// whatever has a hook's name before it creates the hook, and deletes the hook when it has succeeded.
//
// The hook runs after an uninstall. It also runs around a rollback to the revision with the stub, as
// follows a failed upgrade with --atomic. Helm 3.19 would refuse that rollback while the Secret is there,
// and every Helm would leave an empty Secret behind.

// leftoverPath, with the Secret's namespace after it, stands where a chart's hook has the path of its template.
const leftoverPath = "keeper.dev/leftover/"

var errOddHooks = errors.New("its hooks are not stored as Helm stores them")

func leftoverHook(secret object.Ref) ([]byte, error) {
	return json.Marshal(map[string]any{
		"name": secret.Name, "kind": secret.Kind, "path": leftoverPath + secret.Namespace, "manifest": manifest.Stub(secret),
		"events":          []string{"pre-rollback", "post-rollback", postDelete},
		"delete_policies": []string{"before-hook-creation", "hook-succeeded"},
	})
}

// leftoverOf names the Secret that a hook of Keeper's deletes; false for a hook of the chart.
func leftoverOf(path, name string) (object.Ref, bool) {
	namespace, ok := strings.CutPrefix(path, leftoverPath)
	return object.NewRef(object.SecretKind, namespace, name), ok
}

// Leftovers lists, in order, the Secrets for which the record has a stub or a hook.
func (r *Release) Leftovers() []object.Ref {
	all := slices.Concat(r.Manifest.Leftovers(), r.hookedLeftovers)
	slices.SortFunc(all, object.CompareRefs)
	return slices.Compact(all)
}

// addLeftoverHooks puts the hooks after the chart's. Helm writes no list for a chart that has none.
func addLeftoverHooks(release []byte, chartHooks int, leftovers []object.Ref) ([]byte, error) {
	if len(leftovers) == 0 {
		return release, nil
	}
	if chartHooks+len(leftovers) > MaxHooks {
		return nil, ErrTooManyHooks
	}
	var added []byte
	for _, secret := range leftovers {
		hook, err := leftoverHook(secret)
		if err != nil {
			return nil, err
		}
		added = slices.Concat(added, []byte(","), hook)
	}
	if chartHooks > 0 {
		return spliceMember(release, "hooks", func(list []byte) ([]byte, error) {
			return slices.Concat(list[:len(list)-1], added, []byte("]")), nil
		})
	}
	release, err := spliceMember(release, "manifest", func(text []byte) ([]byte, error) {
		return slices.Concat(text, []byte(`,"hooks":[`), added[1:], []byte("]")), nil
	})
	if err != nil {
		return nil, err
	}
	_, err = findMember(release, "hooks") // there must not have been an empty one
	return release, err
}

// cutLeftoverHooks undoes addLeftoverHooks, also after Helm has run the hooks and stored them anew.
func cutLeftoverHooks(release []byte, chartHooks int) ([]byte, error) {
	at, err := findMember(release, "hooks")
	if err != nil {
		return nil, err
	}
	if chartHooks == 0 && at.previousEnd > 0 {
		return slices.Concat(release[:at.previousEnd], release[at.end:]), nil
	}
	list, seen, cut := release[at.start:at.end], 0, -1
	err = eachElement(list, func(_ []byte, start int) error {
		if seen++; seen == chartHooks+1 {
			cut = bytes.LastIndexByte(list[:start], ',')
		}
		return nil
	})
	if err != nil || cut < 0 {
		return nil, errOddHooks
	}
	return slices.Concat(release[:at.start+cut], release[at.end-1:]), nil
}
