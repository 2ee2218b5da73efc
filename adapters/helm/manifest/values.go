package manifest

import (
	"hash/maphash"
	"maps"
	"slices"

	"keeper.dev/keeper/core/object"
)

// valueSeed differs in each process, so that a hash which gets out cannot be held against guesses.
var valueSeed = maphash.MakeSeed()

// secretData gives what the API server would store under each key of a Secret. It returns nil for other kinds.
func secretData(o object.Mapping) map[string][]byte {
	if o.Text("apiVersion") != "v1" || o.Text("kind") != object.SecretKind.Kind {
		return nil
	}
	data := map[string][]byte{}
	for key, text := range object.DataOf(o) {
		data[key] = []byte(text)
	}
	return data
}

// valueHashes hashes each value of a Secret. It returns nil for other kinds.
func valueHashes(o object.Mapping) map[string]uint64 {
	data := secretData(o)
	if data == nil {
		return nil
	}
	hashes := make(map[string]uint64, len(data))
	for key, value := range data {
		hashes[key] = maphash.Bytes(valueSeed, value)
	}
	return hashes
}

// SecretValues reads the values of Entries()[i] from the text, since no entry holds them. Only a Secret has any.
func (m *Manifest) SecretValues(i int) ([][]byte, error) {
	for _, doc := range m.documents {
		if i >= len(doc.entries) {
			i -= len(doc.entries)
			continue
		}
		chart, err := decode(chunk{lead: doc.lead, text: doc.body}, new(budget))
		if err != nil {
			return nil, err
		}
		return slices.Collect(maps.Values(secretData(chart.objects[i]))), nil
	}
	return nil, nil
}
