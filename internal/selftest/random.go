package selftest

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func init() { suites = append(suites, randomCases) }

// limitSets are the limits that the seeded cases run under.
var limitSets = []struct {
	name   string
	strict func(*jit.Options)
}{
	{"device", nil},
	{"default", func(o *jit.Options) { o.Limits = jit.DefaultLimits() }},
	{"tiny", func(o *jit.Options) {
		o.Limits = jit.DefaultLimits()
		o.Limits.StorageBindingSize, o.Limits.WorkgroupsPerAxis, o.Limits.StorageBuffers = 4000, 3, 4
		o.ParamSlots = 3
	}},
}

// seeded returns a case for each set of limits, which tries rounds draws of try.
func seeded(op kernels.Op, rounds int, try func(r *rig)) []Case {
	var cases []Case
	for _, limits := range limitSets {
		cases = append(cases, Case{Op: op, Name: "layouts=random,limits=" + limits.name, strict: limits.strict, build: func(r *rig) {
			for round := range rounds {
				try(r)
				err := r.verify()
				if err == nil {
					err = r.release()
					r.mirrors, r.inexact, r.afterwards = map[*jit.Buffer][]byte{}, nil, nil
				}
				if err != nil {
					r.batch.Fail(fmt.Errorf("round %d: %w", round, err))
					return
				}
			}
		}})
	}
	return cases
}

func randomCases() []Case {
	return slices.Concat(seeded(kernels.OpSub, 150, randomBinary), seeded(kernels.OpCopy, 150, randomCopy),
		seeded(kernels.OpCont, 60, randomTranspose))
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// arenaLength is enough for any view that randomView makes of a randomShape.
const arenaLength = 1 << 16

func (r *rig) randomShape() []int {
	shape, room := make([]int, r.random.IntN(kernels.MaxRank+1)), 20000
	for _, axis := range r.random.Perm(len(shape)) {
		shape[axis] = max(1, min(room, pick(r.random, 1, 2, 3, 4, 6, 8, 9, 16, 33, 40, 64, 130)))
		room /= shape[axis]
	}
	return shape
}

// randomView places a shape in arena, with its axes in any order, and perhaps gaps between them.
func (r *rig) randomView(arena kernels.Tensor, shape []int) kernels.Tensor {
	order := r.random.Perm(len(shape))
	if r.random.IntN(2) == 0 {
		slices.Sort(order)
	}
	count := 1
	for _, size := range shape {
		count *= size
	}
	strides, stride, left := make([]int, len(shape)), 1, count
	for _, axis := range slices.Backward(order) {
		if gap := pick(r.random, 0, 0, 0, 0, 0, 1, 8); (stride+gap)*left <= arenaLength {
			stride += gap
		}
		strides[axis] = stride
		stride, left = stride*shape[axis], left/shape[axis]
	}
	offset := pick(r.random, 0, r.random.IntN(arenaLength-stride+1))
	return arena.Strided(pick(r.random, offset, offset&^7), shape, strides)
}

// divisors returns a shape that repeats into shape.
func (r *rig) divisors(shape []int) []int {
	own := slices.Clone(shape[pick(r.random, 0, 0, r.random.IntN(len(shape)+1)):])
	for axis, size := range own {
		if by := pick(r.random, 1, 1, 1, 2, 3, size); size%by == 0 {
			own[axis] /= by
		}
	}
	return own
}

func randomBinary(r *rig) {
	typ, shape := pick(r.random, f32, f16), r.randomShape()
	home, away := sub.input(r, typ, dims(arenaLength)), sub.input(r, typ, dims(arenaLength))
	dst := r.randomView(home, shape)
	x := r.randomView(pick(r.random, home, away, away), shape)
	y := r.randomView(pick(r.random, home, away, away), r.divisors(shape))
	sub.apply(r, dst, pick(r.random, x, x, x, dst), pick(r.random, y, y, y, y, x, dst))
}

func (r *rig) randomCast() (from, to kernels.Type) {
	types := pick(r.random, [][2]kernels.Type{{f32, f32}, {f32, f32}, {i16, i16}, {i16, i16}, {f32, f16}, {bf16, f32}, {f16, bf16}, {i32, f32}}...)
	return types[0], types[1]
}

// randomTranspose has axes long enough for bands and tiles of every shape.
func randomTranspose(r *rig) {
	from, to := r.randomCast()
	shape := []int{17 + r.random.IntN(120), 17 + r.random.IntN(120), 0}
	shape[2] = 1 + r.random.IntN(arenaLength/2/(shape[0]*shape[1]))
	src := r.randomView(r.source(from, to, dims(arenaLength)), shape)
	dst := r.randomView(r.noise(to, dims(arenaLength)), shape)
	r.copy(dst, src)
}

func randomCopy(r *rig) {
	from, to := r.randomCast()
	shape := r.randomShape()
	src := r.source(from, to, dims(arenaLength))
	dst := r.noise(to, dims(arenaLength))
	if from == to {
		dst = pick(r.random, dst, src)
	}
	other := slices.Clone(shape)
	if r.random.IntN(3) == 0 {
		slices.Reverse(other)
	}
	r.copy(r.randomView(dst, other), r.randomView(src, shape))
}
