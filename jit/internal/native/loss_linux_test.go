//go:build cgo

package native

import (
	"testing"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/drivertest"
)

func open(t *testing.T) driver.Device { return drivertest.Open(t, library(t)) }

func TestVulkanLoss(t *testing.T) { drivertest.RunVulkanLoss(t, open) }

func TestVulkanRefusal(t *testing.T) { drivertest.RunVulkanRefusal(t, open) }
