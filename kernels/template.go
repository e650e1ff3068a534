package kernels

import (
	"context"
	"embed"
	"io/fs"
	"sync"

	"github.com/prewgsl/prewgsl/cache"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
)

//go:embed internal/*/shaders
var embedded embed.FS

// shaders is the shaders folders of all the families, seen as one.
var shaders overlay

type overlay struct{}

func (overlay) Open(name string) (fs.File, error) {
	if matches, _ := fs.Glob(embedded, "internal/*/"+name); len(matches) > 0 {
		return embedded.Open(matches[0])
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

// family is a template, parsed on first use, whose variants a planner chooses by a value of C.
type family[C comparable] struct {
	template func() (*prewgsl.Template, error)
	spell    func(class C) (prewgsl.Variant, error)
	options  []jit.Option
	variants cache.Memo[C, prewgsl.Variant]
}

const maxRememberedClasses = 4096

func newFamily[C comparable](file string, describe func(C) (string, []string), options ...jit.Option) *family[C] {
	f := &family[C]{
		template: sync.OnceValues(func() (*prewgsl.Template, error) { return prewgsl.ParseFS(shaders, "shaders/"+file, "shaders") }),
		options:  options,
	}
	f.spell = func(class C) (prewgsl.Variant, error) {
		t, err := f.template()
		if err != nil {
			return prewgsl.Variant{}, err
		}
		spec, defines := describe(class)
		return t.Variant(spec, defines...)
	}
	f.variants.Limit = maxRememberedClasses
	parsers = append(parsers, f.template)
	return f
}

var parsers []func() (*prewgsl.Template, error)

// Templates returns the templates of this package's kernels, for [jit.Device.WarmStart].
func Templates() []*prewgsl.Template {
	var templates []*prewgsl.Template
	for _, parse := range parsers {
		if t, err := parse(); err == nil { // an operation that needs it reports the error
			templates = append(templates, t)
		}
	}
	return templates
}

// variant spells a class out only the first time, so a warm operation builds no strings.
func (f *family[C]) variant(class C) (*prewgsl.Template, prewgsl.Variant, error) {
	t, err := f.template()
	if err != nil {
		return nil, prewgsl.Variant{}, err
	}
	v, err := remembered(&f.variants, class, f.spell)
	return t, v, err
}

// remembered is Memo.Do without the closure, and so the allocation, when the value is known.
func remembered[K comparable, V any](memo *cache.Memo[K, V], key K, compute func(K) (V, error)) (V, error) {
	if value, ok := memo.Get(key); ok {
		return value, nil
	}
	return memo.Do(context.Background(), key, func() (V, error) { return compute(key) })
}

// kernel compiles a class for the batch's device. If it can't, it fails the batch.
func (f *family[C]) kernel(b *jit.Batch, class C) *jit.Kernel {
	t, v, err := f.variant(class)
	if err != nil {
		b.Fail(err)
		return nil
	}
	k, err := b.Device().Compile(context.Background(), t, v, f.options...)
	b.Fail(err)
	return k
}
