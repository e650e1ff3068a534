package jit

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/prewgsl/prewgsl/internal/inspect"
	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit/internal/checked"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/grid"
	"github.com/prewgsl/prewgsl/jit/internal/slots"
	"github.com/prewgsl/prewgsl/prewgsl"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

// pipeline is compiled code with the layout that reflection found in it.
type pipeline struct {
	entry      grid.Entry
	slots      []slot // by group, then index
	groupCount int
	// used describes the bindings of the entry point, and declared those of the whole shader.
	used, declared []*reflection.Binding
	hasReports     bool // lowering gave it a flag, or it has checks
	checks         *checked.Shader

	// The driver's objects are made from desc and tableData.
	objects
	desc      driver.PipelineDesc
	tableData []byte
	backend   backend

	isEvictable bool
	holders     int // the device's residents, and programs; guarded by Device.mu
}

// newPipeline does all but the work of the pipeline's backend. Both report errors in the shader as
// wgsl.Errors, since several variants, each with its own source map, may be waiting for this code.
func (d *Device) newPipeline(ctx context.Context, code, label string, s settings) (*pipeline, error) {
	module, err := s.parse(code)
	if err != nil {
		return nil, err
	}
	entry, err := slots.ChooseEntry(module, s.entry)
	if err == nil {
		err = d.checker.Admit(entry)
	}
	if err != nil {
		return nil, err
	}
	layout, err := slots.LayOut(module, entry, (*driver.Limits)(&d.limits))
	if err != nil {
		return nil, err
	}
	described := inspect.Reflect(module)
	p := &pipeline{
		entry: grid.Entry{WorkgroupSize: entry.WorkgroupSize, SeesGrid: entry.SeesGrid}, isEvictable: s.evictable,
		used: described.EntryPoints[slices.Index(module.EntryPoints, entry)].Bindings, declared: described.Bindings,
	}
	p.addSlots(entry, layout)
	at := entry.Offset
	if d.checker != nil {
		if module, entry, err = d.instrument(p, module, entry); err != nil {
			return nil, err
		}
	}

	if err := d.enter(); err != nil {
		return nil, err
	}
	defer d.leave()
	lowered, err := d.lower(ctx, module, entry, p)
	if err != nil {
		return nil, err
	}
	p.setCode(label, lowered)
	if err := d.probes.AvoidUniforms(ctx, lowered, &p.desc); err != nil {
		return nil, err
	}
	p.backend.build = func(ctx context.Context) error { return d.pointAt(d.build(ctx, p), lowered, at) }
	return p, nil
}

func (s settings) parse(code string) (*wgsl.Module, error) {
	module, err := wgsl.Parse(code)
	if err != nil {
		return nil, err
	}
	return module.Specialize(s.overrides)
}

// pointAt turns the driver's verdict on lowered code into an error in the source, by default at offset.
func (d *Device) pointAt(err error, lowered *wgsl.Lowered, offset int) error {
	rejected, ok := errors.AsType[*driver.CompileError](err)
	if !ok {
		return err
	}
	if rejected.Offset >= 0 {
		offset = lowered.Origin(rejected.Offset)
	}
	return slots.ErrorAt(offset, "the %s driver rejects the shader: %s", d.info.Driver, rejected.Message)
}

// build makes the driver's objects for a pipeline, the first time.
func (d *Device) build(ctx context.Context, p *pipeline) error {
	defer d.compiler.countTime(time.Now())
	if err := d.enter(); err != nil {
		return err
	}
	defer d.leave()
	if err := d.create(ctx, p); err != nil {
		return err
	}
	d.compiler.built.Add(1)
	if !p.isEvictable {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.makeResident(p)
}

// diagnose points the errors of a shader at the template that it came from.
func diagnose(src *prewgsl.Source, err error) error {
	errs, ok := errors.AsType[wgsl.Errors](err)
	if !ok {
		return err
	}
	diagnostics := make([]error, len(errs))
	for i, e := range errs {
		d := src.Diagnose(e.Offset, e.Message)
		for _, note := range e.Notes {
			d.Related = append(d.Related, diagnostic.Related{Position: src.Diagnose(int(note.Start), "").Position, Message: note.Message})
		}
		if errors.Is(err, ErrOverLimit) {
			d.Cause = ErrOverLimit
		}
		diagnostics[i] = d
	}
	return errors.Join(diagnostics...)
}
