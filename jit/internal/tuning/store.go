package tuning

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/prewgsl/prewgsl/cache"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// Key is everything that can change which candidate wins.
type Key struct {
	// Variant covers the template's text, its macros, and the device's features and limits.
	Variant prewgsl.Key
	// FirstReleaseVariant is the same with FirstReleaseMacros.
	FirstReleaseVariant      prewgsl.Key
	Driver, Adapter, Version string
	Bucket                   string
	// Entry is empty for a shader with one compute entry point.
	Entry     string
	Overrides map[string]float64
}

func (k Key) text(variant prewgsl.Key) string {
	return fmt.Sprintf("tuning %s %s %q %q %q", variant, k.Driver, k.Adapter, k.Version, k.Bucket)
}

func (k Key) String() string {
	return fmt.Sprintf("%s %q %v", k.text(k.Variant), k.Entry, k.Overrides) // fmt sorts a map's keys.
}

// FirstReleaseMacros turns a device's macros into those that the first release gave it, which are
// a part of the keys that it stored.
func FirstReleaseMacros(macros []string, info *driver.Info) []string {
	const packsNearest = "DEVICE_PACKS_NEAREST=1"
	macros = slices.DeleteFunc(slices.Clone(macros), func(macro string) bool { return macro == packsNearest })
	if info.Backend == "vulkan" && strings.HasPrefix(info.Adapter, "NVIDIA") {
		macros = append(macros, packsNearest)
	}
	return macros
}

// stored is the value of an entry on disk.
type stored struct {
	Version int      `json:"version"`
	About   string   `json:"about"`
	Params  []string `json:"params"`
}

const formatVersion = 1

// Store keeps winners on disk, and those of this process in memory too, in case the disk doesn't
// take them. It is safe for concurrent use.
type Store struct {
	Disk cache.Store
	own  sync.Map
}

// Save stores the parameters of a winner. The text about is for the listing of the store.
func (s *Store) Save(key Key, about string, params []string) error {
	s.own.Store(key.String(), slices.Clone(params))
	data, err := json.Marshal(stored{formatVersion, about, params})
	if err != nil {
		return err
	}
	return s.Disk.Put(key.String(), data)
}

// Load returns the parameters of the winner, or nil. The first release stored no options, so its tuning
// could be that of any entry point and any overrides. It counts only if the shader has no choice
// of either, which hasOneKernel tells.
func (s *Store) Load(key Key, hasOneKernel func() bool) []string {
	if params, ok := s.own.Load(key.String()); ok {
		return params.([]string)
	}
	data, ok := s.Disk.Get(key.String())
	if !ok {
		data, ok = s.Disk.Get(key.text(key.FirstReleaseVariant))
		ok = ok && hasOneKernel()
	}
	var value stored
	if !ok || json.Unmarshal(data, &value) != nil || value.Version != formatVersion {
		return nil
	}
	return value.Params
}
