package fused

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

func randomView(random *rand.Rand, buffer *jit.Buffer) View {
	v := View{Buffer: buffer, Type: []formats.Type{formats.F32, formats.F16}[random.IntN(2)], Offset: random.IntN(8)}
	for range random.IntN(4) {
		v.Push(Axis{Size: 1 + random.IntN(6), Stride: []int{0, 1, 1, 2, 3, 4, 8, 12}[random.IntN(8)]})
	}
	return v
}

// addresses returns the element at each index.
func (v *View) addresses() []int {
	all := []int{v.Offset}
	for _, a := range v.axes() {
		line := slices.Clone(all)
		for i := 1; i < a.Size; i++ {
			for _, address := range line {
				all = append(all, address+i*a.Stride)
			}
		}
	}
	return all
}

func (v *View) hasByte(at int) bool { return slices.Contains(v.addresses(), at/v.Type.Bytes(1)) }

func TestViewsThatShareAByteOverlap(t *testing.T) {
	random, buffer, interleaved := rand.New(rand.NewPCG(1, 1)), new(jit.Buffer), 0
	for range 3000 {
		a, b := randomView(random, buffer), randomView(random, buffer)
		start, size := b.Extent()
		shares, covers := false, true
		for at := int(start); at < int(start+size); at += 2 {
			if b.hasByte(at) {
				shares, covers = shares || a.hasByte(at), covers && a.hasByte(at)
			}
		}
		if shares && !a.Overlaps(&b) {
			t.Fatalf("%v and %v share a byte", a, b)
		}
		// Only a destination covers anything, and its elements are distinct.
		sorted := slices.Sorted(slices.Values(a.addresses()))
		if isDistinct := len(sorted) == len(slices.Compact(sorted)); isDistinct && !covers && a.Covers(&b) {
			t.Fatalf("%v leaves a part of %v", a, b)
		}
		if first, length := a.Extent(); first < start && start < first+length && !a.Overlaps(&b) {
			interleaved++
		}
	}
	if interleaved == 0 {
		t.Error("no views were seen to interleave")
	}
}

func TestAShareHasItsHandsIndices(t *testing.T) {
	random, shared := rand.New(rand.NewPCG(2, 2)), 0
	for range 3000 {
		v, run, hands := randomView(random, nil), 1+random.IntN(6), 2+random.IntN(3)
		hand := random.IntN(hands)
		share, ok := v.Share(run, hands, hand)
		if !ok {
			continue
		}
		var want []int
		for i, address := range v.addresses() {
			if i/run%hands == hand {
				want = append(want, address)
			}
		}
		if shared++; !slices.Equal(share.addresses(), want) {
			t.Fatalf("hand %d of %d, in runs of %d of %v, is %v", hand, hands, run, v, share)
		}
	}
	if shared < 100 {
		t.Errorf("only %d views could be shared", shared)
	}
}

func TestATensorAtSomeIndicesHasTheirElements(t *testing.T) {
	random, found := rand.New(rand.NewPCG(3, 3)), 0
	for range 20000 {
		v := randomView(random, nil)
		all := v.addresses()
		indices := layout.Tensor{Layout: layout.Layout{Rank: 1 + random.IntN(3), Offset: random.IntN(2) * random.IntN(len(all))}}
		for axis := range indices.Rank {
			indices.Sizes[axis], indices.Strides[axis] = 1+random.IntN(4), 1+random.IntN(6)
		}
		if indices.Offset+indices.Span() > len(all) {
			continue
		}
		tensor, ok := v.At(&indices.Layout)
		if !ok {
			continue
		}
		var want []int
		for _, index := range new(ViewOf(&indices)).addresses() {
			want = append(want, all[index])
		}
		if got := Broadcast(&tensor, &indices.Layout); !slices.Equal(got.addresses(), want) {
			t.Fatalf("%v at %v is %v", v, ViewOf(&indices), got)
		}
		if indices.Count() > 3 {
			found++
		}
	}
	if found < 100 {
		t.Errorf("only %d views gave a tensor", found)
	}
}
