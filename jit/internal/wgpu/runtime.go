package wgpu

// #include "shim.h"
import "C"

import "fmt"

// ABI is a version of webgpu.h.
type ABI int

// These are the versions that the shim can call.
const (
	ABI2024 ABI = C.ABI_2024 // wgpu-native, as the built-in runtime has it
	ABI27   ABI = C.ABI_27   // wgpu-native 27
	ABIDawn ABI = C.ABI_DAWN // the standard header, with Dawn's extensions
)

func (d *Device) abi() ABI { return ABI(d.c.runtime.abi) }

// Runtime is one copy of wgpu-native or of Dawn.
type Runtime struct {
	Driver  string // as in driver.Info
	Version string
	ABI     ABI
	// Functions has the addresses of those in functions.h, in order. One that the ABI lacks is zero.
	Functions []uintptr
}

// Link finds the functions of the runtime's ABI in a library, and calls none of them.
func (r *Runtime) Link(address func(symbol string) uintptr) error {
	r.Functions = make([]uintptr, C.FUNCTION_COUNT)
	for i := range r.Functions {
		isStandard, isDawns := i < C.fnSetLogLevel, i >= C.fnInstanceRequestAdapter
		if !isStandard && isDawns != (r.ABI == ABIDawn) {
			continue
		}
		name := C.GoString(C.shim_function_name(C.Function(i)))
		if r.Functions[i] = address(name); r.Functions[i] == 0 {
			return fmt.Errorf("this build of %s has no %s", r.Version, name)
		}
	}
	return nil
}

// feature is something that we ask for where an adapter has it.
type feature struct {
	name string // empty for a native feature that WebGPU counts as part of another
	code C.uint32_t
}

var (
	// The 2024 runtime also claims shader-f16, but compiles no shader that uses it.
	features2024 = []feature{
		{"timestamp-query", 3},
		{"bgra8unorm-storage", 10}, {"float32-filterable", 11}, {"", adapterFormats}, {"", norm16Formats},
	}
	features27 = []feature{
		{"timestamp-query", 3},
		{"shader-f16", 10},
		{"subgroups", 0x30021}, {"", 0x30023},
		{"bgra8unorm-storage", 12}, {"float32-filterable", 13}, {"", adapterFormats}, {"", norm16Formats},
	}
	featuresDawn = []feature{
		{"", dawnSynchronization},
		{"timestamp-query", 0x9}, {"shader-f16", 0xB}, {"subgroups", 0x12},
		{"chromium-experimental-subgroup-matrix", C.DAWN_SUBGROUP_MATRIX},
		{"bgra8unorm-storage", 0xD}, {"float32-filterable", 0xE}, {"texture-formats-tier1", 0x13}, {"texture-formats-tier2", 0x14},
	}
)

// These are the values of features that only one runtime has.
const (
	adapterFormats      = 0x30002 // Without it, no storage texture can be read.
	norm16Formats       = 0x3000B
	dawnSynchronization = 0x50004 // It lets one thread compile while another submits.
)

func (r *Runtime) features() []feature {
	return [...][]feature{ABI2024: features2024, ABI27: features27, ABIDawn: featuresDawn}[r.ABI]
}
