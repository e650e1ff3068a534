//go:build cgo

package builtin

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/drivertest"
)

func TestConformance(t *testing.T) { drivertest.Run(t, linked()) }

func BenchmarkDriver(b *testing.B) { drivertest.Benchmark(b, linked()) }

// Neither an abort nor a silent fall back to OpenGL.
func TestNoVulkanSaysWhatToInstall(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems have another backend")
	}
	absent := filepath.Join(t.TempDir(), "absent.json")
	t.Setenv("VK_ICD_FILENAMES", absent)
	t.Setenv("VK_DRIVER_FILES", absent)
	if _, err := linked().Open(""); !errors.Is(err, driver.ErrNoAdapter) || !strings.Contains(err.Error(), "mesa-vulkan-drivers") {
		t.Errorf("got %v", err)
	}
}

func TestOpenIsSilent(t *testing.T) {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestConformance$/^Limits$")
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "MESA_") && !strings.HasPrefix(variable, "NODEVICE_") {
			child.Env = append(child.Env, variable)
		}
	}
	var stderr strings.Builder
	child.Stderr = &stderr
	if err := child.Run(); err != nil || stderr.Len() > 0 {
		t.Errorf("%v, and on stderr: %s", err, &stderr)
	}
}
