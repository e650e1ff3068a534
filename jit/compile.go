package jit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/prewgsl/prewgsl/cache"
	"github.com/prewgsl/prewgsl/jit/internal/probe"
	"github.com/prewgsl/prewgsl/prewgsl"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

// Kernel is a compiled variant. It is safe for concurrent use, and needs no release.
type Kernel struct {
	device   *Device
	pipeline *pipeline
	label    string
	source   *prewgsl.Source // kept only if the pipeline can report an error at a line
}

// String returns the names of the template and the variant.
func (k *Kernel) String() string { return k.label }

// WorkgroupSize returns the kernel's @workgroup_size.
func (k *Kernel) WorkgroupSize() [3]int { return k.pipeline.entry.WorkgroupSize }

// Bindings describes what a launch must bind: the resources that the entry point uses, by group and
// binding. The caller must not change the result.
func (k *Kernel) Bindings() []*reflection.Binding { return k.pipeline.used }

// Declares reports whether the shader has a binding of this name, even if the entry point doesn't use it.
func (k *Kernel) Declares(name string) bool {
	return slices.ContainsFunc(k.pipeline.declared, func(b *reflection.Binding) bool { return b.Name == name })
}

// Code returns the WGSL that runs, exactly as the driver got it: expanded with the device's macros,
// with the overrides set, and lowered for the device.
func (k *Kernel) Code() string { return k.pipeline.desc.Source }

// Option changes what Compile builds.
type Option struct {
	entry     string
	override  string
	value     float64
	evictable bool
	async     bool
}

// Entry chooses among several compute entry points.
func Entry(name string) Option { return Option{entry: name} }

// Override sets an override declaration, by its name or its decimal @id.
func Override(name string, value float64) Option { return Option{override: name, value: value} }

// Evictable is for generated kernels, of which there may be no end. The device keeps only the
// 512 in most recent use, and frees the pipeline of any other as soon as no Program holds it.
// Its Kernel still works, and builds the pipeline again when it is launched. Other kernels live until Close.
func Evictable() Option { return Option{evictable: true} }

const (
	maxEvictable = 512
	maxRecent    = 8192
)

// settings are the options of one compile.
type settings struct {
	entry     string
	overrides map[string]float64
	evictable bool
	async     bool
}

func gather(opts []Option) settings {
	var s settings
	for _, opt := range opts {
		s.entry = cmp.Or(opt.entry, s.entry)
		s.evictable, s.async = s.evictable || opt.evictable, s.async || opt.async
		if opt.override != "" {
			if s.overrides == nil {
				s.overrides = map[string]float64{}
			}
			s.overrides[opt.override] = opt.value
		}
	}
	return s
}

// digest is zero unless the settings can change the code.
func (s settings) digest() uint64 {
	if s.entry == "" && s.overrides == nil {
		return 0
	}
	return xxh3.HashString(fmt.Sprint(s.entry, s.overrides)) // fmt sorts a map's keys
}

// compiler has two levels of cache. kernels is keyed by the template's content and the variant's
// macros, and pipelines by code, so that variants that expand alike share one.
//
// A variant's full key needs the device's macros, which may bring in other includes. So recent
// stands in front, keyed by what a caller already holds, and a hit there hashes no source.
type compiler struct {
	// latest has the kernel last compiled for each place that a key's hash picks. It needs no lock.
	latest    [256]atomic.Pointer[answer]
	recent    cache.Memo[callKey, *Kernel]
	evictable cache.Memo[callKey, *Kernel]
	kernels   cache.Memo[variantKey, *Kernel]
	pipelines cache.Memo[codeKey, *pipeline]

	// These have a place for each pipeline that may be built in the background at once, and that may be unfinished.
	builders, backlog chan struct{}

	hits, misses, built, buildTime atomic.Int64
}

type answer struct {
	key    callKey
	kernel *Kernel
}

type variantKey struct {
	variant  prewgsl.Key
	settings uint64
}

type callKey struct {
	template *prewgsl.Template
	variantKey
}

type codeKey struct {
	code     xxh3.Uint128
	settings uint64
}

func (c *compiler) clear() {
	for i := range c.latest {
		c.latest[i].Store(nil)
	}
	c.recent.Clear()
	c.kernels.Clear()
	c.evictable.Clear()
	c.pipelines.Clear()
}

func (c *compiler) countTime(start time.Time) { c.buildTime.Add(int64(time.Since(start))) }

// Stats counts what Compile has done.
type Stats struct {
	// Hits are calls that found their variant compiled or under way. Misses had to expand it.
	Hits, Misses int64
	// Pipelines is how many were built. Variants with the same code share one.
	Pipelines   int64
	CompileTime time.Duration
}

// Stats returns the counts so far.
func (d *Device) Stats() Stats {
	c := &d.compiler
	return Stats{
		Hits:        c.hits.Load(),
		Misses:      c.misses.Load(),
		Pipelines:   c.built.Load(),
		CompileTime: time.Duration(c.buildTime.Load()),
	}
}

var errNoTemplate = errors.New("no template: use the one that prewgsl.ParseFS returns")

// Compile returns the kernel for a variant of t, or for its defaults if v is the zero Variant.
// Each variant is compiled once, and a later call is a lookup that allocates nothing.
// An error in the shader is a [*prewgsl.Diagnostic] that points into the template.
func (d *Device) Compile(ctx context.Context, t *prewgsl.Template, v prewgsl.Variant, opts ...Option) (*Kernel, error) {
	switch {
	case d == nil || d.driver == nil:
		return nil, errNoDevice
	case t == nil:
		return nil, errNoTemplate
	case d.closed.Load():
		return nil, ErrClosed
	case v == prewgsl.Variant{}:
		var err error
		if v, err = t.Variant(""); err != nil {
			return nil, err
		}
	}
	s := gather(opts)
	c, key := &d.compiler, callKey{t, variantKey{v.Key(), s.digest()}}
	memo, place := &c.recent, &c.latest[(key.variant.Lo^key.settings)%uint64(len(c.latest))]
	if s.evictable {
		memo = &c.evictable
	} else if a := place.Load(); a != nil && a.key == key {
		c.hits.Add(1)
		return a.kernel, nil
	}
	if k, ok := memo.Get(key); ok {
		c.hits.Add(1)
		return k, nil
	}
	k, err := d.compileOnce(ctx, memo, key, v, s)
	if err == nil && !s.evictable {
		place.Store(&answer{key, k})
	}
	return k, err
}

func (d *Device) compileOnce(ctx context.Context, memo *cache.Memo[callKey, *Kernel], key callKey, v prewgsl.Variant, s settings) (*Kernel, error) {
	var missed atomic.Bool
	k, err := memo.Do(ctx, key, func() (*Kernel, error) {
		// Others may be waiting for this variant, so the caller's context doesn't end the work.
		ctx := context.WithoutCancel(ctx)
		full, err := d.withDeviceMacros(ctx, v)
		if err != nil {
			return nil, err
		}
		build := func() (*Kernel, error) {
			missed.Store(true)
			d.compiler.misses.Add(1)
			k, err := d.newKernel(ctx, key.template, full, s)
			if err == nil {
				d.noteCompiled(key.template, v, s)
			}
			return k, err
		}
		if s.evictable {
			return build()
		}
		return d.compiler.kernels.Do(ctx, variantKey{full.Key(), key.settings}, build)
	})
	if err == nil && !missed.Load() {
		d.compiler.hits.Add(1)
	}
	return k, err
}

func labelOf(t *prewgsl.Template, v prewgsl.Variant) string {
	if name := v.Name(); name != "" {
		return t.Name() + " [" + name + "]"
	}
	return t.Name()
}

func (d *Device) newKernel(ctx context.Context, t *prewgsl.Template, v prewgsl.Variant, s settings) (*Kernel, error) {
	k := &Kernel{device: d, label: labelOf(t, v)}
	src, err := t.Expand(v)
	if err != nil {
		return nil, err
	}
	build := func() (*pipeline, error) {
		defer d.compiler.countTime(time.Now())
		return d.newPipeline(ctx, src.Text, k.label, s)
	}
	if s.evictable {
		k.pipeline, err = build()
	} else {
		k.pipeline, err = d.compiler.pipelines.Do(ctx, codeKey{xxh3.HashString128(src.Text), s.digest()}, build)
	}
	switch {
	case err != nil:
	case s.async:
		k.pipeline.backend.start(d.compiler.builders, d.compiler.backlog)
	default:
		err = k.pipeline.backend.finish(ctx)
	}
	if err != nil {
		return nil, diagnose(src, err)
	}
	if k.pipeline.hasReports || s.async {
		k.source = src
	}
	return k, nil
}

// Expand returns the code that Compile starts from: the variant, with the device's features and
// limits as macros. Macros that the variant sets itself win. [Kernel.Code] is the code that runs.
func (d *Device) Expand(ctx context.Context, t *prewgsl.Template, v prewgsl.Variant) (src *prewgsl.Source, err error) {
	if v == (prewgsl.Variant{}) {
		v, err = t.Variant("")
	}
	if err == nil {
		v, err = d.withDeviceMacros(ctx, v)
	}
	if err != nil {
		return nil, err
	}
	return t.Expand(v)
}

func (d *Device) withDeviceMacros(ctx context.Context, v prewgsl.Variant) (prewgsl.Variant, error) {
	macros, err := d.macros(ctx)
	if err != nil {
		return v, err
	}
	return probe.WithMacros(v, macros)
}
