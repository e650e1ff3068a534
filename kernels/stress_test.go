//go:build stress

package kernels

import (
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
		// Each bit chooses an operator, so no two expressions share a kernel. An odd factor shuffles them,
		// so that the caches hold code of the same length each time that the heap is measured.
		bits := i * 10_125 % (1 << 14)
		var text strings.Builder
		for bit := range 14 {
			text.WriteString([...]string{"x + ", "x - "}[bits>>bit&1])
		}
		Eval(b, x, text.String()+"x", Operands{"x": x})
		if err := b.Err(); err != nil {
			t.Fatal(err)
		}
		if i%500 != 0 {
			// lavapipe is slow only at a kernel's first launch, so most are built and never run.
			// Record waits for the pipeline, so none is still on its way when the heap is measured.
			program, err := b.Record()
			if err == nil {
				err = program.Release()
			}
			if err != nil {
				t.Fatal(err)
			}
		} else if err := b.Submit(); err != nil {
			t.Fatal(err)
		}
		if i == expressions/2 {
			whenFull = heap()
		}
	}
	atEnd := heap()
	t.Logf("the heap went from %d to %d bytes", whenFull, atEnd)
	if atEnd > whenFull+allowance || dev.Stats().Pipelines < expressions {
		t.Errorf("the heap went from %d to %d bytes over %d pipelines", whenFull, atEnd, dev.Stats().Pipelines)
	}
}
