// Package groups caches bind groups by what they bind. Nothing in it is safe for concurrent use.
package groups

import (
	"encoding/binary"
	"slices"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/zeebo/xxh3"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// Resource is a buffer, a texture or a sampler, as a cache knows it.
type Resource struct {
	ID   uint64 // An ID is never reused, unlike a handle.
	keys map[key]struct{}
}

// Group describes one bind group of a pipeline, with a resource for each entry.
type Group struct {
	Pipeline   driver.Handle
	PipelineID uint64
	Index      int
	Entries    []driver.Entry
	Resources  []*Resource
}

// Add appends an entry.
func (g *Group) Add(entry driver.Entry, r *Resource) {
	g.Entries, g.Resources = append(g.Entries, entry), append(g.Resources, r)
}

// A Source gives the bind group for a description, which it doesn't keep.
type Source interface {
	Get(*Group) (driver.Handle, error)
}

type key = xxh3.Uint128

func (g *Group) key() key {
	var room [256]byte
	words := binary.LittleEndian.AppendUint64(room[:0], g.PipelineID*driver.MaxGroups+uint64(g.Index))
	for i := range g.Entries {
		// An entry has a range or a view, and the other is zero.
		e, v := &g.Entries[i], &g.Entries[i].View
		words = binary.LittleEndian.AppendUint64(words, g.Resources[i].ID)
		words = binary.LittleEndian.AppendUint64(words, uint64(e.Offset)|uint64(v.FirstLevel)<<32|uint64(v.FirstLayer))
		words = binary.LittleEndian.AppendUint64(words, uint64(e.Size)|uint64(v.Levels)<<32|uint64(v.Layers))
	}
	return xxh3.Hash128(words)
}

// Recent keeps the bind groups used last.
type Recent struct {
	driver driver.Device
	groups *simplelru.LRU[key, cached]
}

type cached struct {
	handle    driver.Handle
	resources []*Resource
}

// NewRecent returns a cache for submits of up to this many launches.
func NewRecent(drv driver.Device, launches int) *Recent {
	// With room for a whole submit, no group is evicted between its lookup and its use.
	size := max(8192, launches*driver.MaxGroups)
	groups, _ := simplelru.NewLRU(size, func(k key, group cached) { // It fails only for a size below 1.
		for _, r := range group.resources {
			delete(r.keys, k)
		}
		drv.Release(group.handle)
	})
	return &Recent{driver: drv, groups: groups}
}

// Get implements [Source].
func (c *Recent) Get(g *Group) (driver.Handle, error) {
	k := g.key()
	if found, ok := c.groups.Get(k); ok {
		return found.handle, nil
	}
	handle, err := c.driver.NewBindGroup(g.Pipeline, g.Index, g.Entries)
	if err != nil {
		return 0, err
	}
	for _, r := range g.Resources {
		if r.keys == nil {
			r.keys = map[key]struct{}{}
		}
		r.keys[k] = struct{}{}
	}
	c.groups.Add(k, cached{handle, slices.Clone(g.Resources)})
	return handle, nil
}

// Forget releases the groups that bind r, since they would keep its memory allocated.
func (c *Recent) Forget(r *Resource) {
	for k := range r.keys {
		c.groups.Remove(k)
	}
}

// Kept holds its bind groups until Release, for a recording that must outlast any eviction.
type Kept struct {
	driver driver.Device
	groups map[key]driver.Handle
}

// NewKept returns an empty set.
func NewKept(drv driver.Device) *Kept { return &Kept{drv, map[key]driver.Handle{}} }

// Get implements [Source].
func (c *Kept) Get(g *Group) (driver.Handle, error) {
	k := g.key()
	if handle, ok := c.groups[k]; ok {
		return handle, nil
	}
	handle, err := c.driver.NewBindGroup(g.Pipeline, g.Index, g.Entries)
	if err == nil {
		c.groups[k] = handle
	}
	return handle, err
}

// Release releases all the groups. It accepts nil.
func (c *Kept) Release() {
	if c == nil {
		return
	}
	for _, handle := range c.groups {
		c.driver.Release(handle)
	}
	clear(c.groups)
}
