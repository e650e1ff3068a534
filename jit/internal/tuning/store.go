package tuning

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/prewgsl/prewgsl/cache"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// Key is everything that can change which candidate wins.
type Key struct {
	// Variant covers the template's text, its macros, and the device's features and limits.
	Variant                  prewgsl.Key
	Driver, Adapter, Version string
	Bucket                   string
	// Entry is empty for a shader with one compute entry point.
	Entry     string
	Overrides map[string]float64
}

// withoutOptions is the whole key of a tuning that was stored without its entry point and overrides.
func (k Key) withoutOptions() string {
	return fmt.Sprintf("tuning %s %s %q %q %q", k.Variant, k.Driver, k.Adapter, k.Version, k.Bucket)
}

func (k Key) String() string {
	return fmt.Sprintf("%s %q %v", k.withoutOptions(), k.Entry, k.Overrides) // fmt sorts a map's keys.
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

// Load returns the parameters of the winner, or nil. A tuning that was stored without its options
// could be that of any entry point and any overrides, so it counts only if the shader has no choice
// of either, which hasOneKernel tells.
func (s *Store) Load(key Key, hasOneKernel func() bool) []string {
	if params, ok := s.own.Load(key.String()); ok {
		return params.([]string)
	}
	data, ok := s.Disk.Get(key.String())
	if !ok {
		data, ok = s.Disk.Get(key.withoutOptions())
		ok = ok && hasOneKernel()
	}
	var value stored
	if !ok || json.Unmarshal(data, &value) != nil || value.Version != formatVersion {
		return nil
	}
	return value.Params
}
