package cluster

import (
	"hash/maphash"
	"maps"
	"sync"
)

// sharer lets cached objects share their labels and annotations, which are mostly the
// same across a release. It is a table of fixed size, so it never needs cleaning.
type sharer struct {
	mu    sync.Mutex
	slots [1 << 15]map[string]string
}

var shareSeed = maphash.MakeSeed()

func (s *sharer) share(m map[string]string) map[string]string {
	if len(m) == 0 {
		return nil
	}
	var sum uint64
	for key, value := range m {
		sum += maphash.Comparable(shareSeed, [2]string{key, value})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	slot := &s.slots[sum%uint64(len(s.slots))]
	if !maps.Equal(*slot, m) {
		*slot = m
	}
	return *slot
}
