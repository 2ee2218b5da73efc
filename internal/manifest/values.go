package manifest

import (
	"encoding/base64"
	"hash/maphash"

	"keeper.dev/keeper/core"
)

// valueSeed differs in each process, so that a hash which gets out cannot be held against guesses.
var valueSeed = maphash.MakeSeed()

// valueHashes hashes what the API server would store under each key of a Secret. It returns nil for other kinds.
func (o object) valueHashes() map[string]uint64 {
	if o.text("apiVersion") != "v1" || o.text("kind") != core.SecretKind.Kind {
		return nil
	}
	hashes := map[string]uint64{}
	for key, text := range o.child("data").texts() {
		value, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			value = []byte(text) // the API server has refused it, so any hash will do
		}
		hashes[key] = maphash.Bytes(valueSeed, value)
	}
	for key, text := range o.child("stringData").texts() {
		hashes[key] = maphash.String(valueSeed, text)
	}
	return hashes
}
