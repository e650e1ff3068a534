//go:build cgo

package builtin

import (
	"testing"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/drivertest"
)

func open(t *testing.T) driver.Device { return drivertest.Open(t, linked()) }

func TestVulkanLoss(t *testing.T) { drivertest.RunVulkanLoss(t, open) }

func TestVulkanRefusal(t *testing.T) { drivertest.RunVulkanRefusal(t, open) }

func TestVulkanLossOfAdoptedDevice(t *testing.T) {
	drivertest.RunVulkanLoss(t, func(t *testing.T) driver.Device {
		adapter, device := openWithBinding(t)
		defer device.Release() // the owner's own calls on a lost device would abort
		adopted, err := Adopt(adapter, device)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(adopted.Close)
		return adopted
	})
}
