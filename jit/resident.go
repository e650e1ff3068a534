package jit

import (
	"context"
	"fmt"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// objects are the driver's side of a pipeline. Those of an evictable pipeline come and go, guarded
// by Device.mu.
type objects struct {
	id     uint64 // never reused, unlike a handle
	handle driver.Handle
	// tables is a shader's large constants, which lowering moved to a buffer. It is bound in the
	// group after the shader's own.
	tables struct{ buffer, group driver.Handle }
}

// create makes the driver's objects for a pipeline.
func (d *Device) create(ctx context.Context, p *pipeline) (err error) {
	made := objects{id: d.lastID.Add(1)}
	if made.handle, err = d.driver.NewPipeline(ctx, p.desc); err != nil {
		return err
	}
	if size, t := int64(len(p.tableData)), &made.tables; size > 0 {
		if t.buffer, err = d.driver.NewBuffer(size); err == nil {
			err = d.driver.Write(t.buffer, 0, p.tableData)
		}
		if err == nil {
			t.group, err = d.driver.NewBindGroup(made.handle, p.groupCount, []driver.Entry{{Buffer: t.buffer, Size: size}})
		}
		if err != nil {
			d.release(&made)
			return err
		}
	}
	p.objects = made
	return nil
}

func (d *Device) release(o *objects) {
	for _, handle := range []driver.Handle{o.tables.group, o.tables.buffer, o.handle} {
		if handle != 0 {
			d.driver.Release(handle)
		}
	}
	*o = objects{}
}

// residents are the evictable pipelines in most recent use. The garbage collector can't see how
// much a driver's pipeline takes, so one that drops out is released at once. Its Kernel may still be
// launched, which builds it again.
type residents = simplelru.LRU[*pipeline, struct{}]

func (d *Device) newResidents() *residents {
	// With room for a whole submit, no pipeline is released between its encoding and its use.
	size := max(maxEvictable, d.queue.slots)
	recent, _ := simplelru.NewLRU(size, func(p *pipeline, _ struct{}) { d.dropPipeline(p) }) // fails only for size < 1
	return recent
}

// makeResident makes sure that a pipeline has its objects. It needs d.mu.
func (d *Device) makeResident(p *pipeline) error {
	if !p.isEvictable {
		return nil
	}
	if _, isResident := d.residents.Get(p); isResident {
		return nil
	}
	if p.handle == 0 {
		if err := d.create(context.Background(), p); err != nil {
			return fmt.Errorf("building %s again after its eviction: %w", p.desc.Label, err)
		}
		d.compiler.built.Add(1)
	}
	p.holders++
	d.residents.Add(p, struct{}{})
	return nil
}

// dropPipeline ends one hold on an evictable pipeline. It needs d.mu.
func (d *Device) dropPipeline(p *pipeline) {
	if p.holders--; p.holders == 0 {
		d.release(&p.objects)
	}
}
