package bench

import (
	"fmt"
	"math/rand/v2"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func init() { suites = append(suites, productCases, rowCases) }

const (
	q8 = kernels.Q8_0
	q4 = kernels.Q4_0
)

// productParams is Params in shaders/product.wgsl.
type productParams struct {
	AStrides, BStrides            [3]uint32
	M, N, Inner, Spread, K, Count uint32
}

// naive returns a recorder of the baseline kernel, which compiles on first use.
func (s *Session) naive(op kernels.Op, params *productParams, dst, a, b kernels.Tensor) func(*jit.Batch) {
	var k *jit.Kernel
	args := jit.Args{"params": params, "dst": dst.Buffer(), "a": a.Buffer(), "b": b.Buffer()}
	return func(batch *jit.Batch) {
		if k == nil {
			k = s.compile("product.wgsl", fmt.Sprintf("op=%s type=%s", op, upper(a.Type())))
		}
		batch.Dispatch(k, jit.Threads(int(params.Count)), args)
	}
}

// anyTensor is tensor for quantized types too.
func (s *Session) anyTensor(typ kernels.Type, shape ...int) kernels.Tensor {
	if typ.BlockLength() == 1 {
		return s.tensor(typ, shape...)
	}
	return s.ownTensor(typ, shape...)
}

// ownTensor returns random values of any type in a buffer of their own, which lasts as long as the case.
func (s *Session) ownTensor(typ kernels.Type, shape ...int) kernels.Tensor {
	t, err := kernels.New(s.dev, typ, shape...)
	if s.fail(err); err != nil {
		return t
	}
	s.owned = append(s.owned, t)
	if s.noise == nil {
		s.noise = s.randomBuffer(s.elements)
	}
	// Each half of these words is a sound scale, wherever the layout has its scales.
	b, size, source := s.dev.Batch(), t.Buffer().Size(), s.noise
	for at := int64(0); at < size; at += source.Size() {
		length := min(source.Size(), size-at)
		b.Copy(t.Buffer().Range(at, length), source.Range(0, length))
	}
	s.fail(b.Submit())
	return t
}

func (s *Session) indices(values ...int32) kernels.Tensor {
	t, err := kernels.Upload(s.dev, kernels.I32, values, len(values))
	s.fail(err)
	s.owned = append(s.owned, t)
	return t
}

// product is a case of MUL_MAT. The weights have the batch [outer, inner], and each of their
// matrices meets spread of x. Zero means one.
type product struct {
	typ                  kernels.Type
	m, n, k              int
	outer, inner, spread int
	// Both inputs are stored with their rows before their inner axis, or with this row stride.
	interleaved bool
	pitch       int
	exact       bool
}

func (p product) name() string {
	name := fmt.Sprintf("type=%s,m=%d,n=%d,k=%d", p.typ, p.m, p.n, p.k)
	if p.outer*p.inner*p.spread > 1 {
		name += fmt.Sprintf(",batch=%s,spread=%d", shapeName([]int{p.outer, p.inner}), p.spread)
	}
	if p.interleaved {
		name += ",interleaved"
	}
	if p.pitch > p.k {
		name += fmt.Sprintf(",pitch=%d", p.pitch)
	}
	if p.exact {
		name += ",exact"
	}
	return name
}

func (p product) input(s *Session, typ kernels.Type, inner, rows int) (t kernels.Tensor, strides [3]uint32) {
	if p.interleaved {
		t = s.anyTensor(typ, p.outer, rows, inner, p.k).Permute(0, 2, 1, 3)
	} else {
		t = s.anyTensor(typ, p.outer, inner, rows, p.pitch).Slice(3, 0, p.k)
	}
	for axis, stride := range t.Strides()[:max(len(t.Strides())-1, 0)] {
		strides[axis] = uint32(stride)
	}
	return t, strides
}

func (p product) asCase() Case {
	p.outer, p.inner, p.spread, p.pitch = max(p.outer, 1), max(p.inner, 1), max(p.spread, 1), max(p.pitch, p.k)
	record := kernels.MulMat
	if p.exact {
		record = kernels.MulMatExact
	}
	return Case{Op: kernels.OpMulMat, Name: p.name(), setUp: func(s *Session) work {
		inner := p.inner * p.spread
		weights, aStrides := p.input(s, p.typ, p.inner, p.m)
		x, bStrides := p.input(s, f32, inner, p.n)
		dst := s.tensor(f32, p.outer, inner, p.n, p.m)
		params := &productParams{aStrides, bStrides, uint32(p.m), uint32(p.n), uint32(inner), uint32(p.spread), uint32(p.k), uint32(dst.Len())}
		w := work{record: func(b *jit.Batch) { record(b, dst, weights, x) }, bytes: bytesOf(dst, weights, x), flops: 2 * dst.Len() * p.k}
		if p.typ.BlockLength() <= q4.BlockLength() { // The baseline reads no longer blocks.
			w.baseline = s.naive(kernels.OpMulMat, params, dst, weights, x)
		}
		return w
	}}
}

// largeProducts are those of a language model, then odd sizes and huge batches.
func largeProducts() []product {
	var all []product
	for _, typ := range []kernels.Type{f32, f16, q8, q4} {
		for _, n := range []int{1, 2, 3, 4, 5, 8, 512} {
			all = append(all, product{typ: typ, m: 4096, n: n, k: 14336})
		}
	}
	for _, typ := range []kernels.Type{kernels.Q4_K, kernels.Q6_K} {
		all = append(all, product{typ: typ, m: 65536, n: 1, k: 4096}, product{typ: typ, m: 4096, n: 512, k: 14336})
	}
	return append(all,
		product{typ: f32, m: 4096, n: 4096, k: 4096},
		product{typ: f16, m: 4096, n: 4096, k: 4096},
		product{typ: f16, m: 65536, n: 1, k: 4096},
		product{typ: q4, m: 65536, n: 1, k: 4096},
		product{typ: f32, m: 4095, n: 1, k: 4097},
		product{typ: f16, m: 4095, n: 3, k: 4097},
		product{typ: q4, m: 4099, n: 1, k: 4128},
		product{typ: f32, m: 1023, n: 1025, k: 1027},
		product{typ: f16, m: 4097, n: 33, k: 4095},
		product{typ: q8, m: 2880, n: 32, k: 2880},
		product{typ: q4, m: 576, n: 512, k: 576},
		product{typ: f16, m: 16416, n: 1, k: 128, inner: 8, spread: 4, interleaved: true},
		product{typ: f16, m: 128, n: 1, k: 16416, inner: 8, spread: 4, pitch: 32832},
		product{typ: f16, m: 2, n: 1, k: 3, outer: 1024, inner: 128},
		product{typ: f16, m: 2, n: 3, k: 4, outer: 1024, inner: 128},
		product{typ: f16, m: 2, n: 1, k: 3, inner: 131072, interleaved: true},
		product{typ: f16, m: 2, n: 1, k: 3, inner: 131072, pitch: 64},
	)
}

func smallProducts() []product {
	var all []product
	for _, typ := range []kernels.Type{f32, f16, q8, q4} {
		all = append(all, product{typ: typ, m: 512, n: 1, k: 1024}, product{typ: typ, m: 256, n: 4, k: 1024}, product{typ: typ, m: 128, n: 128, k: 256})
	}
	return append(all,
		product{typ: f32, m: 127, n: 129, k: 131},
		product{typ: f16, m: 2, n: 3, k: 4, outer: 64, inner: 128},
	)
}

func productCases(s *Session) []Case {
	products := largeProducts()
	if s.software {
		products = smallProducts()
	}
	// If the features can't be learnt, the first case reports why.
	features, _ := s.dev.Features(s.ctx)
	limits := s.dev.Limits()
	var cases []Case
	for _, p := range products {
		// The baseline binds its inputs whole.
		if int64(p.typ.Bytes(max(p.k, p.pitch)*p.m*max(p.inner, 1))) > min(limits.StorageBindingSize, limits.BufferSize) {
			continue
		}
		cases = append(cases, p.asCase())
		if p.exact = true; features.SubgroupMatrix && p.typ != f32 && p.n > 16 {
			cases = append(cases, p.asCase())
		}
	}
	return cases
}

// rowCases move half of a table's rows, in a random order.
func rowCases(s *Session) []Case {
	rows, columns := s.matrix()
	newCase := func(op kernels.Op, typ kernels.Type) Case {
		name := fmt.Sprintf("type=%s,table=%s,rows=%d", typ, shapeName([]int{2 * rows, columns}), rows)
		return Case{Op: op, Name: name, setUp: func(s *Session) work {
			order := make([]int32, rows)
			for i, row := range rand.New(rand.NewPCG(1, 1)).Perm(2 * rows)[:rows] {
				order[i] = int32(row)
			}
			indices := s.indices(order...)
			table, moved := s.anyTensor(typ, 2*rows, columns), s.freshTensor(f32, rows*columns).Reshape(rows, columns)
			params := &productParams{M: uint32(columns), N: uint32(rows), Count: uint32(moved.Len())}
			w := work{bytes: bytesOf(moved, indices) + bytesOf(table)/2}
			if op == kernels.OpGetRows {
				w.record, w.baseline = func(b *jit.Batch) { kernels.GetRows(b, moved, table, indices) }, s.naive(op, params, moved, table, indices)
			} else {
				// The baseline always stores f32.
				wide := s.tensor(f32, 2*rows, columns)
				w.record, w.baseline = func(b *jit.Batch) { kernels.SetRows(b, table, moved, indices) }, s.naive(op, params, wide, moved, indices)
			}
			return w
		}}
	}
	var cases []Case
	for _, op := range []kernels.Op{kernels.OpGetRows, kernels.OpSetRows} {
		for _, typ := range []kernels.Type{f32, f16, q8, q4} {
			cases = append(cases, newCase(op, typ))
		}
	}
	return cases
}
