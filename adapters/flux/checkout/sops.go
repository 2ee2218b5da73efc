package checkout

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// Keeper has no keys. It takes each value that SOPS has encrypted to be what the cluster holds in its place,
// unless the file was edited after the cluster got its present commit.

// whichIsEncrypted ends a clause about such a value that the cluster lacks.
const whichIsEncrypted = "which is encrypted, and is new, changed or cannot be read from the cluster"

// lastModified matches the time that SOPS puts into a file of YAML, JSON or variables.
var lastModified = regexp.MustCompile(`lastmodified"?\s*[:=]\s*["']?([0-9T:Z+-]+)`)

// isNewlyEncrypted reports whether SOPS has written a manifest, or a file that it is generated from, since the cluster got its commit.
func (c *cluster) isNewlyEncrypted(u *unstructured.Unstructured) bool {
	if u == nil || c.fetched.IsZero() {
		return false
	}
	data := dataOf(u)
	times := []string{object.Mapping(u.Object).Child("sops").Text("lastmodified"), data["sops_lastmodified"]}
	for _, value := range data {
		if match := lastModified.FindStringSubmatch(value); match != nil {
			times = append(times, match[1])
		}
	}
	return slices.ContainsFunc(times, func(text string) bool {
		written, err := time.Parse(time.RFC3339, text)
		return err == nil && written.After(c.fetched)
	})
}

// assumption names the encrypted objects that parents read, and that were taken to be as they are. It is empty if there is none.
func (c *cluster) assumption() string {
	var refs []object.Ref
	for ref := range c.assumed.Range {
		refs = append(refs, ref.(object.Ref))
	}
	if slices.SortFunc(refs, object.CompareRefs); len(refs) == 0 {
		return ""
	}
	const mostNamed = 3
	return "Keeper has no SOPS keys, so the encrypted values of " + phrase.Some(refs, mostNamed) + " are taken to stay as they are."
}

// isEncrypted is true for a manifest that SOPS has encrypted.
func isEncrypted(u *unstructured.Unstructured) bool {
	return object.Mapping(u.Object).Child("sops").Text("mac") != ""
}

// hasEncryptedData is true for a Secret or ConfigMap that has an encrypted value, or was generated from an encrypted file.
func hasEncryptedData(u *unstructured.Unstructured) bool {
	return u.GetAPIVersion() == "v1" && slices.ContainsFunc(slices.Collect(maps.Values(dataOf(u))), func(value string) bool { return strings.Contains(value, manifest.SOPSPrefix) })
}

// decrypted returns a copy with the values of the live object, which may be nil. A value stays encrypted if that lacks it.
func decrypted(next, live *unstructured.Unstructured) *unstructured.Unstructured {
	if !hasEncryptedData(next) {
		if live == nil {
			return next
		}
		return &unstructured.Unstructured{Object: withLiveValues(next.Object, live.Object).(map[string]any)}
	}
	data, liveData := map[string]any{}, dataOf(live)
	// In an encrypted file of variables, SOPS keeps its own data as further variables.
	_, fromVariables := dataOf(next)["sops_mac"]
	for key, value := range dataOf(next) {
		if plain, ok := liveData[key]; ok && strings.Contains(value, manifest.SOPSPrefix) {
			value = plain
		}
		if !fromVariables || !strings.HasPrefix(key, "sops_") {
			data[key] = value
		}
	}
	plain := &unstructured.Unstructured{Object: maps.Clone(next.Object)}
	plain.Object["stringData"] = data
	delete(plain.Object, "data")
	return plain
}

func withLiveValues(next, live any) any {
	switch next := next.(type) {
	case string:
		if strings.HasPrefix(next, manifest.SOPSPrefix) && live != nil {
			return live
		}
	case map[string]any:
		liveFields, _ := live.(map[string]any)
		fields := map[string]any{}
		for key, value := range next {
			fields[key] = withLiveValues(value, liveFields[key])
		}
		return fields
	case []any:
		liveItems, _ := live.([]any)
		items := slices.Clone(next)
		for i := range min(len(items), len(liveItems)) {
			items[i] = withLiveValues(items[i], liveItems[i])
		}
		return items
	}
	return next
}

// keepGeneratedNames gives each object that is generated from an encrypted file the name that it has now, wherever that is used.
// The name ends in a hash of the content, which Flux decrypts first.
func keepGeneratedNames(objects []*unstructured.Unstructured, inventory []object.Ref) {
	const hashLength = 10
	stem := func(ref object.Ref) (object.Ref, bool) {
		cut := len(ref.Name) - hashLength
		if cut < 2 || ref.Name[cut-1] != '-' {
			return ref, false
		}
		ref.Name = ref.Name[:cut]
		return ref, true
	}
	present := map[object.Ref]string{}
	for _, ref := range inventory {
		if stem, ok := stem(ref); ok {
			present[stem] = ref.Name
		}
	}
	names := map[string]string{}
	for _, u := range objects {
		if stem, ok := stem(refOf(u)); ok && present[stem] != "" && !isEncrypted(u) && hasEncryptedData(u) && !slices.Contains(inventory, refOf(u)) {
			names[u.GetName()] = present[stem]
		}
	}
	if len(names) > 0 {
		for _, u := range objects {
			rename(u.Object, names)
		}
	}
}

func rename(value any, names map[string]string) any {
	switch value := value.(type) {
	case string:
		if name, ok := names[value]; ok {
			return name
		}
	case map[string]any:
		for key, item := range value {
			value[key] = rename(item, names)
		}
	case []any:
		for i, item := range value {
			value[i] = rename(item, names)
		}
	}
	return value
}
