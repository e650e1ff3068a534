package drivertest

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

//go:embed testdata/losing_layer.c
var losingLayer string

// InstallLosingLayer puts testdata/losing_layer.c under every Vulkan device that the test opens.
func InstallLosingLayer(t *testing.T) {
	library := SharedLibrary(t, "layer.so", losingLayer)
	folder := filepath.Dir(library)
	manifest := fmt.Sprintf(`{"file_format_version": "1.0.0", "layer": {
		"name": "VK_LAYER_losing", "type": "GLOBAL", "library_path": %q, "description": "Loses the device",
		"api_version": "1.3.0", "implementation_version": "1",
		"functions": {"vkGetInstanceProcAddr": "losing_instance_lookup", "vkGetDeviceProcAddr": "losing_device_lookup"}}}`, library)
	if err := os.WriteFile(filepath.Join(folder, "layer.json"), []byte(manifest), 0o666); err != nil {
		t.Fatal(err)
	}
	t.Setenv("VK_LAYER_PATH", folder)
	t.Setenv("VK_INSTANCE_LAYERS", "VK_LAYER_losing")
	t.Setenv("LOSE_DESTROYED", os.DevNull)
}

// RunVulkanLoss has the Vulkan driver lose a device under each call that can find it out. Left to
// itself, wgpu would abort the process. open returns a device that lasts as long as its test.
func RunVulkanLoss(t *testing.T, open func(t *testing.T) driver.Device) {
	InstallLosingLayer(t)
	for _, way := range []string{"submit", "poll", "counter", "submit with fences", "poll with fences"} {
		for _, finder := range lossFinders {
			t.Run(way+"/"+finder.name, func(t *testing.T) { testVulkanLoss(t, open, way, finder.call) })
		}
	}
	t.Run("another device works", func(t *testing.T) {
		r := rig{open(t), t}
		j := r.job(add, 5)
		r.submit(j.Command)
		r.expectWord(j.data, 0, 5)
	})
}

// RunVulkanRefusal has the Vulkan driver run out of memory in a submit, which aborts wgpu too.
func RunVulkanRefusal(t *testing.T, open func(t *testing.T) driver.Device) {
	InstallLosingLayer(t)
	testVulkanLoss(t, open, "memory", lossFinders[0].call)
}

var lossFinders = []struct {
	name string
	call func(r rig, j job) error
}{
	{"Submit", func(r rig, j job) error { return r.Submit([]driver.Command{j.Command}) }},
	{"Wait", func(r rig, _ job) error { return r.Wait(r.tb.Context()) }},
	{"Read", func(r rig, j job) error { return r.Read(r.tb.Context(), j.data, 0, make([]byte, 4)) }},
	{"Write", func(r rig, _ job) error { return r.Write(r.buffer(1<<20), 0, make([]byte, 1<<20)) }},
	{"Release", func(r rig, j job) error { r.Release(j.amounts); return nil }},
	{"Close", nil},
}

func testVulkanLoss(t *testing.T, open func(t *testing.T) driver.Device, way string, find func(rig, job) error) {
	loseIn, withFences := strings.CutSuffix(way, " with fences")
	if withFences {
		t.Setenv("LOSE_TIMELINES", "1")
	}
	t.Setenv("LOSE_IN", "") // to be restored only after the device has closed
	destroyed := filepath.Join(t.TempDir(), "destroyed")
	t.Setenv("LOSE_DESTROYED", destroyed)
	t.Cleanup(func() {
		if _, err := os.Stat(destroyed); err != nil {
			t.Errorf("the lost device was not released: %v", err)
		}
	})
	r := rig{open(t), t}
	j := r.job(spin, 50000)
	r.submit(j.Command)
	r.expectWord(j.data, 0, 1)
	r.submit(j.Command)
	r.check(os.Setenv("LOSE_IN", loseIn)) //nolint:usetesting // t.Setenv would undo it before Close
	if find == nil {
		return
	}
	if err := find(r, j); err != nil && !errors.Is(err, driver.ErrLost) {
		t.Errorf("got %v, want ErrLost if anything", err)
	}
	r.expectLost(j)
}
