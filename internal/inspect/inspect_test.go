package inspect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/internal/template"
)

// FuzzInspect checks that nothing panics, and that a draft of declarations always parses.
func FuzzInspect(f *testing.F) {
	f.Add("//#variant op A B -> OP_{op}\n#if defined(OP_A) || X == 1\nconst a = N;\n#elif T != f16\n#else\n#error e\n#endif\n")
	f.Add("#ifdef OP_A\n#elif defined OP_B\n#else\n#endif\n#ifndef N\n#define N (1 + M)\n#endif\n#for I in 0..K\nvar A_##I = W;\n#endfor\n#if T == f16\n#endif")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := template.Parse("t", text)
		if err != nil {
			return
		}
		selection, err := Select(parsed, "", nil)
		if err != nil || selection.Exceeds(16) {
			return
		}
		var checker Checker
		if err := checker.Check(t.Context(), selection); err != nil {
			t.Fatal(err)
		}
		checker.Findings()
		for v := range selection.Variants {
			explanation, _ := Explain(v)
			if _, err := template.Parse("draft", strings.Join(explanation.Draft, "\n")); err != nil {
				t.Fatalf("the draft does not parse: %v", err)
			}
		}
	})
}

// BenchmarkCheck checks 1,000 distinct variants of a 10 KB shader.
func BenchmarkCheck(b *testing.B) {
	var text strings.Builder
	for _, axis := range []string{"A", "B", "C"} {
		fmt.Fprintf(&text, "//#variant %s 0 1 2 3 4 5 6 7 8 9\n", axis)
	}
	text.WriteString("@group(0) @binding(0) var<storage, read_write> data: array<f32>;\n")
	for i := 0; text.Len() < 10<<10; i++ {
		fmt.Fprintf(&text, `fn sum%d(n: u32, v: vec4<f32>) -> f32 {
    var total = 0.0;
    for (var i = 0u; i < n + A; i++) {
        total += dot(v, v) * f32(i * B) + data[i %% 16u];
    }
    return total + f32(C);
}
`, i)
	}
	parsed, err := template.Parse("t", text.String())
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		var checker Checker
		selection, _ := Select(parsed, "", nil)
		if err := checker.Check(b.Context(), selection); err != nil || checker.Variants != 1000 || len(checker.Findings()) > 0 {
			b.Fatal(checker.Findings())
		}
	}
}
