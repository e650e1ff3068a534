package jit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl"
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
	lacks, err := d.probes.Lacking(ctx, wgsl.Float16|wgsl.Subgroups)
	if err != nil {
		return Features{}, err
	}
	f := Features{F16: lacks&wgsl.Float16 == 0, Subgroups: lacks&wgsl.Subgroups == 0}
	if f.Subgroups {
		f.MinSubgroupSize, f.MaxSubgroupSize = d.info.MinSubgroupSize, d.info.MaxSubgroupSize
	}
	f.SubgroupMatrix = f.F16 && f.Subgroups &&
		slices.Contains(d.info.SubgroupMatrices, driver.MatrixConfig{Component: "f16", Result: "f32", M: 16, N: 16, K: 16})
	return f, nil
}

func (d *Device) packsNearest(ctx context.Context) (bool, error) {
	if err := d.enter(); err != nil {
		return false, err
	}
	defer d.leave()
	return d.probes.PacksNearest(ctx)
}

// macros describes the device to templates.
func (d *Device) macros(ctx context.Context) ([]string, error) {
	f, err := d.Features(ctx)
	if err != nil {
		return nil, err
	}
	packsNearest, err := d.packsNearest(ctx)
	if err != nil {
		return nil, err
	}
	var macros []string
	define := func(name string, value any) { macros = append(macros, fmt.Sprintf("DEVICE_%s=%d", name, value)) }
	define("WORKGROUP_MEMORY", d.limits.WorkgroupMemory)
	define("WORKGROUP_THREADS", d.limits.WorkgroupThreads)
	define("WORKGROUPS_PER_AXIS", d.limits.WorkgroupsPerAxis)
	define("STORAGE_BUFFERS", d.limits.StorageBuffers)
	define("STORAGE_BINDING_SIZE", d.limits.StorageBindingSize)
	if d.info.Software {
		define("SOFTWARE", 1)
	}
	if packsNearest {
		define("PACKS_NEAREST", 1)
	}
	if f.F16 {
		define("F16", 1)
	}
	if f.Subgroups {
		define("SUBGROUPS", 1)
		define("MIN_SUBGROUP_SIZE", f.MinSubgroupSize)
		define("MAX_SUBGROUP_SIZE", f.MaxSubgroupSize)
	}
	if f.SubgroupMatrix {
		define("SUBGROUP_MATRIX", 1)
	}
	return macros, nil
}

func macroName(define string) string {
	name, _, _ := strings.Cut(define, "=")
	return name
}
