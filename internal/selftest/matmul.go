package selftest

import (
	"fmt"
	"math"
	"slices"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func init() { suites = append(suites, productCases, productPitfalls, randomProducts) }

// The most normalised mean squared error, when the inputs are used as stored and when they are rounded to f16.
const (
	exactError   = 1e-10
	roundedError = 1e-6
)

// within judges by the squared error as a share of the squared result.
func within(most float64) judge {
	return func(got, want []float64) error {
		var wrong, total float64
		for i, exact := range want {
			if math.IsNaN(got[i]) || math.IsInf(got[i], 0) {
				return fmt.Errorf("element %d is %v, want %v", i, got[i], exact)
			}
			wrong, total = wrong+(got[i]-exact)*(got[i]-exact), total+exact*exact
		}
		if wrong > most*total {
			return fmt.Errorf("the NMSE is %.3g, over %.3g", wrong/total, most)
		}
		return nil
	}
}

// productOf is the reference. The operands have at least two axes.
func productOf(shape []int, weights, x stored) []float64 {
	batch := shape[:len(shape)-2]
	var want []float64
	left, right := newMatrixReader(weights), newMatrixReader(x)
	eachIndex(batch, func(index []int) {
		rows := left.read(index, batch)
		for _, column := range right.read(index, batch) {
			for _, row := range rows {
				sum := 0.0
				for k, value := range column {
					sum += row[k] * value
				}
				want = append(want, sum)
			}
		}
	})
	return want
}

type matrixReader struct {
	stored
	shape, strides, index []int
	rows                  [][]float64
}

func newMatrixReader(s stored) *matrixReader {
	m := &matrixReader{stored: s, shape: s.Shape(), strides: s.Strides()}
	m.index = make([]int, len(m.shape)-1)
	for range m.shape[len(m.shape)-2] {
		m.rows = append(m.rows, make([]float64, m.shape[len(m.shape)-1]))
	}
	return m
}

// read decodes the matrix that serves an index of the batch.
func (m *matrixReader) read(index, batch []int) [][]float64 {
	leading := len(m.shape) - 2
	spreadIndex(m.index, m.shape[:leading], index, batch)
	for i, row := range m.rows {
		m.index[leading] = i
		m.readRow(row, rowAt(m.Tensor, m.strides, m.index), m.strides[leading+1])
	}
	return m.rows
}

type productFunc func(b *jit.Batch, dst, weights, x kernels.Tensor)

// mulMatInto records one product and its reference.
func (r *rig) mulMatInto(record productFunc, most float64, dst kernels.Tensor, weights, x stored) {
	if record(r.batch, dst, weights.Tensor, x.Tensor); r.batch.Err() == nil {
		r.expect(dst, productOf(dst.Shape(), weights, x), within(most+lastPlace[dst.Type()]*lastPlace[dst.Type()]))
	}
}

func (r *rig) canRound() bool {
	features, err := r.dev.Features(r.ctx)
	r.batch.Fail(err)
	return features.SubgroupMatrix
}

// mulMat checks the product by each path that the device has.
func (r *rig) mulMat(weights, x stored) {
	if r.batch.Fail(weights.Err()); r.batch.Err() != nil {
		return
	}
	shape := x.Shape()
	result := ne{weights.Shape()[2], shape[2], shape[1], shape[0]}
	if !r.canRound() {
		r.mulMatInto(kernels.MulMat, exactError, r.output(f32, result), weights, x)
		return
	}
	exact := kernels.MulMatExact
	if weights.Type() == f32 {
		exact = kernels.MulMat
	}
	r.mulMatInto(exact, exactError, r.output(f32, result), weights, x)
	r.mulMatInto(kernels.MulMatRounded, roundedError, r.output(f32, result), weights, x)
}

// product is a case as ggml's tests describe it.
type product struct {
	a, b    kernels.Type
	m, n, k int
	// The weights have a batch of s, and x of s times r. Zero means ones.
	s, r [2]int
	// Both operands are stored with these axes swapped, or in rows that are kv long.
	per ne
	kv  int
}

func (p product) operand(r *rig, typ kernels.Type, n ne) stored {
	if p.kv > 0 {
		wide := r.anyInput(typ, ne{p.kv, n[1], n[2], n[3]})
		return wide.viewed(wide.Slice(3, 0, p.k))
	}
	t := r.anyInput(typ, ne{n[p.per[0]], n[p.per[1]], n[p.per[2]], n[p.per[3]]})
	return t.viewed(permuted(t.Tensor, p.per))
}

func (p product) asCase() Case {
	for i := range 2 {
		p.s[i], p.r[i] = max(p.s[i], 1), max(p.r[i], 1)
	}
	if p.per == (ne{}) {
		p.per = unpermuted
	}
	left, right := ne{p.k, p.m, p.s[0], p.s[1]}, ne{p.k, p.n, p.s[0] * p.r[0], p.s[1] * p.r[1]}
	return Case{
		Op: kernels.OpMulMat,
		Name: fmt.Sprintf("type_a=%s,type_b=%s,m=%d,n=%d,k=%d,bs=[%d,%d],nr=[%d,%d],per=%s,k_v=%d",
			p.a, p.b, p.m, p.n, p.k, p.s[0], p.s[1], p.r[0], p.r[1], p.per, p.kv),
		Large: left.count()+right.count() >= large || right.count()*p.m >= 32*large,
		build: func(r *rig) { r.mulMat(p.operand(r, p.a, left), p.operand(r, p.b, right)) },
	}
}

var weightTypes = []kernels.Type{f32, f16, q4, q8}

type pair = [2]int

func batchedProducts(a, b kernels.Type) []product {
	var all []product
	depths := []int{256, 4}
	if quantized(a) {
		depths = depths[:1]
	}
	for _, k := range depths {
		for _, n := range []int{1, 16} {
			for _, batch := range [][2]pair{
				{{1, 1}, {1, 1}}, {{1, 1}, {2, 1}}, {{1, 1}, {1, 2}}, {{3, 1}, {1, 1}}, {{3, 1}, {2, 1}},
				{{3, 2}, {1, 1}}, {{3, 2}, {2, 1}}, {{3, 2}, {1, 2}}, {{3, 2}, {2, 2}},
			} {
				all = append(all, product{a: a, b: b, m: 16, n: n, k: k, s: batch[0], r: batch[1]})
			}
		}
		all = append(all,
			product{a: a, b: b, m: 16, n: 4, k: k, s: pair{3, 2}, r: pair{2, 2}},
			product{a: a, b: b, m: 16, n: 4, k: k, s: pair{2, 3}, per: p0321})
		for _, n := range []int{1, 8, 16} {
			for _, per := range []ne{p0213, p0132, p0321} {
				all = append(all, product{a: a, b: b, m: 16, n: n, k: k, s: pair{2, 3}, per: per})
			}
		}
	}
	for _, n := range []int{1, 8, 16} {
		all = append(all, product{a: a, b: b, m: 16, n: n, k: 1024, s: pair{3, 2}})
	}
	return append(all, product{a: a, b: b, m: 16, n: 8, k: 256, s: pair{1536, 1}})
}

func sized(a, b kernels.Type, like product, sizes ...[3]int) []product {
	all := make([]product, len(sizes))
	for i, size := range sizes {
		like.a, like.b, like.m, like.n, like.k = a, b, size[0], size[1], size[2]
		all[i] = like
	}
	return all
}

// attentionProducts have the shapes and views of a cache of keys and values.
func attentionProducts() []product {
	var all []product
	for _, a := range []kernels.Type{f32, f16} {
		for _, s := range []pair{{1, 1}, {2, 1}, {4, 1}, {8, 1}, {1, 3}, {2, 3}, {4, 3}, {8, 3}} {
			for _, r := range []pair{{1, 1}, {4, 1}} {
				for e := range 2 {
					all = slices.Concat(all,
						sized(a, f32, product{s: s, r: r, per: p0213}, [3]int{1056 + e, 1, 128}, [3]int{1056 + e, 1, 129}),
						sized(a, f32, product{s: s, r: r, kv: 2112 + e}, [3]int{128, 1, 1056 + e}, [3]int{129, 1, 1056 + e}))
				}
			}
		}
	}
	return all
}

func otherProducts() []product {
	type size = [3]int
	var all []product
	for _, a := range weightTypes {
		for n := 2; n <= 9; n++ {
			all = append(all, product{a: a, b: f32, m: 16, n: n, k: 256})
		}
		all = append(all, product{a: a, b: f32, m: 1, n: 64, k: 256})
	}
	for _, m := range []int{1, 7, 8, 9, 16, 128, 512} {
		all = append(all, product{a: f32, b: f32, m: 1, n: m, k: 2048})
	}
	return slices.Concat(all,
		sized(q4, f32, product{}, size{2880, 32, 2880}, size{576, 512, 576}, size{1, 2048, 8192}),
		sized(q8, f32, product{}, size{2880, 32, 2880}, size{16, 1, 32}, size{6, 4096, 5120}),
		sized(f32, f32, product{s: pair{12, 1}}, size{64, 77, 77}),
		sized(f32, f32, product{}, size{64, 32, 80}),
		sized(f16, f32, product{s: pair{8, 1}}, size{64, 2, 128}),
		sized(f16, f32, product{s: pair{8, 1}, r: pair{4, 1}}, size{83, 2, 128}, size{64, 2, 64}, size{83, 2, 64}, size{64, 45, 128}, size{128, 45, 64}),
		sized(f16, f32, product{r: pair{4, 1}, per: p0213}, size{1056, 1, 193}, size{1056, 1, 67}),
		sized(f16, f32, product{}, size{64, 32, 80}),
		sized(f16, f16, product{}, size{64, 32, 65}, size{64, 32, 80}, size{64, 32, 588}),
		sized(f16, f16, product{s: pair{4, 1}}, size{64, 32, 80}),
		// These need more than 65,535 workgroups at one matrix each.
		sized(f16, f32, product{s: pair{128, 1024}}, size{2, 1, 3}, size{2, 3, 4}),
		sized(f16, f32, product{s: pair{131072, 1}, per: p0213}, size{2, 1, 3}),
		sized(f16, f32, product{s: pair{131072, 1}, kv: 64}, size{2, 1, 3}),
	)
}

// uncoveredProducts are what ggml's cases miss: large ragged tiles, transposes, bf16 and long sums.
func uncoveredProducts() []product {
	type size = [3]int
	return slices.Concat(
		sized(f32, f32, product{}, size{259, 131, 67}, size{260, 132, 1028}, size{2, 1, 3 << 20}, size{17, 17, 1 << 17}, size{2052, 2049, 36}),
		sized(f16, f32, product{}, size{515, 259, 333}, size{1024, 24, 520}, size{4099, 5, 1028}),
		sized(q4, f32, product{}, size{387, 130, 352}, size{4099, 1, 1056}, size{4099, 4, 1056}, size{4099, 7, 2560}, size{131, 13, 2560}),
		sized(q8, f16, product{}, size{387, 130, 352}, size{4099, 3, 1056}),
		sized(q4k, f32, product{}, size{131, 1, 2816}, size{131, 3, 768}, size{131, 70, 768}, size{2, 1, 1 << 16}),
		sized(q6k, f32, product{}, size{131, 1, 2816}, size{131, 3, 768}, size{131, 70, 768}, size{67, 1, 4096}),
		sized(q4k, f16, product{s: pair{2, 3}, r: pair{2, 1}, per: p0213}, size{19, 1, 512}),
		sized(q6k, f16, product{s: pair{2, 3}, r: pair{2, 1}, kv: 768}, size{19, 1, 512}),
		sized(bf16, bf16, product{}, size{70, 1, 260}, size{70, 40, 33}),
		sized(f32, f32, product{per: p1023}, size{300, 1, 2500}, size{70, 40, 33}),
		// Transposed rows load four at once, unless their number is odd.
		sized(f32, f16, product{per: p1023}, size{132, 68, 41}, size{133, 68, 5}, size{132, 67, 40}),
		sized(f16, f16, product{per: p1023}, size{132, 3, 2500}, size{4, 1, 68}),
		sized(f32, f32, product{}, size{132, 68, 4}),
		sized(f16, f32, product{per: p1023, s: pair{2, 1}}, size{301, 3, 100}),
	)
}

func productCases() []Case {
	var all []product
	for _, a := range weightTypes {
		all = slices.Concat(all, batchedProducts(a, f32), batchedProducts(a, f16))
	}
	var cases []Case
	for _, p := range slices.Concat(all, otherProducts(), attentionProducts(), uncoveredProducts()) {
		cases = append(cases, p.asCase())
	}
	return append(cases,
		Case{Op: kernels.OpMulMat, Name: "type_a=f32,type_b=f32,m=16,n=32,k=32,k_v=64,o=3", build: summedProducts},
		Case{Op: kernels.OpMulMat, Name: "type_a=f32,type_b=f32,m=32,n=4,k=96,bs=[3,2],src_overlap=1", build: func(r *rig) {
			both := r.anyInput(f32, dims(192, 32, 3, 2))
			r.mulMat(both.viewed(both.Slice(3, 0, 96)), both.viewed(both.Slice(3, 96, 192).Slice(2, 0, 4)))
		}})
}

func summedProducts(r *rig) {
	p := product{k: 32, kv: 64}
	weights, x := p.operand(r, f32, dims(32, 16)), p.operand(r, f32, dims(32, 32))
	total, term := r.output(f32, dims(16, 32)), r.output(f32, dims(16, 32))
	kernels.MulMat(r.batch, total, weights.Tensor, x.Tensor)
	for range 2 {
		r.mulMatInto(kernels.MulMat, exactError, term, weights, x)
		kernels.Add(r.batch, total, total, term)
	}
	want := r.values(term)
	for i := range want {
		want[i] *= 3
	}
	r.expect(total, want, within(exactError))
}

func productPitfalls() []Case {
	pitfall := func(name string, strict func(*jit.Options), build func(r *rig)) Case {
		return Case{Op: kernels.OpMulMat, Name: "pitfall=" + name, strict: strict, build: build}
	}
	longBatch := func(r *rig) { r.mulMat(r.anyInput(f32, dims(1, 1, 65537)), r.anyInput(f32, dims(1, 1, 65537))) }
	constant := func(r *rig, typ kernels.Type, n ne, value float64) stored {
		return r.plain(r.input(typ, n, value, value))
	}
	return []Case{
		pitfall("surplus_workgroups", nil, longBatch),
		pitfall("surplus_workgroups,folded", func(o *jit.Options) { o.Limits.WorkgroupsPerAxis = 30 }, func(r *rig) {
			longBatch(r)
			r.mulMat(r.anyInput(f16, dims(32, 64, 31)), r.anyInput(f32, dims(32, 64, 31)))
		}),
		pitfall("half_precision_sums", nil, func(r *rig) {
			dst := r.output(f32, dims(16, 16))
			kernels.MulMat(r.batch, dst, constant(r, f16, dims(4, 16), 200).Tensor, constant(r, f32, dims(4, 16), 100).Tensor)
			r.expect(dst, slices.Repeat([]float64{80000}, 256), nil)
			r.mulMat(constant(r, f16, dims(256, 256), 200), constant(r, f32, dims(256, 256), 100))
		}),
		pitfall("beyond_f16", nil, func(r *rig) {
			for _, size := range []float64{1e5, 1e30, 1e-30} {
				r.mulMat(r.anyInput(f16, dims(256, 256)), r.plain(r.input(f32, dims(256, 256), -size, size)))
				r.mulMat(r.plain(r.input(f32, dims(256, 256), -size, size)), r.anyInput(f32, dims(256, 256)))
			}
		}),
		pitfall("spread_over_a_permuted_batch", nil, func(r *rig) {
			x := r.anyInput(f32, dims(1024, 4, 4))
			r.mulMat(r.anyInput(q4, dims(1024, 4096)), x.viewed(permuted(x.Tensor, p0213)))
		}),
		pitfall("small_workgroups", func(o *jit.Options) { o.Limits.WorkgroupThreads = 64 }, func(r *rig) {
			r.mulMat(r.anyInput(q4, dims(192, 256)), r.anyInput(f32, dims(192, 12)))
		}),
		pitfall("empty_tensor", nil, func(r *rig) {
			r.mulMat(r.anyInput(f32, dims(0, 5)), r.anyInput(f32, dims(0, 3)))
			r.mulMat(r.anyInput(q4, dims(32, 0)), r.anyInput(f32, dims(32, 3)))
			r.mulMat(r.anyInput(f16, dims(4, 2)), r.anyInput(f32, dims(4, 0)))
		}),
		pitfall("aliased_operands", nil, func(r *rig) {
			x := r.anyInput(f32, dims(40, 40))
			r.mulMatInto(kernels.MulMat, exactError, x.Tensor, x, x)
		}),
		pitfall("over_the_binding_limit", func(o *jit.Options) { o.Limits.StorageBindingSize = 1000 }, func(r *rig) {
			r.mulMat(r.anyInput(f32, dims(700, 3)), r.anyInput(f32, dims(700, 2)))
			r.mulMat(r.anyInput(q8, dims(2080, 3)), r.anyInput(f32, dims(2080, 1)))
		}),
		pitfall("over_the_binding_limit,long_blocks", func(o *jit.Options) { o.Limits.StorageBindingSize = 4000 }, func(r *rig) {
			r.mulMat(r.anyInput(q4k, dims(2816, 5)), r.anyInput(f32, dims(2816, 1)))
			r.mulMat(r.anyInput(q6k, dims(2816, 5)), r.anyInput(f32, dims(2816, 1)))
		}),
	}
}

func randomProducts() []Case { return seeded(kernels.OpMulMat, 30, randomProduct) }

// randomPlace is a random view of a new tensor or, if their types agree, perhaps of home.
func (r *rig) randomPlace(typ kernels.Type, shape []int, home stored) stored {
	if home.Type() != typ || r.random.IntN(2) == 0 {
		home = r.anyInput(typ, dims(arenaLength))
	}
	if !quantized(typ) {
		return home.viewed(r.randomView(home.Tensor, shape))
	}
	// Rows of whole blocks, with the other axes in any order.
	last := len(shape) - 1
	strides, stride := make([]int, len(shape)), shape[last]+pick(r.random, 0, typ.BlockLength())
	strides[last] = 1
	for _, axis := range r.random.Perm(last) {
		strides[axis], stride = stride, stride*shape[axis]
	}
	return home.viewed(home.Strided(r.random.IntN((arenaLength-stride)/typ.BlockLength())*typ.BlockLength(), shape, strides))
}

// cramped reports whether the limits cut even small work into so many launches that it takes long.
func (r *rig) cramped() bool { return r.dev.Limits().StorageBindingSize < arenaLength }

// randomBatch returns up to three axes with at most room indices in all.
func (r *rig) randomBatch(room int) []int {
	if r.cramped() {
		room /= 16
	}
	batch := make([]int, r.random.IntN(4))
	for axis := range batch {
		batch[axis] = max(1, min(room, pick(r.random, 1, 2, 3, 4, 6)))
		room /= batch[axis]
	}
	return batch
}

func randomProduct(r *rig) {
	// Few types, since each mix is a shader to compile.
	types := pick(r.random, [2]kernels.Type{f32, f32}, [2]kernels.Type{f32, f32}, [2]kernels.Type{f16, f32}, [2]kernels.Type{q4, f32}, [2]kernels.Type{q8, f16})
	m, n, k := pick(r.random, 1, 4, 19, 68), pick(r.random, 1, 2, 7, 20, 67), pick(r.random, 1, 3, 32, 77, 260)
	if quantized(types[0]) {
		k = pick(r.random, 32, 96, 288)
	}
	if r.cramped() && m*n > 300 {
		m, n, k = min(m, 19), min(n, 20), min(k, 96)
	}
	batch := r.randomBatch(arenaLength / 3 / max(m*n, (k+blockLength)*max(m, n)))
	home := r.anyInput(pick(r.random, f32, f32, f32, f16), dims(arenaLength))
	dst := r.randomView(home.Tensor, slices.Concat(batch, []int{n, m}))
	weights := r.randomPlace(types[0], slices.Concat(r.divisors(batch), []int{m, k}), home)
	x := r.randomPlace(types[1], slices.Concat(pick(r.random, batch, batch, nil), []int{n, k}), home)
	if r.canRound() && r.random.IntN(2) == 0 {
		r.mulMatInto(kernels.MulMatRounded, roundedError, dst, weights, x)
	} else {
		r.mulMatInto(kernels.MulMatExact, exactError, dst, weights, x)
	}
}
