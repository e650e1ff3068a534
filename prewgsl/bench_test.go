package prewgsl_test

import (
	"fmt"
	"testing"

	"github.com/prewgsl/prewgsl/prewgsl"
)

// sample has about 300 bytes for each unit, half of them live.
func sample(units int) string {
	return declarations + numbered(units, `#define SIZE%d (WG * %d)
#if defined(OP_ADD) && WG > %[1]d %% 64
fn unit%[1]d(index: u32, value: f32) -> f32 {
    return value + data[index * SIZE%[1]d + params.offset]; // one line of work
}
#else
fn unit%[1]d(index: u32, value: f32) -> f32 { return value - data[index]; }
#endif
`)
}

func BenchmarkExpand(b *testing.B) {
	for _, units := range []int{10, 500, 5000} {
		text := sample(units)
		expand := func(t *prewgsl.Template) { must(t.Expand(must(t.Variant("op=ADD type=F32")))) }
		b.Run(fmt.Sprintf("parsed/%dKB", len(text)>>10), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			t := must(prewgsl.Parse("sample", text))
			for b.Loop() {
				expand(t)
			}
		})
		b.Run(fmt.Sprintf("with-parsing/%dKB", len(text)>>10), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				expand(must(prewgsl.Parse("sample", text)))
			}
		})
	}
}

func BenchmarkWarmKey(b *testing.B) {
	t := must(prewgsl.Parse("sample", declarations))
	for b.Loop() {
		must(t.Variant("op=ADD type=F32")).Key()
	}
}
