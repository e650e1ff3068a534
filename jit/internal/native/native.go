package native

/*
#include <stdint.h>
static uint32_t call_version(uintptr_t function) { return ((uint32_t (*)(void))function)(); }
*/
import "C"

import (
	"fmt"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/library"
	"github.com/prewgsl/prewgsl/jit/internal/wgpu"
)

var wgpuNative = library.Library{Name: "wgpu_native", Variable: PathVariable, ErrNotInstalled: ErrNotInstalled}

// Load loads the library that PathVariable names, or else the one on the system's library path.
func Load() (driver.Runtime, error) { return wgpuNative.Load(link) }

func link(lookup library.Symbols) (driver.Runtime, error) {
	// The ABI changes with each major version, so nothing else may be called first.
	getVersion := lookup("wgpuGetVersion")
	if getVersion == 0 {
		return nil, fmt.Errorf("it is not wgpu-native %d: it has no wgpuGetVersion", majorVersion)
	}
	v := uint32(C.call_version(C.uintptr_t(getVersion)))
	version := fmt.Sprintf("wgpu-native %d.%d.%d.%d", v>>24, v>>16&255, v>>8&255, v&255)
	if v>>24 != majorVersion {
		return nil, fmt.Errorf("it is %s, and version %d is needed", version, majorVersion)
	}
	r := &wgpu.Runtime{Driver: "native", Version: version, ABI: wgpu.ABI27}
	if err := r.Link(lookup); err != nil {
		return nil, err
	}
	return r, guardAgainstLoss(getVersion)
}

const majorVersion = 27
