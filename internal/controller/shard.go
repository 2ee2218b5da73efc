package controller

import (
	"fmt"
	"hash/crc32"
	"slices"

	"keeper.dev/keeper/core/object"
)

// Shard is the namespaces whose apps one instance works on. The zero value is all.
// An app belongs to the namespace of its records, wherever its objects are.
type Shard struct{ Only, Except []string }

func (s Shard) has(namespace string) bool {
	return object.Settings{Include: s.Only, Exclude: s.Except}.CoversNamespace(namespace)
}

// lease is the same for the replicas of a shard, and differs from other shards'.
func (s Shard) lease() string {
	if len(s.Only)+len(s.Except) == 0 {
		return identity
	}
	sum := crc32.ChecksumIEEE(fmt.Appendln(nil, slices.Sorted(slices.Values(s.Only)), slices.Sorted(slices.Values(s.Except))))
	return fmt.Sprintf("%s-%08x", identity, sum)
}

// foreign reports whether the object's tag gives it to an app of another shard.
func (s Shard) foreign(o *object.Object) bool {
	key, ok := o.KeptIn()
	return ok && !s.has(key.Namespace)
}
