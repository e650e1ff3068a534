package jit

import (
	"context"

	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// tables is a shader's large constants, which lowering moved to a buffer. It is bound in the
// group after the shader's own.
type tables struct{ buffer, group driver.Handle }

// roomForTables is the most bytes of tables that a pipeline can bind beside its own buffers.
func (d *Device) roomForTables(p *pipeline) int {
	storage := 0
	for _, s := range p.slots {
		if !s.uniform {
			storage++
		}
	}
	if p.groupCount >= d.limits.BindGroups || storage >= d.limits.StorageBuffers {
		return 0
	}
	return int(min(d.limits.StorageBindingSize, d.limits.BufferSize, 1<<30))
}

// create makes the driver's objects for a pipeline.
func (d *Device) create(ctx context.Context, p *pipeline, label string, lowered *wgsl.Lowered) (err error) {
	desc := driver.PipelineDesc{Label: label, Source: lowered.Text, Entry: lowered.Entry, Groups: p.groups()}
	if lowered.Tables != nil {
		desc.Groups = append(desc.Groups, []driver.Slot{{Kind: driver.ReadOnly}})
	}
	if p.handle, err = d.driver.NewPipeline(ctx, desc); err != nil || lowered.Tables == nil {
		return err
	}
	size := int64(len(lowered.Tables))
	if p.tables.buffer, err = d.driver.NewBuffer(size); err == nil {
		err = d.driver.Write(p.tables.buffer, 0, lowered.Tables)
	}
	if err == nil {
		p.tables.group, err = d.driver.NewBindGroup(p.handle, p.groupCount, []driver.Entry{{Buffer: p.tables.buffer, Size: size}})
	}
	if err != nil {
		d.releaser(p)()
	}
	return err
}

// releaser returns a function that undoes create, and doesn't keep p alive.
func (d *Device) releaser(p *pipeline) func() {
	handles := []driver.Handle{p.tables.group, p.tables.buffer, p.handle}
	return func() {
		for _, handle := range handles {
			if handle != 0 {
				d.driver.Release(handle)
			}
		}
	}
}
