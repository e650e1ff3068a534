//go:build cgo

package builtin

import (
	"errors"
	"testing"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/drivertest"
)

func open(t *testing.T) driver.Device { return drivertest.Open(t, linked()) }

func TestVulkanLoss(t *testing.T) { drivertest.RunVulkanLoss(t, open) }

func TestVulkanRefusal(t *testing.T) { drivertest.RunVulkanRefusal(t, open) }

func TestVulkanLossOfAdoptedDevice(t *testing.T) { drivertest.RunVulkanLoss(t, openAdopted) }

func TestVulkanRefusalOfAdoptedDevice(t *testing.T) { drivertest.RunVulkanRefusal(t, openAdopted) }

// A second adoption stands in for the owner, who must not go on as if the refused work had run.
func TestRefusalLosesAnAdoptedDeviceForEveryone(t *testing.T) {
	drivertest.InstallLosingLayer(t)
	adapter, device := openWithBinding(t)
	defer device.Release()
	first, second := adopt(t, adapter, device), adopt(t, adapter, device)
	for i, user := range []driver.Device{first, second} {
		t.Setenv("LOSE_IN", []string{"memory", ""}[i])
		buffer, err := user.NewBuffer(16)
		if err == nil {
			err = user.Read(t.Context(), buffer, 0, make([]byte, 16))
		}
		if !errors.Is(err, driver.ErrLost) {
			t.Errorf("user %d got %v, want ErrLost", i, err)
		}
	}
}
