package jit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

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

type features struct {
	mu    sync.Mutex
	known bool
	Features
}

// Features tries each feature that the runtime claims, since the built-in one claims too much.
func (d *Device) Features(ctx context.Context) (Features, error) {
	if err := d.enter(); err != nil {
		return Features{}, err
	}
	defer d.leave()
	f := &d.compiler.features
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.known {
		return f.Features, nil
	}

	var failure error
	compiles := func(claim, source string) bool {
		if !slices.Contains(d.info.Features, claim) {
			return false
		}
		err := d.driver.Validate(ctx, source)
		if _, rejected := errors.AsType[*driver.CompileError](err); !rejected {
			failure = errors.Join(failure, err)
		}
		return err == nil
	}
	const useSubgroups = "@compute @workgroup_size(1) fn main() { let sum = subgroupAdd(1u); }"
	f.F16 = compiles("shader-f16", "enable f16; var<private> half: f16;")
	f.Subgroups = compiles("subgroups", "enable subgroups;"+useSubgroups) || compiles("subgroups", useSubgroups)
	if f.Subgroups {
		f.MinSubgroupSize, f.MaxSubgroupSize = d.info.MinSubgroupSize, d.info.MaxSubgroupSize
	}
	f.SubgroupMatrix = f.F16 && f.Subgroups &&
		slices.Contains(d.info.SubgroupMatrices, driver.MatrixConfig{Component: "f16", Result: "f32", M: 16, N: 16, K: 16})
	f.known = failure == nil
	return f.Features, failure
}

// macros describes the device to templates.
func (d *Device) macros(ctx context.Context) ([]string, error) {
	f, err := d.Features(ctx)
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
	// WGSL lets pack2x16float round either way, and only a run can tell. selftest checks this claim.
	if d.info.Backend == "vulkan" && strings.HasPrefix(d.info.Adapter, "NVIDIA") {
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
