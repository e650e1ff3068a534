// Package launch has what every kernel family needs in order to turn a plan into a dispatch: its
// templates, its bindings and its scratch memory.
package launch

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"slices"
	"sync"

	"github.com/prewgsl/prewgsl/cache"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/prewgsl"
)

//go:embed shaders
var shaders embed.FS

// Overlay is several file systems seen as one, so that a family can include the shared shaders by name.
type Overlay []fs.FS

// Open opens the file in the first layer that has it.
func (o Overlay) Open(name string) (file fs.File, err error) {
	for _, layer := range o {
		if file, err = layer.Open(name); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return file, err
}

// Family is a template, parsed on first use, whose variants a planner chooses by a value of C.
// That value is a class: a small struct of all that a kernel's code depends on.
type Family[C comparable] struct {
	template func() (*prewgsl.Template, error)
	spell    func(class C) (prewgsl.Variant, error)
	options  []jit.Option
	variants cache.Memo[C, prewgsl.Variant]
}

// MaxRememberedClasses bounds each memo that is keyed by a class or a variant.
const MaxRememberedClasses = 4096

// MaxGeneratedClasses is the bound for generated code, whose variants take about 20 KB each. A device keeps no more kernels of it.
const MaxGeneratedClasses = 512

// NewFamily declares the template in shaders/file of a package's own files. describe gives the
// arguments of [prewgsl.Template.Variant] for a class. Call it while the package initializes.
func NewFamily[C comparable](own fs.FS, file string, describe func(C) (string, []string), options ...jit.Option) *Family[C] {
	f := &Family[C]{
		template: sync.OnceValues(func() (*prewgsl.Template, error) {
			return prewgsl.ParseFS(Overlay{own, shaders, formats.Shaders}, "shaders/"+file, "shaders")
		}),
		options: append([]jit.Option{jit.Async()}, options...),
	}
	f.spell = func(class C) (prewgsl.Variant, error) {
		t, err := f.template()
		if err != nil {
			return prewgsl.Variant{}, err
		}
		spec, defines := describe(class)
		return t.Variant(spec, defines...)
	}
	if f.variants.Limit = MaxRememberedClasses; slices.Contains(options, jit.Evictable()) {
		f.variants.Limit = MaxGeneratedClasses
	}
	parsers = append(parsers, f.template)
	return f
}

var parsers []func() (*prewgsl.Template, error)

// Templates returns the template of every family.
func Templates() []*prewgsl.Template {
	var templates []*prewgsl.Template
	for _, parse := range parsers {
		if t, err := parse(); err == nil { // an operation that needs it reports the error
			templates = append(templates, t)
		}
	}
	return templates
}

// Variant spells a class out only the first time, so a warm operation builds no strings.
func (f *Family[C]) Variant(class C) (*prewgsl.Template, prewgsl.Variant, error) {
	t, err := f.template()
	if err != nil {
		return nil, prewgsl.Variant{}, err
	}
	v, err := Remembered(&f.variants, class, f.spell)
	return t, v, err
}

// Remembered is Memo.Do without the closure, and so the allocation, when the value is known.
func Remembered[K comparable, V any](memo *cache.Memo[K, V], key K, compute func(K) (V, error)) (V, error) {
	if value, ok := memo.Get(key); ok {
		return value, nil
	}
	return memo.Do(context.Background(), key, func() (V, error) { return compute(key) })
}

// Kernel compiles a class for the batch's device. If it can't, it fails the batch.
func (f *Family[C]) Kernel(b *jit.Batch, class C) *jit.Kernel {
	t, v, err := f.Variant(class)
	if err != nil {
		b.Fail(err)
		return nil
	}
	k, err := b.Device().Compile(context.Background(), t, v, f.options...)
	b.Fail(err)
	return k
}
