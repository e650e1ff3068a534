package jit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/prewgsl/prewgsl/jit/internal/warm"
	"github.com/prewgsl/prewgsl/prewgsl"
)

func (d *Device) noteCompiled(t *prewgsl.Template, v prewgsl.Variant, s settings) {
	entry := warm.EntryFor(t, v)
	entry.Entry, entry.Overrides, entry.Evictable = s.entry, s.overrides, s.evictable
	d.warm.Note(entry)
}

// WarmList returns, as JSON, the first 1,024 variants that the device has compiled.
// A program can ship it and give it to [Device.Warm].
func (d *Device) WarmList() []byte {
	if d == nil {
		return new(warm.Recorder).List()
	}
	return d.warm.List()
}

// Warm compiles the variants in a list from [Device.WarmList], in the background. Templates are
// matched by name. A Compile of a variant that is under way waits for it, and no other waits at all.
//
// Calling wait is optional. It returns once all are done, with an error for each that failed.
func (d *Device) Warm(ctx context.Context, list []byte, templates ...*prewgsl.Template) (wait func() error) {
	entries, err := warm.Parse(list)
	if err != nil {
		return func() error { return err }
	}
	return d.compileAhead(ctx, entries, templates, func(warm.Entry) {})
}

// WarmStart is [Device.Warm] with the list that the last runs of the program left in the disk
// store under name. From now on the device adds what it compiles to that list.
// Call it once, right after Open.
func (d *Device) WarmStart(ctx context.Context, name string, templates ...*prewgsl.Template) (wait func() error) {
	if err := d.enter(); err != nil {
		return func() error { return err }
	}
	defer d.leave()
	entries, ok := d.warm.Start(d.store, name)
	if !ok {
		return func() error { return errors.New("WarmStart needs a name, and can be called only once") }
	}
	return d.compileAhead(ctx, entries, templates, d.warm.Forget)
}

func (d *Device) compileAhead(ctx context.Context, entries []warm.Entry, templates []*prewgsl.Template, stale func(warm.Entry)) func() error {
	return warm.Compile(ctx, entries, func(e warm.Entry) error { return d.compileEntry(ctx, e, templates) }, stale)
}

func (d *Device) compileEntry(ctx context.Context, e warm.Entry, templates []*prewgsl.Template) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	i := slices.IndexFunc(templates, func(t *prewgsl.Template) bool { return t != nil && t.Name() == e.Template })
	if i < 0 {
		return fmt.Errorf("no template given is named %q", e.Template)
	}
	v, err := templates[i].Variant(e.Variant, e.Defines...)
	if err != nil {
		return err
	}
	opts := []Option{Entry(e.Entry), {evictable: e.Evictable}}
	for name, value := range e.Overrides {
		opts = append(opts, Override(name, value))
	}
	_, err = d.Compile(ctx, templates[i], v, opts...)
	return err
}
