package record

import (
	"encoding/json"

	"keeper.dev/keeper/adapters/helm/manifest"
)

// Without returns the value to store for the same revision, less some objects of its manifest.
func (r *Release) Without(goes func(manifest.Entry) bool) ([]byte, error) {
	text, err := r.Manifest.Without(goes)
	if err != nil {
		return nil, err
	}
	data, err := spliceMember(r.data, "manifest", func([]byte) ([]byte, error) { return json.Marshal(text) })
	if err != nil {
		return nil, err
	}
	return deflate(data)
}
