package selftest

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/prewgsl/prewgsl/kernels"
)

func init() { suites = append(suites, blockCopyCases, quantizeCases) }

func blockCopyCases() []Case {
	var cases []Case
	for _, typ := range []kernels.Type{q4, q8, q4k, q6k} {
		for _, types := range [][2]kernels.Type{{f32, typ}, {typ, f32}, {typ, f16}, {typ, typ}} {
			if types[0] == f32 && typ.BlockLength() != blockLength {
				continue // These types are only read.
			}
			length := 3 * typ.BlockLength()
			name := fmt.Sprintf("type_src=%s,type_dst=%s,ne=[%d,2,3,4],permute_src=%s", types[0], types[1], length, p0213)
			cases = append(cases, Case{Op: kernels.OpCopy, Name: name, build: func(r *rig) {
				src, dst := r.anyInput(types[0], dims(length, 2, 3, 4)), r.anyInput(types[1], dims(length, 3, 2, 4))
				src = src.viewed(permuted(src.Tensor, p0213))
				if kernels.Copy(r.batch, dst.Tensor, src.Tensor); r.batch.Err() == nil {
					mover := newRowMover(dst, src)
					eachIndex(dst.Shape()[:3], func(index []int) { mover.move(index, index) })
				}
			}})
		}
	}
	return cases
}

func quantizeCases() []Case {
	var cases []Case
	for _, typ := range []kernels.Type{q4, q8} {
		cases = append(cases,
			Case{Op: kernels.OpCopy, Name: fmt.Sprintf("type_dst=%s,values=near_halves", typ), build: func(r *rig) { quantizeNearHalves(r, typ) }},
			Case{Op: kernels.OpCopy, Name: fmt.Sprintf("type_dst=%s,values=not_finite", typ), build: func(r *rig) { quantizeNotFinite(r, typ) }})
	}
	return cases
}

// quantizeNearHalves holds the device and the host to the reference on small whole numbers. Many of
// those lie half way between two steps, where the order of the arithmetic decides the rounding.
func quantizeNearHalves(r *rig, typ kernels.Type) {
	const blocks = 4096
	values, singles := make([]float64, blocks*blockLength), make([]float32, blocks*blockLength)
	for block := range blocks {
		largest, power := r.random.IntN(256), r.random.IntN(40)-30
		for i := block * blockLength; i < (block+1)*blockLength; i++ {
			values[i] = math.Ldexp(math.Copysign(float64(r.random.IntN(largest+1)), r.random.Float64()-0.5), power)
			singles[i] = float32(values[i])
		}
	}
	dst := r.anyInput(typ, dims(len(values)))
	if kernels.Copy(r.batch, dst.Tensor, r.literal(f32, values...)); r.batch.Err() != nil {
		return
	}
	dst.writeRow(values, dst.Offset(), 1)
	host, err := kernels.Quantize(typ, singles)
	if want := dst.memory[typ.Bytes(dst.Offset()):][:typ.Bytes(len(values))]; err == nil && !slices.Equal(host, want) {
		err = fmt.Errorf("on the host: %w", firstDifference(host, want))
	}
	r.batch.Fail(err)
}

// quantizeNotFinite puts a value that no block can hold at each place of every other block.
// None of those blocks may read as numbers, and their neighbours must.
func quantizeNotFinite(r *rig, typ kernels.Type) {
	var values []float64
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), 1e8} {
		for at := range blockLength {
			pair := slices.Repeat([]float64{1}, 2*blockLength)
			pair[at] = bad
			values = append(values, pair...)
		}
	}
	dst, err := kernels.New(r.dev, typ, len(values))
	r.batch.Fail(err)
	kernels.Copy(r.batch, dst, r.literal(f32, values...))
	r.afterwards = append(r.afterwards, func() error {
		got, err := kernels.Read[float32](r.ctx, dst)
		for i, value := range got {
			finite, spoilt := math.Abs(float64(value)) <= math.MaxFloat32, i/blockLength%2 == 0
			if err == nil && (finite == spoilt || math.IsNaN(values[i]) && !math.IsNaN(float64(value))) {
				err = fmt.Errorf("value %d was %v, and reads as %v", i, values[i], value)
			}
		}
		return errors.Join(err, dst.Release())
	})
}
