package checked_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/jit/internal/jittest"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// shader has its declarations on line 2, and its statements from line 4 on.
func shader(declarations, statements string) string {
	return "@group(0) @binding(0) var<storage, read_write> o: array<u32>;\n" + declarations +
		"\n@compute @workgroup_size(4) fn main(@builtin(global_invocation_id) id: vec3<u32>) { let i = id.x;\n" + statements + "\n}"
}

// run launches two workgroups, with 8 words in o and 60 in more.
func run(f jittest.Fixture, text string) error {
	k, err := f.Compile(f.T.Context(), f.Parse(text), prewgsl.Variant{})
	if err != nil {
		return err
	}
	b := f.Batch()
	b.Dispatch(k, jit.Groups(2), jit.Args{"o": f.Buffer(32), "more": f.Buffer(240)})
	return b.Submit()
}

// expect wants an error with each of the texts, or none if there are none.
func expect(t *testing.T, err error, want ...string) {
	t.Helper()
	if len(want) == 0 && err != nil {
		t.Errorf("got %v, want no error", err)
	}
	for _, text := range want {
		jittest.ExpectError(t, err, text)
	}
}

func TestFindings(t *testing.T) {
	const (
		items = "struct Item { at: vec3<f32>, m: mat2x2<f32> } struct Items { count: atomic<u32>, list: array<Item> } " +
			"@group(1) @binding(0) var<storage, read_write> more: Items;"
		tile = "var<workgroup> tile: array<u32, 4>;"
	)
	f := jittest.New(t, jit.Options{Checks: jit.CheckAll})
	for name, c := range map[string]struct {
		declarations, statements string
		want                     []string
	}{
		"buffer":            {"", "o[i + 3u] = 1u;", []string{"test.wgsl:4:1: error: out of bounds: thread (5, 0, 0) uses index 8 for o, whose length is 8", "in 3 threads"}},
		"constant index":    {"", "if i == 0u { o[8] = 1u; }", []string{"index 8 for o"}},
		"member":            {items, "more.list[i].at.x = 1.0;", []string{"thread (7, 0, 0) uses index 7 for more.list, whose length is 7"}},
		"constant table":    {"const T = array(1u, 2u);", "o[i] = T[i];", []string{"index 2 for T"}},
		"vector":            {"", "o[i] = id[i];", []string{"index 3 for id"}},
		"override":          {"override N = 2u; var<workgroup> t: array<atomic<u32>, N>;", "atomicAdd(&t[i], 1u);", []string{"index 2 for t"}},
		"pointer":           {"fn at(p: ptr<storage, array<u32>, read_write>, i: u32) -> u32 { return (*p)[i * 8u]; }", "_ = at(&o, i);", []string{"test.wgsl:2:", "index 8 for o,"}},
		"through a pointer": {items, "let p = &more; _ = (*p).list[0].m[i];", []string{"index 2 for more.list[0].m,"}},
		"pointer to a part": {"", "let p = &o[i + 1u];\n*p = 1u;", []string{"index 8"}},
		"short circuit":     {"", "if (i < 4u && o[i + 4u] == 0u) || i > 3u || o[i + 9u] == 0u { return; }", nil},
		"early return":      {"", "_ = o[i + 1u]; return;", []string{"index 8"}},
		"hidden names":      {"fn select() {} const checked_arena = 1u;", "let u32 = i; let arrayLength = checked_arena; select(); o[u32] = arrayLength;", nil},
		"head of a loop":    {"", "for (o[i] = 0u; o[i] < 3u; o[i]++) {}\n#assert o[i] == 3u", nil},
		"uniform index":     {"@group(0) @binding(1) var<storage> more: array<u32>;", "if more[more[0]] == 0u { workgroupBarrier(); }", nil},

		"the writer reads too":  {tile, "let own = tile[i % 4u];\nlet next = tile[(i + 1u) % 4u];\nif i == 3u { tile[3] = own + next; }", []string{"test.wgsl:6:", "thread (3, 0, 0) writes tile[3]", "test.wgsl:5:12: thread (2, 0, 0) reads"}},
		"whole array":           {"var<workgroup> t: array<u32, 40>;", "t[30u + i] = i;\nlet all = t;", []string{"race", "test.wgsl:4:", "test.wgsl:5:"}},
		"whole struct":          {items, "if i == 0u { more.list[2] = Item(); }\nif i == 5u { _ = more.list[2].m[1].y; }", []string{"writes more.list[2].m[1]", "another workgroup"}},
		"other members":         {items, "if i == 0u { more.list[2].at = vec3(1.0); }\nif i == 5u { more.list[2].m *= 2.0; } atomicAdd(&more.count, 1u);", nil},
		"components":            {"var<workgroup> v: vec4<u32>;", "v[i % 4u] = 1u;", []string{"one component of a vector"}},
		"wrong barrier":         {"", "o[i] = 1u; workgroupBarrier(); _ = o[i ^ 1u];", []string{"no storageBarrier"}},
		"storage barrier":       {"", "o[i] = 1u; storageBarrier(); _ = o[i ^ 1u];", nil},
		"past a barrier":        {"", "o[i] = 1u; storageBarrier(); _ = o[i ^ 4u];", []string{"a thread of workgroup"}},
		"barrier in the value":  {tile + " fn last() -> u32 { let v = tile[3]; workgroupBarrier(); return v; }", "tile[i % 4u] = last();", nil},
		"uniform load":          {tile, "tile[i % 4u] = 1u; if workgroupUniformLoad(&tile[1]) == 1u { tile[3u - i % 4u] = 2u; workgroupBarrier(); }", nil},
		"return skips barrier":  {tile + " fn f(i: u32) { workgroupBarrier(); tile[i] = 1u; if arrayLength(&o) > 0u { return; } workgroupBarrier(); }", "f(i % 4u); o[i] = tile[0];", []string{"race"}},
		"continue skips it too": {tile, "for (var n = 0; n < 2; n++) { o[i] = tile[0]; workgroupBarrier(); tile[i % 4u] = 1u; if n == 0 { continue; } workgroupBarrier(); }", []string{"race"}},

		"waived":             {"", "o[0] = o[i + 1u]; // unchecked(bounds, races): why not", nil},
		"waived another":     {"", "o[0] = i; // unchecked(bounds)", []string{"race"}},
		"waived on one line": {"", "_ = o[i + 1u]; // unchecked(bounds)\n_ = o[i + 2u];", []string{"test.wgsl:5:"}},

		"assertion":    {"", "#define LIMIT 6u\n#assert i <  LIMIT // a comment", []string{"test.wgsl:5:1: error: assertion failed in thread (6, 0, 0): i < LIMIT\n"}},
		"no condition": {"", "#assert i", []string{"test.wgsl:4:9", "condition", "bool"}},
		"no vector":    {"", `#print "{}", array(i)`, []string{"test.wgsl:4:14", "scalars and vectors"}},
	} {
		t.Run(name, func(t *testing.T) { expect(t, run(f, shader(c.declarations, c.statements)), c.want...) })
	}
}

func TestARaceBetweenSubgroupsInAShaderWithNoBarrier(t *testing.T) {
	text := shader("var<workgroup> tile: array<u32, 64>;", "tile[i % 64u] = i;\n_ = tile[63u - i % 64u];")
	err := run(jittest.New(t, jit.Options{Checks: jit.CheckRaces}), strings.Replace(text, "size(4)", "size(64)", 1))
	expect(t, err, "race", "test.wgsl:4:", "test.wgsl:5:")
}

func TestARaceAmongManyAccesses(t *testing.T) {
	f, own := jittest.New(t, jit.Options{Checks: jit.CheckRaces}), strings.Repeat("o[i] = 1u; ", 33)
	expect(t, run(f, shader("", own+"\nif i == 1u { _ = o[6]; }")), "thread (6, 0, 0) writes o[6], and thread (1, 0, 0) reads it")
}

func TestAFindingIsADiagnosticWithItsVariant(t *testing.T) {
	f := jittest.New(t, jit.Options{Checks: jit.CheckBounds})
	template := f.Parse("//#param STEP 1\n" + shader("", "#for N in 1..4\no[i * STEP * N] = 1u;\n#endfor"))
	k, err := f.Compile(t.Context(), template, f.Variant(template, "STEP=2"))
	f.Check(err)
	b := f.Batch()
	b.Dispatch(k, jit.Groups(2), jit.Args{"o": f.Buffer(32)})
	program := f.Record(b)
	for range 2 {
		err = program.Run()
		d, ok := errors.AsType[*prewgsl.Diagnostic](err)
		if !ok || d.Line != 6 || !strings.Contains(d.Variant, "STEP=2") || strings.Count(err.Error(), "error:") != 1 {
			t.Errorf("got %v, want one finding on line 6 of STEP=2", err)
		}
	}
}

func TestPrint(t *testing.T) {
	var printed strings.Builder
	f := jittest.New(t, jit.Options{Checks: jit.CheckAsserts, Printed: &printed})
	f.Check(run(f, shader("", `if i % 5u == 1u {
#print "{{i}} = {} */ \" %s \x1b", i
#print "{} {} {} {}\n", -i32(i), vec2(0.5, f32(i)), i > 1u, 7
}`)))
	const want = `test.wgsl:5: thread (1, 0, 0): {i} = 1 */ " %s �
test.wgsl:6: thread (1, 0, 0): -1 (0.5, 1) false 7
test.wgsl:5: thread (6, 0, 0): {i} = 6 */ " %s �
test.wgsl:6: thread (6, 0, 0): -6 (0.5, 6) true 7
`
	if printed.String() != want {
		t.Errorf("printed\n%s, want\n%s", &printed, want)
	}
	printed.Reset()
	f.Check(run(f, shader("", "for (var n = 0; n < 600; n++) {\n#print \"again\"\n}")))
	if text := printed.String(); strings.Count(text, "again") != 4096 || !strings.Contains(text, "dropped 704 more lines") {
		t.Errorf("the output ends in %q", text[max(len(text)-100, 0):])
	}
}

func TestTextures(t *testing.T) {
	f := jittest.New(t, jit.Options{Checks: jit.CheckBounds})
	texture, err := f.NewTexture(jit.TextureDesc{Format: "r32float", Width: 8, Height: 4, Layers: 2, Levels: 2})
	f.Check(err)
	const sampled, stored = "var t: texture_2d_array<f32>;", "var t: texture_storage_2d_array<r32float, write>;"
	for _, c := range []struct{ declaration, call, want string }{
		{sampled, "_ = textureLoad(t, vec2(i, 3), 1, 0);", ""},
		{sampled, "_ = textureLoad(t, vec2(i, 0), 1, 1);", "index 4 for the width of t, whose length is 4"},
		{sampled, "_ = textureLoad(t, vec2(0), 0, i);", "index 2 for the levels of t"},
		{stored, "textureStore(t, vec2(0, i32(i)), 0, vec4(1.0));", "index 4 for the height of t"},
		{stored, "textureStore(t, vec2(0), i, vec4(1.0));", "index 2 for the layers of t"},
	} {
		b, bound := f.Batch(), texture
		if c.declaration == stored {
			bound = texture.Level(0)
		}
		b.Dispatch(f.Kernel(shader("@group(0) @binding(1) "+c.declaration, c.call)), jit.Groups(2), jit.Args{"t": bound})
		if err := b.Submit(); c.want == "" {
			f.Check(err)
		} else {
			expect(t, err, "test.wgsl:4:", c.want)
		}
	}
}

func TestScratch(t *testing.T) {
	f := jittest.New(t, jit.Options{Checks: jit.CheckScratch})
	fill := f.Kernel(shader("", "o[i] = i;"))
	read := f.Kernel(shader("@group(0) @binding(1) var<storage> more: array<vec2<f32>>;", "o[i] = u32(more[i].y);"))
	o, source := f.Buffer(32), f.Buffer(64)
	readAfter := func(prepare func(b *jit.Batch, scratch *jit.Buffer)) error {
		b := f.Batch()
		scratch := b.Scratch(1024)
		prepare(b, scratch)
		b.Dispatch(read, jit.Groups(2), jit.Args{"o": o, "more": scratch.Range(256, 64)})
		return b.Submit()
	}
	fillWith := func(groups int) func(*jit.Batch, *jit.Buffer) {
		return func(b *jit.Batch, scratch *jit.Buffer) {
			b.Dispatch(fill, jit.Groups(groups), jit.Args{"o": scratch.Range(256, 64)})
		}
	}
	expect(t, readAfter(fillWith(4)))
	expect(t, readAfter(fillWith(3)), "test.wgsl:4:", "thread (6, 0, 0) reads more[6]")
	expect(t, readAfter(func(b *jit.Batch, scratch *jit.Buffer) { b.Copy(scratch.Range(256, 64), source) }))
	expect(t, readAfter(func(b *jit.Batch, scratch *jit.Buffer) {
		fillWith(4)(b, scratch)
		b.Recycle(scratch)
		b.Scratch(1024)
	}), "reads more[0]")
	read = f.Kernel(shader("@group(0) @binding(1) var<storage> more: array<u32>;", "o[i] = more[i]; // unchecked(scratch)"))
	expect(t, readAfter(fillWith(1)))
}

func TestLaunchesDoNotRaceWithEachOther(t *testing.T) {
	f := jittest.New(t, jit.Options{Checks: jit.CheckAll})
	k, o := f.Kernel(shader("@group(0) @binding(1) var<uniform> turn: u32;", "o[i ^ turn] += 1u;")), f.Buffer(32)
	counts, err := jit.Upload(f.Device, []uint32{2, 1, 1})
	f.Check(err)
	b, turn := f.Batch(), jit.NewVar[uint32](1)
	b.Dispatch(k, jit.Groups(1), jit.Args{"o": o, "turn": turn})
	b.Dispatch(k, jit.IndirectGroups(counts), jit.Args{"o": o, "turn": uint32(2)})
	program := f.Record(b)
	f.Check(program.Run())
	turn.Set(4)
	f.Check(program.Run())
	jittest.ExpectValues[uint32](f, o, 3, 3, 3, 3, 3, 3, 3, 3)
}

func TestTuningRunsUnderChecks(t *testing.T) {
	f := jittest.New(t, jit.Options{Checks: jit.CheckAll})
	template, o := f.Parse("//#param STEP 1 tune 2\n"+shader("", "o[i] = 1u; _ = o[i + 8u * (STEP - 1u)];")), f.Buffer(32)
	result, err := f.Tune(t.Context(), template, f.Variant(template, ""), jit.TuneJob{
		Launch: func(b *jit.Batch, k *jit.Kernel, _ prewgsl.Variant) { b.Dispatch(k, jit.Groups(2), jit.Args{"o": o}) },
	})
	if f.Check(err); result.Best.Variant.Key() != result.Default.Variant.Key() {
		t.Errorf("the candidate that is out of bounds won: %v", result)
	}
}

func TestWhatGoesUncheckedIsSaid(t *testing.T) {
	var printed strings.Builder
	f := jittest.New(t, jit.Options{Checks: jit.CheckRaces, Printed: &printed, Limits: jit.Limits{WorkgroupMemory: 16}})
	counts, err := jit.Upload(f.Device, []uint32{5000, 1, 1})
	f.Check(err)
	b := f.Batch()
	b.Dispatch(f.Kernel(shader("var<workgroup> tile: array<u32, 4>;", "tile[i % 4u] = i;")), jit.IndirectGroups(counts), nil)
	if f.Check(b.Submit()); !strings.Contains(printed.String(), "only some accesses to tile") {
		t.Errorf("printed %q", &printed)
	}
}

func TestAShaderWithEveryBindingIsRefused(t *testing.T) {
	t.Setenv("PREWGSL_CHECKED", "0")
	count := jittest.New(t, jit.Options{}).Limits().StorageBuffers
	var declarations, statements string
	for i := 1; i < count; i++ {
		declarations += fmt.Sprintf("@group(%d) @binding(%d) var<storage> b%d: u32; ", i%4, i/4, i)
		statements += fmt.Sprintf("o[i] += b%d; ", i)
	}
	err := run(jittest.New(t, jit.Options{Checks: jit.CheckAll}), shader(declarations, statements))
	if expect(t, err, "checked mode needs a storage buffer of its own", "test.wgsl:2:"); !errors.Is(err, jit.ErrOverLimit) {
		t.Errorf("%v is not ErrOverLimit", err)
	}
}

func TestTheEnvironmentTurnsItOn(t *testing.T) {
	text := shader("", "#assert i > 0u\no[i + 1u] = 1u;")
	t.Setenv("PREWGSL_CHECKED", "")
	f := jittest.New(t, jit.Options{})
	if expect(t, run(f, text)); strings.Contains(f.Kernel(text).Code(), "checked") {
		t.Errorf("the code has checks though they are off:\n%s", f.Kernel(text).Code())
	}
	t.Setenv("PREWGSL_CHECKED", "races, bounds")
	expect(t, run(jittest.New(t, jit.Options{}), text), "assertion", "bounds")
	t.Setenv("PREWGSL_CHECKED", "yes")
	_, err := jit.Open(jit.Options{})
	expect(t, err, `PREWGSL_CHECKED: "yes" is no check`)
}
