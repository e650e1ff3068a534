package jit

import (
	"context"

	"github.com/prewgsl/prewgsl/internal/wgsl"
)

// lower rewrites a module into the WGSL that the driver takes. The device is held open.
func (d *Device) lower(_ context.Context, module *wgsl.Module, entry *wgsl.EntryPoint) (*wgsl.Lowered, error) {
	return module.Lower(wgsl.Target{Entry: entry.Name})
}
