//go:build stress

package kernels

import (
	"errors"
	"runtime"
	"strings"
	"testing"
)

// The driver's share of an evicted kernel is watched by jit's own stress test.
func TestStressDistinctExpressions(t *testing.T) {
	const expressions, allowance = 10_000, 2 << 20
	dev := openDevice(t)
	x, b := counting(t, dev, F32, 4), dev.Batch()
	heap := func() uint64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc
	}
	var whenFull uint64
	for i := range expressions {
		// Each bit of i chooses an operator, so no two expressions share a kernel.
		var text strings.Builder
		for bit := range 14 {
			text.WriteString([...]string{"x + ", "x - "}[i>>bit&1])
		}
		Eval(b, x, text.String()+"x", Operands{"x": x})
		if err := b.Err(); err != nil {
			t.Fatal(err)
		}
		if i%500 != 0 {
			b.Fail(errors.New("dropped")) // lavapipe is slow only at a kernel's first launch, so most are dropped
			_ = b.Submit()
		} else if err := b.Submit(); err != nil {
			t.Fatal(err)
		}
		if i == expressions/2 {
			whenFull = heap()
		}
	}
	if atEnd := heap(); atEnd > whenFull+allowance || dev.Stats().Pipelines < expressions {
		t.Errorf("the heap went from %d to %d bytes over %d pipelines", whenFull, atEnd, dev.Stats().Pipelines)
	}
}
