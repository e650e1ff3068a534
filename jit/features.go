package jit

import (
	"context"

	"github.com/prewgsl/prewgsl/internal/wgsl/instrument/marker"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// Features are the optional parts of WGSL that really compile on a device.
type Features struct {
	// F16 is native half precision. Without it, shaders that use f16 are lowered.
	F16       bool
	Subgroups bool
	// MinSubgroupSize and MaxSubgroupSize are zero if unknown.
	MinSubgroupSize, MaxSubgroupSize int
	// SubgroupMatrix is the 16×16×16 product of f16 matrices with f32 sums.
	SubgroupMatrix bool
}

// Features tries each feature that the runtime claims, since the built-in one claims too much.
func (d *Device) Features(ctx context.Context) (Features, error) {
	if err := d.enter(); err != nil {
		return Features{}, err
	}
	defer d.leave()
	f, err := d.probes.Features(ctx)
	return Features(f), err
}

// macros describes the device to templates.
func (d *Device) macros(ctx context.Context) ([]string, error) {
	if err := d.enter(); err != nil {
		return nil, err
	}
	defer d.leave()
	macros, err := d.probes.Macros(ctx, (*driver.Limits)(&d.limits))
	if d.checker != nil {
		macros = append(macros, marker.Macro+"=1")
	}
	return macros, err
}
