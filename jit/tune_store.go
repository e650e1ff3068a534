package jit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/prewgsl/prewgsl/cache"
	"github.com/prewgsl/prewgsl/jit/internal/probe"
	"github.com/prewgsl/prewgsl/jit/internal/tuning"
	"github.com/prewgsl/prewgsl/prewgsl"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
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
	store  tuning.Store
	recent cache.Memo[tunedKey, prewgsl.Variant]
	// revision counts the calls of Tune, so that a lookup under way can't hide a new winner.
	revision atomic.Uint64
}

type tunedKey struct {
	callKey
	bucket   Bucket
	revision uint64
}

// Tuned returns v with the parameters that [Device.Tune] found best for this bucket, in this
// process or an earlier one, or else v itself. Give it the options that Compile will get, since each
// entry point and each set of overrides has its own winner. A repeated call without options
// allocates nothing.
func (d *Device) Tuned(t *prewgsl.Template, v prewgsl.Variant, bucket Bucket, opts ...Option) prewgsl.Variant {
	if d == nil || t == nil {
		return v
	}
	if v == (prewgsl.Variant{}) {
		var err error
		if v, err = t.Variant(""); err != nil {
			return prewgsl.Variant{} // Compile reports the same error.
		}
	}
	s := gather(opts)
	key := tunedKey{callKey{t, variantKey{v.Key(), s.digest()}}, bucket, d.tunings.revision.Load()}
	if tuned, ok := d.tunings.recent.Get(key); ok {
		return tuned
	}
	return d.loadTuned(key, v, s)
}

// loadTuned applies the stored winner, if it is made of values that the template still lists.
func (d *Device) loadTuned(key tunedKey, v prewgsl.Variant, s settings) prewgsl.Variant {
	ctx, t := context.Background(), key.template
	tuned, _ := d.tunings.recent.Do(ctx, key, func() (prewgsl.Variant, error) {
		candidates := slices.Concat(tuning.Candidates(t, v)...)
		if len(candidates) == 0 {
			return v, nil
		}
		var params []string
		if stored, err := d.tuningKey(ctx, t, v, key.bucket, s); err == nil {
			params = d.tunings.store.Load(stored, func() bool {
				entries, overrides := d.choicesOf(ctx, t, v)
				return len(entries) == 1 && overrides == 0
			})
		}
		if params != nil && !slices.ContainsFunc(params, func(param string) bool { return !slices.Contains(candidates, param) }) {
			if tuned, err := v.With(params...); err == nil {
				return tuned, nil
			}
		}
		return v, nil
	})
	return tuned
}

// choicesOf returns the compute entry points of a variant and its number of overrides. An invalid
// variant has none.
func (d *Device) choicesOf(ctx context.Context, t *prewgsl.Template, v prewgsl.Variant) (entries []string, overrides int) {
	full, err := d.withDeviceMacros(ctx, v)
	if err != nil {
		return nil, 0
	}
	shader, err := t.Reflect(full)
	if err != nil {
		return nil, 0
	}
	for _, entry := range shader.EntryPoints {
		if entry.Stage == reflection.Compute {
			entries = append(entries, entry.Name)
		}
	}
	return entries, len(shader.Overrides)
}

func (d *Device) tuningKey(ctx context.Context, t *prewgsl.Template, v prewgsl.Variant, bucket Bucket, s settings) (tuning.Key, error) {
	macros, err := d.macros(ctx)
	earlier, earlierErr := probe.WithMacros(v, tuning.FirstReleaseMacros(macros, &d.info))
	full, fullErr := probe.WithMacros(v, macros)
	if err := cmp.Or(err, fullErr, earlierErr); err != nil {
		return tuning.Key{}, err
	}
	if s.entry != "" {
		if entries, _ := d.choicesOf(ctx, t, v); slices.Equal(entries, []string{s.entry}) {
			s.entry = "" // Naming the only entry point changes nothing.
		}
	}
	return tuning.Key{
		Variant: full.Key(), FirstReleaseVariant: earlier.Key(),
		Driver: d.info.Driver, Adapter: d.info.Adapter, Version: d.info.Version,
		Bucket: bucket.String(), Entry: s.entry, Overrides: s.overrides,
	}, nil
}

func (d *Device) saveTuning(key tuning.Key, t *prewgsl.Template, result *Tuning) error {
	defer d.tunings.revision.Add(1)
	words := []string{labelOf(t, result.Default.Variant), key.Entry}
	for _, name := range slices.Sorted(maps.Keys(key.Overrides)) {
		words = append(words, fmt.Sprintf("%s=%v", name, key.Overrides[name]))
	}
	label := strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
	about := fmt.Sprintf("%s at %s on %s (%s): %s", label, key.Bucket, key.Adapter, key.Driver, result)
	return d.tunings.store.Save(key, about, result.Best.Params)
}

// openStore returns a store that holds nothing if there is no folder for one.
func openStore(dir string) cache.Store {
	if dir != "" {
		return cache.Store{Dir: dir}
	}
	store, _ := cache.DefaultStore()
	return store
}
