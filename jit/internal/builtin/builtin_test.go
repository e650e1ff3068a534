//go:build cgo

package builtin

import (
	"testing"

	"github.com/prewgsl/prewgsl/jit/internal/drivertest"
)

func TestConformance(t *testing.T) { drivertest.Run(t, linked()) }

func BenchmarkDriver(b *testing.B) { drivertest.Benchmark(b, linked()) }
