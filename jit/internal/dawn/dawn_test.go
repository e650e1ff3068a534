//go:build cgo

package dawn

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/drivertest"
)

// installed skips the test unless this driver is the one under test, since Dawn may need another adapter.
func installed(tb testing.TB) driver.Runtime {
	tb.Helper()
	if os.Getenv("PREWGSL_DRIVER") != "dawn" {
		tb.Skip("PREWGSL_DRIVER is not dawn")
	}
	loaded, err := Load()
	if err != nil {
		tb.Fatal(err)
	}
	return loaded
}

func TestConformance(t *testing.T) { drivertest.Run(t, installed(t)) }

func BenchmarkDriver(b *testing.B) { drivertest.Benchmark(b, installed(b)) }

// The symbols of these libraries are data, so any call into them would crash.
func TestLibraryThatDoesNotFitIsRefused(t *testing.T) {
	for symbols, want := range map[string]string{
		"other":                              "not Dawn",
		"wgpuGetVersion, wgpuCreateInstance": "it is wgpu-native",
		"wgpuDeviceTick, dawnProcSetProcs":   "dawn_proc",
		"wgpuDeviceTick, wgpuCreateInstance": "older than the standard",
		"wgpuDeviceTick, wgpuCreateInstance, " + strings.Join(newestFunctions, ", "): "has no wgpuInstanceRelease",
	} {
		t.Setenv(PathVariable, drivertest.SharedLibrary(t, "libwebgpu_dawn.so", "int "+symbols+";"))
		if _, err := Load(); err == nil || errors.Is(err, ErrNotInstalled) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
