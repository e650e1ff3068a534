package browser

import (
	"testing"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/drivertest"
)

func load(tb testing.TB) driver.Runtime {
	tb.Helper()
	runtime, err := Load()
	if err != nil {
		tb.Fatal(err)
	}
	return runtime
}

func TestConformance(t *testing.T) { drivertest.Run(t, load(t)) }

func BenchmarkDriver(b *testing.B) { drivertest.Benchmark(b, load(b)) }
