package jit

import (
	"context"
	_ "embed"
	"fmt"
	"reflect"
	"sync"

	"github.com/prewgsl/prewgsl/prewgsl"
)

// IndirectGroups is as many workgroups as the three u32 at the start of a region say when the launch
// runs. A count over the device's limit is a [Fault] of what the launch would have written, with
// [ErrOverLimit] behind it. The kernel may bind the same region, and change it.
func IndirectGroups(counts Region) Grid { return indirect(counts, Groups(1)) }

// IndirectThreads is [Threads] of the u32 at the start of a region, which is read as for [IndirectGroups].
func IndirectThreads(count Region) Grid { return indirect(count, Threads(1)) }

func indirect(counts Region, g Grid) Grid {
	g.counts = new(Range)
	if counts != nil {
		*g.counts = counts.Whole()
	}
	return g
}

//go:embed indirect.wgsl
var indirectText string

var indirectTemplate = sync.OnceValues(func() (*prewgsl.Template, error) {
	return prewgsl.Parse("indirect.wgsl", indirectText)
})

// ownKernel compiles a kernel that jit itself launches. It fails the batch on an error.
func (b *Batch) ownKernel(parsed func() (*prewgsl.Template, error)) (k *Kernel) {
	t, err := parsed()
	if err == nil {
		k, err = b.device.Compile(context.Background(), t, prewgsl.Variant{})
	}
	b.Fail(err)
	return k
}

// dispatchIndirect adds a launch that checks the counts and leaves the grid in scratch memory, and
// then the kernel's, which has that grid as one more bound.
func (b *Batch) dispatchIndirect(k *Kernel, grid Grid, args Args) error {
	const gridBytes = 12
	params, size := grid.work.Indirect(&k.pipeline.entry, b.device.limits.WorkgroupsPerAxis)
	counts, err := leading(*grid.counts, size)
	if err != nil {
		return fmt.Errorf("the counts of the launch: %w", err)
	}
	if counts.offset&3 != 0 {
		return fmt.Errorf("the counts of the launch are at offset %d, which is not a multiple of 4", counts.offset)
	}
	if kind := reflect.Kind(counts.buffer.holds.Load()); kind != reflect.Invalid && kind != reflect.Uint8 && kind != reflect.Uint32 && kind != reflect.Int32 {
		return fmt.Errorf("the counts of the launch are u32, and their buffer holds %s", kind)
	}
	aligned, scratch := counts.Aligned(), b.Scratch(gridBytes)
	defer b.Recycle(scratch)
	params.First = uint32(counts.offset-aligned.offset) / 4
	checked := scratch.Range(0, gridBytes)
	b.Dispatch(b.ownKernel(indirectTemplate), Groups(1),
		Args{"params": &params, "counts": aligned, "grid": checked.Overwritten(), "too_many": Fault{tooManyGroups{k}}})
	if grid.counts = nil; b.err != nil {
		return nil
	}
	if err := b.dispatch(k, grid, args); err != nil {
		return err
	}
	b.launches[len(b.launches)-1].isIndirect, b.bounds = true, append(b.bounds, checked)
	return nil
}

type tooManyGroups struct{ kernel *Kernel }

func (e tooManyGroups) Unwrap() error { return ErrOverLimit }

func (e tooManyGroups) Error() string {
	return fmt.Sprintf("%s: an indirect launch didn't run, since it needs more than the device's %d workgroups on one axis",
		e.kernel, e.kernel.device.limits.WorkgroupsPerAxis)
}
