package render

import (
	"slices"
	"sync"

	"k8s.io/utils/lru"
)

// maxVersions is how many results one key keeps, so that a branch and the
// pull requests against it do not evict one another.
const maxVersions = 4

// version is a result and the inputs that it follows from.
type version struct {
	inputs []*inputGroup
	value  any
	size   int64
}

// cache keeps results up to a total size, dropping the least recently used keys.
type cache struct {
	mu          sync.Mutex
	keys        *lru.Cache // Of []*version, last used first. A stored slice is never changed.
	size, limit int64
}

func newCache(limit int64) *cache {
	c := &cache{limit: limit}
	c.keys = lru.NewWithEvictionFunc(0, func(_ lru.Key, versions any) { c.size -= totalSize(versions.([]*version)) })
	return c
}

func totalSize(versions []*version) (size int64) {
	for _, v := range versions {
		size += v.size
	}
	return size
}

func (c *cache) versions(key string) []*version {
	value, _ := c.keys.Get(key)
	versions, _ := value.([]*version)
	return versions
}

// get returns the value under key whose inputs hold in t, or nil.
func (c *cache) get(key string, t *tree) any {
	for i, v := range c.versions(key) {
		if t.holds(v.inputs) {
			if i > 0 {
				c.putFirst(key, v)
			}
			return v.value
		}
	}
	return nil
}

func (c *cache) put(key string, from *recorder, value any, size int64) {
	if from.tree.fault() == nil {
		c.putFirst(key, &version{from.groups, value, size + from.size()})
	}
}

func (c *cache) putFirst(key string, first *version) {
	c.mu.Lock()
	defer c.mu.Unlock()
	old := c.versions(key)
	others := slices.DeleteFunc(slices.Clone(old), func(v *version) bool { return v == first })
	versions := append([]*version{first}, others[:min(len(others), maxVersions-1)]...)
	c.keys.Add(key, versions)
	c.size += totalSize(versions) - totalSize(old)
	for c.size > c.limit {
		c.keys.RemoveOldest()
	}
}
