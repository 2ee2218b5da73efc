package checkout

import (
	"crypto/sha256"
	"encoding/json"
	"sync"
)

// memo computes the value of each key once, however many goroutines ask.
type memo[K comparable, V any] struct{ values sync.Map }

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	once, _ := m.values.LoadOrStore(key, sync.OnceValues(compute))
	return once.(func() (V, error))()
}

// fingerprint is equal for values that are equal as JSON.
func fingerprint(values ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(values) // they all come from JSON
	return string(hash.Sum(nil))
}
