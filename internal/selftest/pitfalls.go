package selftest

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func init() { suites = append(suites, pitfallCases) }

// pitfallCases are mistakes that other runtimes have shipped.
func pitfallCases() []Case {
	return []Case{
		{Op: kernels.OpCopy, Name: "pitfall=grid_too_long", Large: true, build: func(r *rig) {
			// Every other element, so that each has a thread to itself.
			n := 65535*256 + 1
			r.copy(r.output(i16, dims(2, n)).Slice(3, 0, 1), r.noise(i16, dims(n)))
		}},
		{Op: kernels.OpCopy, Name: "pitfall=grid_too_long,type=i32", Large: true, build: func(r *rig) {
			r.copy(r.output(i32, dims(65535*256+1)), r.noise(i32, dims(65535*256+1)))
		}},
		{
			Op: kernels.OpCopy, Name: "pitfall=surplus_workgroups",
			strict: func(o *jit.Options) { o.Limits.WorkgroupsPerAxis = 64 },
			build:  func(r *rig) { r.copy(r.output(i32, dims(64*1024+1)), r.noise(i32, dims(64*1024+1))) },
		},
		{Op: kernels.OpMul, Name: "pitfall=aliased_operands", build: func(r *rig) {
			x := r.literal(f32, 3, 5)
			kernels.Mul(r.batch, x, x, x)
			r.expect(x, []float64{9, 25}, nil)
		}},
		{Op: kernels.OpDiv, Name: "pitfall=aliased_operands", build: func(r *rig) {
			a, b := r.literal(f32, 8, 6), r.literal(f32, 2, 3)
			kernels.Div(r.batch, b, a, b)
			r.expect(b, []float64{4, 2}, near(f32, 3*lastPlace[f32], 0))
		}},
		{Op: kernels.OpSub, Name: "pitfall=aliased_operands", build: func(r *rig) {
			x, y := r.literal(f32, 1, 2, 4, 8), r.output(f32, dims(3))
			kernels.Sub(r.batch, y, x.Slice(3, 1, 4), x.Slice(3, 0, 3))
			r.expect(y, []float64{1, 2, 4}, nil)
		}},
		{Op: kernels.OpAdd, Name: "pitfall=bindings_overlap", build: func(r *rig) {
			all := r.input(f32, dims(12), -1, 1)
			add.apply(r, all.Slice(3, 8, 12), all.Slice(3, 0, 4), all.Slice(3, 4, 8))
		}},
		{Op: kernels.OpCopy, Name: "pitfall=unaligned_transfer", build: unalignedTransfer},
		{Op: kernels.OpDup, Name: "pitfall=odd_stride", build: func(r *rig) {
			rows := r.literal(f32, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9).Strided(0, []int{2, 4}, []int{5, 1})
			r.dup(rows)
			r.dup(rows.Slice(0, 1, 2))
		}},
		{
			Op: kernels.OpAdd, Name: "pitfall=parameter_pool_runs_dry",
			strict: func(o *jit.Options) { o.ParamSlots = 2 },
			build:  manyGoroutines,
		},
		{
			Op: kernels.OpAdd, Name: "pitfall=over_the_binding_limit",
			strict: func(o *jit.Options) { o.Limits.StorageBindingSize = 1000 },
			build: func(r *rig) {
				add.apply(r, r.output(f32, dims(300)), add.input(r, f32, dims(300)), add.input(r, f32, dims(300)))
			},
		},
		{Op: kernels.OpAdd, Name: "pitfall=empty_tensor", build: func(r *rig) {
			add.apply(r, r.output(f32, dims(4, 0)), add.input(r, f32, dims(4, 0)), add.input(r, f32, dims(4)))
		}},
		{Op: kernels.OpCopy, Name: "pitfall=narrow_store", build: func(r *rig) {
			all := r.literal(i16, -1, -1, -1, -1)
			kernels.Copy(r.batch, all.Slice(3, 1, 3), r.literal(i16, 5, -32768))
			r.expect(all, []float64{-1, 5, -32768, -1}, nil)
		}},
		{Op: kernels.OpDup, Name: "pitfall=bit_patterns", build: func(r *rig) {
			halves := []byte{0x01, 0x7c, 0x01, 0x00}
			r.dup(r.holding(i16, dims(2), halves))
			r.dup(r.holding(f16, dims(2), halves))
			r.dup(r.holding(f32, dims(2), le.AppendUint32(le.AppendUint32(nil, 0x7fc00001), 0xff800000)))
		}},
	}
}

func unalignedTransfer(r *rig) {
	all := r.literal(i16, 10, 20, 30)
	middle := all.Slice(3, 1, 2)
	got, err := kernels.Read[int16](r.ctx, middle)
	if err == nil && !slices.Equal(got, []int16{20}) {
		err = fmt.Errorf("read %v, want [20]", got)
	}
	r.batch.Fail(errors.Join(err, kernels.Write(middle, []int16{99})))
	r.expect(all, []float64{10, 99, 30}, nil)
}

func manyGoroutines(r *rig) {
	const goroutines, steps = 8, 50
	one := r.literal(f32, 1)
	errs := make([]error, goroutines)
	var wg sync.WaitGroup
	for i := range goroutines {
		x := r.literal(f32, 0)
		r.expect(x, []float64{steps}, nil)
		wg.Go(func() {
			b := r.dev.Batch()
			for range steps {
				kernels.Add(b, x, x, one)
			}
			errs[i] = b.Submit()
		})
	}
	wg.Wait()
	r.batch.Fail(errors.Join(errs...))
}
