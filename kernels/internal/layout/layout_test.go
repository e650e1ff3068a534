package layout

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
)

// placed is a tensor for planning only. Its buffer is no more than an identity.
func placed(buffer *jit.Buffer, typ formats.Type, offset int, shape []int, strides ...int) Tensor {
	l, _ := Dense(typ, shape)
	l.Offset = offset
	copy(l.Strides[:], strides)
	return Tensor{Buffer: buffer, Layout: l}
}

func TestAliasingIsInferred(t *testing.T) {
	home, away, limits := new(jit.Buffer), new(jit.Buffer), jit.DefaultLimits()
	at := func(buffer *jit.Buffer, offset int) Tensor { return placed(buffer, formats.F32, offset, []int{4, 4}) }
	dst := at(home, 0)
	for _, c := range []struct {
		x, y Tensor
		want []Aliasing
	}{
		{at(away, 0), at(away, 0), []Aliasing{Apart, Apart}},
		{dst, at(home, 64), []Aliasing{Same, Beside}},
		{at(away, 0), dst, []Aliasing{Apart, Same}},
		{at(home, 16), placed(home, formats.F32, 0, []int{4, 4}, 1, 4), []Aliasing{Overlapping, Overlapping}},
		{at(home, 64), at(home, 80), []Aliasing{Beside, Overlapping}},
	} {
		got := make([]Aliasing, 2)
		if InferAliasing(got, &limits, &dst, []Tensor{c.x, c.y}, true); !slices.Equal(got, c.want) {
			t.Errorf("offsets %d and %d: %v, want %v", c.x.Offset, c.y.Offset, got, c.want)
		}
	}
}

// spaceOf spans tensors of one shape, with the last axis fixed.
func spaceOf(tensors ...*Tensor) Space {
	s := NewSpace(AxisOf(tensors, 0, tensors[0].SizeFromEnd(0)))
	for back := 1; back < tensors[0].Rank; back++ {
		s.Push(AxisOf(tensors, back, tensors[0].SizeFromEnd(back)))
	}
	for operand, t := range tensors {
		s.Place(operand, t)
	}
	return s
}

func TestAxesMergeOnlyIfEveryOperandAllows(t *testing.T) {
	shape := []int{2, 3, 1, 4, 5}
	dense, padded := placed(nil, formats.F32, 0, shape), placed(nil, formats.F32, 0, shape, 100, 20, 7, 5, 1)
	operands := slices.Repeat([]*Tensor{&dense}, MaxOperands)
	if s := spaceOf(operands...); s.Rank != 2 || s.Batch() != 24 {
		t.Errorf("dense operands have %d axes and a batch of %d, want 2 and 24", s.Rank, s.Batch())
	}
	operands[MaxInputs] = &padded
	if s := spaceOf(operands...); s.Rank != 3 || s.Axes[1].Size != 12 {
		t.Errorf("with the last one padded there are %d axes, the second of %d, want 3 and 12", s.Rank, s.Axes[1].Size)
	}
}

func TestPartsFitAndCoverTheSpace(t *testing.T) {
	random, limits := rand.New(rand.NewPCG(1, 1)), jit.DefaultLimits()
	limits.StorageBindingSize = 4096
	for _, typ := range formats.All() {
		for range 20 {
			shape := []int{1 + random.IntN(4), 1 + random.IntN(9), (1 + random.IntN(200)) * typ.BlockLength()}
			dst, src := placed(nil, formats.F32, 0, shape), placed(nil, typ, 0, shape)
			seen := make([]int, dst.Count())
			for parts := []Space{spaceOf(&dst, &src)}; len(parts) > 0; parts = parts[1:] {
				s := parts[0]
				cut, err := s.Oversized(&limits, 0)
				switch {
				case err != nil || s.Count() == 0 || s.Offsets[1]%typ.BlockLength() != 0:
					t.Fatalf("%s has a part of %d elements at %d (%v)", src, s.Count(), s.Offsets[1], err)
				case cut >= 0:
					first, second := s.Halves(cut, 256)
					parts = append(parts, first, second)
					continue
				}
				for index := range s.Count() {
					at := s.Offsets[0]
					for _, a := range s.Axes[:s.Rank] {
						at, index = at+index%a.Size*a.Strides[0], index/a.Size
					}
					seen[at]++
				}
			}
			if slices.Min(seen) != 1 || slices.Max(seen) != 1 {
				t.Fatalf("the parts of %s reach its elements from %d to %d times", src, slices.Min(seen), slices.Max(seen))
			}
		}
	}
}
