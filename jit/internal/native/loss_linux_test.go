//go:build cgo

package native

import (
	"testing"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/drivertest"
)

// opener looks for the library at once, so that a skip comes before any check is set up.
func opener(t *testing.T) func(*testing.T) driver.Device {
	runtime := installed(t)
	return func(t *testing.T) driver.Device { return drivertest.Open(t, runtime) }
}

func TestVulkanLoss(t *testing.T) { drivertest.RunVulkanLoss(t, opener(t)) }

func TestVulkanRefusal(t *testing.T) { drivertest.RunVulkanRefusal(t, opener(t)) }
