package jittest

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
)

const warmable = `
//#variant op ADD SUB -> OP_{op}
//#variant size (SMALL) LARGE -> {size}
//#param WG 1
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@compute @workgroup_size(WG) fn main() {
#ifdef OP_SUB
	data[0] -= AMOUNT(1u);
#else
	data[0] += AMOUNT(1u);
#endif
}
@compute @workgroup_size(1) fn other() { data[0] = 0u; }`

// useVariants compiles four variants, named in each way there is, and returns how many missed.
func (f Fixture) useVariants(t *prewgsl.Template) int64 {
	before := f.Stats().Misses
	const amount = "AMOUNT(x)=x + 2u"
	for _, use := range []struct {
		v    prewgsl.Variant
		opts []jit.Option
	}{
		{f.Variant(t, "op=ADD size=LARGE WG=2", amount), []jit.Option{jit.Entry("main")}},
		{f.Variant(t, "", "OP_SUB", amount), []jit.Option{jit.Entry("main"), jit.Evictable()}},
		{f.Variant(t, "", amount, "UNRELATED"), []jit.Option{jit.Entry("main")}},
		{f.Variant(t, "op=ADD", amount), []jit.Option{jit.Entry("other")}},
	} {
		_, err := f.Compile(f.T.Context(), t, use.v, use.opts...)
		f.Check(err)
	}
	return f.Stats().Misses - before
}

func TestWarmFromAShippedList(t *testing.T) {
	first, second := New(t, jit.Options{}), New(t, jit.Options{})
	if misses := first.useVariants(first.Parse(warmable)); misses != 4 {
		t.Fatalf("%d misses on a cold device", misses)
	}
	template := second.Parse(warmable + "// edited since")
	second.Check(second.Warm(t.Context(), append([]byte("\ufeff"), first.WarmList()...), template)())
	if misses := second.useVariants(template); misses != 0 {
		t.Errorf("%d misses after warming with %s", misses, first.WarmList())
	}
}

// Later releases have to read this list.
func TestWarmReportsEachFailureAndGoesOn(t *testing.T) {
	f := New(t, jit.Options{})
	template := f.Parse(warmable)
	err := f.Warm(t.Context(), []byte(`{"version": 1, "variants": [
		{"template": "gone.wgsl"},
		{"template": "test.wgsl", "variant": "op=MUL"},
		{"template": "test.wgsl", "variant": "op=ADD", "defines": ["AMOUNT(x)=x"], "entry": "main"}]}`), nil, template)()
	if err == nil || !strings.Contains(err.Error(), "gone.wgsl") || !strings.Contains(err.Error(), "MUL") || f.Stats().Pipelines != 1 {
		t.Errorf("got %v, and %+v", err, f.Stats())
	}
	for list, want := range map[string]string{"": "not a warm list", "[]": "not a warm list", `{"version": 2}`: "version 2"} {
		if err := f.Warm(t.Context(), []byte(list), template)(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", list, err)
		}
	}
}

func TestWarmStartRemembersAcrossRuns(t *testing.T) {
	opts := jit.Options{CacheDir: t.TempDir()}
	run := func(ctx context.Context, name string, use bool) (warmed, misses int64, err error) {
		f := New(t, opts)
		template := f.Parse(warmable)
		err = f.WarmStart(ctx, name, template)()
		warmed = f.Stats().Misses
		if use {
			misses = f.useVariants(template)
		}
		f.Check(f.Close())
		return warmed, misses, err
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for i, test := range []struct {
		ctx            context.Context
		name           string
		use            bool
		warmed, misses int64
	}{
		{t.Context(), "app", true, 0, 4},
		{cancelled, "app", false, 0, 0}, // a run that is cut short forgets nothing
		{t.Context(), "another app", false, 0, 0},
		{t.Context(), "app", true, 4, 0},
	} {
		warmed, misses, err := run(test.ctx, test.name, test.use)
		if warmed != test.warmed || misses != test.misses || !errors.Is(err, test.ctx.Err()) {
			t.Errorf("run %d: warmed %d, missed %d, %v", i, warmed, misses, err)
		}
	}

	// Entries that no longer compile are dropped.
	for _, wantErr := range []bool{true, false} {
		f := New(t, opts)
		if err := f.WarmStart(t.Context(), "app", f.Parse(CounterShader))(); (err != nil) != wantErr {
			t.Errorf("got %v", err)
		}
		f.Check(f.Close())
	}
}
