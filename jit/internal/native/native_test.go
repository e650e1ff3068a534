//go:build cgo

package native

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/drivertest"
)

// installed skips the test without wgpu-native, unless this driver is the one under test.
func installed(tb testing.TB) driver.Runtime {
	tb.Helper()
	loaded, err := Load()
	if errors.Is(err, ErrNotInstalled) && os.Getenv("PREWGSL_DRIVER") != "native" {
		tb.Skip(err)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return loaded
}

func TestConformance(t *testing.T) { drivertest.Run(t, installed(t)) }

func BenchmarkDriver(b *testing.B) { drivertest.Benchmark(b, installed(b)) }

func TestNamedLibraryMustServe(t *testing.T) {
	notALibrary := filepath.Join(t.TempDir(), "text.so")
	if err := os.WriteFile(notALibrary, []byte("text"), 0o666); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		filepath.Join(t.TempDir(), "absent.so"): "absent.so",
		notALibrary:                             "text.so",
		fakeLibrary(t, "int other;"):            "not wgpu-native",
		fakeLibrary(t, version(0x19000202)):     "wgpu-native 25.0.2.2",
		fakeLibrary(t, version(0x1b000400)):     "has no wgpuCreateInstance",
	} {
		t.Setenv(PathVariable, path)
		if _, err := Load(); err == nil || errors.Is(err, ErrNotInstalled) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func version(number uint32) string {
	return fmt.Sprintf("unsigned wgpuGetVersion(void) { return %d; }", number)
}

func fakeLibrary(t *testing.T, source string) string {
	t.Helper()
	return drivertest.SharedLibrary(t, "libwgpu_native.so", source)
}
