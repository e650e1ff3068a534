//go:build cgo

package dawn

import (
	"errors"
	"fmt"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/library"
	"github.com/prewgsl/prewgsl/jit/internal/wgpu"
)

var webgpuDawn = library.Library{Name: "webgpu_dawn", Variable: PathVariable, ErrNotInstalled: ErrNotInstalled}

// Load loads the library that PathVariable names, or else the one on the system's library path.
func Load() (driver.Runtime, error) { return webgpuDawn.Load(link) }

// newestFunctions came after the last changes to the structs and numbers that we use.
var newestFunctions = []string{"wgpuHasInstanceFeature", "wgpuComputePassEncoderSetImmediates", "wgpuTextureGetTextureBindingViewDimension"}

// link judges a library by its symbols alone. Dawn has no version to ask for, and a call through the
// wrong header could crash.
func link(lookup library.Symbols) (driver.Runtime, error) {
	switch {
	case lookup("wgpuGetVersion") != 0:
		return nil, errors.New("it is wgpu-native, which the native driver takes, and not Dawn")
	case lookup("wgpuDeviceTick") == 0:
		return nil, errors.New("it is not Dawn: it has no wgpuDeviceTick")
	case lookup("dawnProcSetProcs") != 0:
		return nil, errors.New("it is dawn_proc, which only forwards calls: name webgpu_dawn instead")
	}
	for _, name := range newestFunctions {
		if lookup(name) == 0 {
			return nil, fmt.Errorf("this Dawn is older than the standard webgpu.h: it has no %s", name)
		}
	}
	r := &wgpu.Runtime{Driver: "dawn", Version: "Dawn", ABI: wgpu.ABIDawn}
	return r, r.Link(lookup)
}
