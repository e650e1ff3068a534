package jit_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
)

const storeShader = `//#variant value 1 2 -> VALUE={value}u
//#variant unused A B
` + storeBody

const storeBody = `@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@compute @workgroup_size(1) fn main() { data[0] = VALUE; }`

func (f fixture) compile(t *prewgsl.Template, spec string, opts ...jit.Option) *jit.Kernel {
	f.T.Helper()
	k, err := f.Compile(f.T.Context(), t, f.Variant(t, spec), opts...)
	f.Check(err)
	return k
}

func (f fixture) expectStats(hits, misses, pipelines int64) {
	f.T.Helper()
	if s := f.Stats(); s.Hits != hits || s.Misses != misses || s.Pipelines != pipelines || s.CompileTime <= 0 {
		f.T.Errorf("stats are %+v, want %d hits, %d misses and %d pipelines", s, hits, misses, pipelines)
	}
}

func (f fixture) expectStores(k *jit.Kernel, want uint32) {
	f.T.Helper()
	data := f.Buffer(4)
	f.Check(f.Count(k, data, 0))
	f.ExpectWord(data, want)
}

func TestConcurrentRequestsCompileOnce(t *testing.T) {
	f := newFixture(t, jit.Options{})
	template := f.Parse(storeShader)
	v := f.Variant(template, "value=1 unused=A")
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() {
			if _, err := f.Compile(t.Context(), template, v); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	f.expectStats(15, 1, 1)
}

func TestVariantsWithTheSameCodeShareAPipeline(t *testing.T) {
	f := newFixture(t, jit.Options{})
	template := f.Parse(storeShader)
	f.expectStores(f.compile(template, "value=1 unused=A"), 1)
	f.expectStores(f.compile(template, "value=1 unused=B"), 1)
	f.expectStats(0, 2, 1)
	f.expectStores(f.compile(template, "value=2 unused=A"), 2)
	f.expectStores(f.compile(f.Parse(storeShader), "unused=A value=2"), 2)
	f.expectStats(1, 3, 2)
}

func TestKeysCoverIncludesThatOnlyTheDeviceOpens(t *testing.T) {
	f := newFixture(t, jit.Options{})
	for value := range uint32(2) {
		template, err := prewgsl.ParseFS(fstest.MapFS{
			"main.wgsl": {Data: []byte("#if DEVICE_WORKGROUP_THREADS >= 64\n#include \"part.wgsl\"\n#endif\n")},
			"part.wgsl": {Data: fmt.Appendf(nil, `@group(0) @binding(0) var<storage, read_write> data: u32;
				@compute @workgroup_size(1) fn main() { data = %du; }`, value+5)},
		}, "main.wgsl")
		f.Check(err)
		f.expectStores(f.compile(template, ""), value+5)
	}
}

func TestCompileErrorsNameTheTemplateLine(t *testing.T) {
	f := newFixture(t, jit.Options{})
	template, err := prewgsl.ParseFS(fstest.MapFS{
		"main.wgsl": {Data: []byte("//#variant op ADD SUB\n#include \"body.wgsl\"\n")},
		"body.wgsl": {Data: []byte("#if 0\n#endif\n@compute @workgroup_size(1) fn main() { let a = nope; }\n")},
	}, "main.wgsl")
	f.Check(err)
	_, err = f.Compile(t.Context(), template, f.Variant(template, "op=SUB"))
	if _, ok := errors.AsType[*prewgsl.Diagnostic](err); !ok {
		t.Fatalf("err = %v", err)
	}
	for _, want := range []string{"body.wgsl:3:49", "nope", "main.wgsl:2", "op=SUB"} {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("the error lacks %q:\n%v", want, err)
		}
	}
}

func TestEvictedPipelinesAreReleasedAndKeepWorking(t *testing.T) {
	f := newFixture(t, jit.Options{ParamSlots: 2})
	f.LimitEvictable(2)
	template := f.Parse("//#param VALUE 0u\n" + strings.Replace(storeBody, "= VALUE", "+= VALUE", 1))
	data, b := f.Buffer(4), f.Batch()
	var kernels []*jit.Kernel
	expectLive := func(want int) {
		t.Helper()
		live := slices.DeleteFunc(slices.Clone(kernels), func(k *jit.Kernel) bool { return !k.IsResident() })
		if len(live) != want {
			t.Errorf("%d pipelines are live, want %d", len(live), want)
		}
	}
	addAll := func() {
		for _, k := range kernels {
			b.Dispatch(k, jit.Groups(1), jit.Args{"data": data})
		}
	}
	for bit := range 5 {
		kernels = append(kernels, f.compile(template, fmt.Sprintf("VALUE=%du", 1<<bit), jit.Evictable()))
	}
	if kept := f.KeptKernels(); kept != 2 {
		t.Errorf("%d kernels are kept, want 2", kept)
	}
	expectLive(2)

	addAll()
	f.Check(b.Submit())
	expectLive(2)

	addAll()
	program, err := b.Record()
	f.Check(err)
	expectLive(5)
	f.Check(program.Run())
	f.Check(program.Release())
	expectLive(2)
	f.ExpectWord(data, 2*31)
}

func TestKernelDescribesItself(t *testing.T) {
	f := newFixture(t, jit.Options{})
	template := f.Parse(`override step = 1u;
@group(0) @binding(3) var<storage, read> unused: u32;
@group(1) @binding(0) var<uniform> turns: u32;
@group(0) @binding(0) var<storage, read_write> o: array<u32>;
@compute @workgroup_size(1) fn other() { _ = unused; }
@compute @workgroup_size(1) fn main() { for (var i = 0u; i < turns; i++) { o[0] += step + DEVICE_STORAGE_BUFFERS; } }`)
	k := f.compile(template, "", jit.Entry("main"), jit.Override("step", 4321))
	var got []string
	for _, b := range k.Bindings() {
		got = append(got, fmt.Sprintf("%d %d %s %s %s", b.Group, b.Binding, b.Name, b.Access, b.Type))
	}
	if want := []string{"0 0 o read_write array<u32>", "1 0 turns read u32"}; !slices.Equal(got, want) {
		t.Errorf("the bindings are %q, want %q", got, want)
	}
	if !k.Declares("unused") || k.Declares("step") {
		t.Error("the shader declares the binding unused, and no binding step")
	}
	code := k.Code()
	if !strings.Contains(code, fmt.Sprint(4321+f.Limits().StorageBuffers)) && !strings.Contains(code, "4321") || strings.Contains(code, "override") || strings.Contains(code, "fn other") {
		t.Errorf("the code isn't specialized:\n%s", code)
	}
	f.Check(f.Driver().Validate(t.Context(), code))
}

func warmLookup(f fixture) func() {
	template := f.Parse(storeShader)
	v, ctx := f.Variant(template, "value=1 unused=A"), f.T.Context()
	f.compile(template, "value=1 unused=A")
	return func() {
		if _, err := f.Compile(ctx, template, v); err != nil {
			f.T.Fatal(err)
		}
	}
}

func TestWarmLookupAllocatesNothing(t *testing.T) {
	if n := testing.AllocsPerRun(100, warmLookup(newFixture(t, jit.Options{}))); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkWarmLookup(b *testing.B) {
	lookUp := warmLookup(newFixture(b, jit.Options{}))
	b.ReportAllocs()
	for b.Loop() {
		lookUp()
	}
}
