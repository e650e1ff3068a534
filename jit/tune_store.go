package jit

import (
	"context"
	"encoding/json"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/prewgsl/prewgsl/cache"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// Bucket is a class of problem sizes that share one tuning. It is comparable.
// The zero Bucket suits a kernel whose best parameters don't depend on size.
type Bucket struct {
	count     uint8
	exponents [7]uint8
}

// BucketOf rounds each size up to a power of two. Sizes past the seventh multiply the seventh.
func BucketOf(sizes ...int) Bucket {
	var b Bucket
	b.count = uint8(min(len(sizes), len(b.exponents)))
	for i, size := range sizes {
		exponent := &b.exponents[min(i, len(b.exponents)-1)]
		*exponent = min(*exponent+uint8(bits.Len(uint(max(size, 1)-1))), 63)
	}
	return b
}

// String returns the largest sizes in the bucket, as in "4096x8".
func (b Bucket) String() string {
	if b.count == 0 {
		return "any size"
	}
	sizes := make([]string, b.count)
	for i := range sizes {
		sizes[i] = fmt.Sprint(uint64(1) << b.exponents[i])
	}
	return strings.Join(sizes, "x")
}

type tunings struct {
	recent   cache.Memo[tunedKey, prewgsl.Variant]
	revision atomic.Uint64 // counts calls of Tune, so that a lookup in flight can't hide a new winner
	own      sync.Map      // this device's winners by stored key, in case the disk didn't take them
}

type tunedKey struct {
	template *prewgsl.Template
	variant  prewgsl.Key
	bucket   Bucket
	revision uint64
}

// storedTuning is the value of a store entry.
type storedTuning struct {
	Version int      `json:"version"`
	About   string   `json:"about"`
	Params  []string `json:"params"`
}

const tuningVersion = 1

// Tuned returns v with the parameters that [Device.Tune] found best for this bucket, in this
// process or an earlier one, or else v itself. A repeated call allocates nothing.
func (d *Device) Tuned(t *prewgsl.Template, v prewgsl.Variant, bucket Bucket) prewgsl.Variant {
	if d == nil || t == nil {
		return v
	}
	if v == (prewgsl.Variant{}) {
		v, _ = t.Variant("") // Compile reports the same error
	}
	key := tunedKey{t, v.Key(), bucket, d.tunings.revision.Load()}
	if tuned, ok := d.tunings.recent.Get(key); ok {
		return tuned
	}
	return d.loadTuned(key, v)
}

func (d *Device) loadTuned(key tunedKey, v prewgsl.Variant) prewgsl.Variant {
	ctx := context.Background()
	tuned, _ := d.tunings.recent.Do(ctx, key, func() (prewgsl.Variant, error) {
		if params := d.storedParams(ctx, key, v); params != nil {
			if tuned, err := v.With(params...); err == nil {
				return tuned, nil
			}
		}
		return v, nil
	})
	return tuned
}

// storedParams returns nil unless there is a winner, made of values that the template still lists.
func (d *Device) storedParams(ctx context.Context, key tunedKey, v prewgsl.Variant) []string {
	if v == (prewgsl.Variant{}) {
		return nil
	}
	candidates := slices.Concat(candidatesOf(key.template, v)...)
	if len(candidates) == 0 {
		return nil
	}
	name, err := d.tuningKey(ctx, v, key.bucket)
	if err != nil {
		return nil
	}
	if params, ok := d.tunings.own.Load(name); ok {
		return params.([]string)
	}
	var stored storedTuning
	data, ok := d.store.Get(name)
	if !ok || json.Unmarshal(data, &stored) != nil || stored.Version != tuningVersion {
		return nil
	}
	if slices.ContainsFunc(stored.Params, func(param string) bool { return !slices.Contains(candidates, param) }) {
		return nil
	}
	return stored.Params
}

// tuningKey covers the template's text, the variant, and the device's features and limits.
func (d *Device) tuningKey(ctx context.Context, v prewgsl.Variant, bucket Bucket) (string, error) {
	full, err := d.withDeviceMacros(ctx, v)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("tuning %s %s %q %q %q", full.Key(), d.info.Driver, d.info.Adapter, d.info.Version, bucket), nil
}

func (d *Device) saveTuning(key string, t *prewgsl.Template, bucket Bucket, result *Tuning) error {
	d.tunings.own.Store(key, slices.Clone(result.Best.Params))
	d.tunings.revision.Add(1)
	about := fmt.Sprintf("%s at %s on %s (%s): %s", labelOf(t, result.Default.Variant), bucket,
		d.info.Adapter, d.info.Driver, result)
	data, err := json.Marshal(storedTuning{tuningVersion, about, result.Best.Params})
	if err != nil {
		return err
	}
	return d.store.Put(key, data)
}

// openStore returns a store that holds nothing if there is no folder for one.
func openStore(dir string) cache.Store {
	if dir != "" {
		return cache.Store{Dir: dir}
	}
	store, _ := cache.DefaultStore()
	return store
}
