package bench

import (
	"errors"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

// A baseline that did less than the kernel would flatter nobody, and one that did other work would mislead.
func TestElementwiseBaselinesDoTheSameWork(t *testing.T) {
	dev, err := jit.Open(jit.Options{CacheDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = dev.Close() })
	s := NewSession(t.Context(), dev)
	s.elements = 2048
	for _, c := range []Case{
		binaryCase(kernels.OpSub, kernels.Sub, f32, "", permuted([]int{5, 7}, 1, 0), dense(5)),
		copyCase(kernels.OpCopy, f16, f16, "", trimmed(9, 7, 1), nil),
	} {
		w := s.setUp(c.setUp)
		dst := kernels.View(s.arenas[s.next-1], 0, kernels.I32, 64)
		var results [2]string
		for i, record := range []func(*jit.Batch){w.record, w.baseline} {
			b := dev.Batch()
			kernels.Fill(b, dst, -1)
			record(b)
			s.fail(b.Submit())
			bytes, err := kernels.Read[byte](t.Context(), dst)
			s.fail(err)
			results[i] = string(bytes)
		}
		if s.err != nil || results[0] != results[1] || results[0][:4] == "\xff\xff\xff\xff" {
			t.Errorf("%s: the kernel gave %x and the baseline %x (%v)", c.Op, results[0], results[1], s.err)
		}
	}
}

func TestProgramsRun(t *testing.T) {
	dev, err := jit.Open(jit.Options{CacheDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = dev.Close() })
	s := NewSession(t.Context(), dev)
	for _, c := range []Case{decoder{"tiny", 64, 96, 1, 4, 2, 10}.caseOf(8), sharpenCase(5, 6), diffusionCase(7), varianceCase(9, 5)} {
		b := dev.Batch()
		s.setUp(c.setUp).record(b)
		if err := errors.Join(s.err, b.Submit(), dev.Wait(t.Context())); err != nil {
			t.Errorf("%s: %v", c.Name, err)
		}
	}
}
