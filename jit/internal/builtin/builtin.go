package builtin

/*
// The runtime's archive has its own copies of the compiler's support functions, which the linker
// would give to all C code in the program. Those for _Float16 have another calling convention, and
// those for complex division overflow. Naming the real library ahead of the archive prevents that.
#cgo linux,!android LDFLAGS: -lgcc

#include <stdint.h>
#include "../wgpu/functions.h"

#define DECLARE(name) extern void wgpu##name(void);
STANDARD_FUNCTIONS(DECLARE) WGPU_FUNCTIONS(DECLARE)

#define ADDRESS(name) (uintptr_t)wgpu##name,
static uintptr_t function_address(int i) {
	const uintptr_t addresses[] = {STANDARD_FUNCTIONS(ADDRESS) WGPU_FUNCTIONS(ADDRESS) 0};
	return addresses[i];
}
*/
import "C"

import (
	_ "github.com/cogentcore/webgpu/wgpu" // links the runtime
	// The binding forgets to import these two, so `go mod vendor` would leave their archives out.
	_ "github.com/cogentcore/webgpu/wgpu/lib/linux/arm64"
	_ "github.com/cogentcore/webgpu/wgpu/lib/windows/arm64"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/library"
	"github.com/prewgsl/prewgsl/jit/internal/wgpu"
)

// Load returns the built-in runtime.
func Load() (driver.Runtime, error) { return linked(), library.CheckLoadable() }

func linked() *wgpu.Runtime {
	r := &wgpu.Runtime{Driver: "builtin", Version: "cogentcore/webgpu 0.23"}
	for i := C.int(0); C.function_address(i) != 0; i++ {
		r.Functions = append(r.Functions, uintptr(C.function_address(i)))
	}
	return r
}
