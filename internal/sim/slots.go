package sim

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// slots is the provisioning limit. Waiting hosts are served in order and woken, so none polls.
type slots struct {
	limit int
	wake  func(types.NamespacedName)

	mu      sync.Mutex
	holds   map[types.NamespacedName]bool // False for a host that waits.
	waiting []types.NamespacedName
}

func newSlots(limit int) *slots {
	return &slots{limit: limit, holds: map[types.NamespacedName]bool{}}
}

// acquire reports whether the host has a slot. If not, it is queued for one.
func (s *slots) acquire(host types.NamespacedName) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	held, known := s.holds[host]
	if known {
		return held
	}
	held = s.limit < 0 || len(s.holds) < s.limit
	s.holds[host] = held
	if !held {
		s.waiting = append(s.waiting, host)
	}
	return held
}

// release gives up the host's slot or its place in the queue.
func (s *slots) release(host types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held, known := s.holds[host]
	delete(s.holds, host)
	switch {
	case held && len(s.waiting) > 0:
		next := s.waiting[0]
		s.waiting = s.waiting[1:]
		s.holds[next] = true
		s.wake(next)
	case known && !held:
		s.waiting = slices.DeleteFunc(s.waiting, func(h types.NamespacedName) bool { return h == host })
	}
}
