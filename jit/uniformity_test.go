package jit_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/jit/internal/jittest"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// The native runtimes would compile this shader, and it could then hang.
func TestCompileRefusesADivergentBarrier(t *testing.T) {
	f := jittest.New(t, jit.Options{})
	template := f.Parse("@compute @workgroup_size(64) fn main(@builtin(local_invocation_index) lane: u32) {\nif lane < 16 {\nworkgroupBarrier(); } }")
	_, err := f.Compile(t.Context(), template, f.Variant(template, ""))
	d, ok := errors.AsType[*prewgsl.Diagnostic](err)
	if !ok || d.Line != 3 || !strings.Contains(d.Message, "uniform control flow") || len(d.Related) != 2 || d.Related[0].Line != 2 {
		t.Fatalf("got %v", err)
	}
}
