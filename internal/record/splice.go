package record

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
)

// splice replaces the value of one member of a JSON object and leaves every
// other byte alone, so that fields of any Helm version survive an edit.
func splice(object []byte, key string, change func(old json.RawMessage) (any, error)) ([]byte, error) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if _, err := decoder.Token(); err != nil {
		return nil, errNotJSON
	}
	for decoder.More() {
		name, err := decoder.Token()
		if err != nil {
			return nil, errNotJSON
		}
		var old json.RawMessage
		if err := decoder.Decode(&old); err != nil {
			return nil, errNotJSON
		}
		if name != key {
			continue
		}
		value, err := change(old)
		if err != nil {
			return nil, err
		}
		encoded, err := json.Marshal(value)
		if err != nil {
			return nil, errNotJSON
		}
		end := int(decoder.InputOffset())
		return slices.Concat(object[:end-len(old)], encoded, object[end:]), nil
	}
	return nil, fmt.Errorf("it has no %q field", key)
}
