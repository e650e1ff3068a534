//go:build cgo

package native

import (
	"errors"
	"os"
	"testing"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/drivertest"
)

// library skips the test without wgpu-native, unless this driver is the one under test.
func library(tb testing.TB) driver.Runtime {
	tb.Helper()
	runtime, err := Load()
	if errors.Is(err, ErrNotInstalled) && os.Getenv("PREWGSL_DRIVER") != "native" {
		tb.Skip(err)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return runtime
}

func TestConformance(t *testing.T) { drivertest.Run(t, library(t)) }

func BenchmarkDriver(b *testing.B) { drivertest.Benchmark(b, library(b)) }
