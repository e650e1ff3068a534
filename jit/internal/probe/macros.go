package probe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// Features are the optional parts of WGSL that really compile. See jit.Features.
type Features struct {
	F16, Subgroups                   bool
	MinSubgroupSize, MaxSubgroupSize int
	SubgroupMatrix                   bool
}

// Features tries each feature that the runtime claims.
func (r *Results) Features(ctx context.Context) (Features, error) {
	lacks, err := r.Lacking(ctx, wgsl.Float16|wgsl.Subgroups)
	if err != nil {
		return Features{}, err
	}
	f := Features{F16: lacks&wgsl.Float16 == 0, Subgroups: lacks&wgsl.Subgroups == 0}
	if f.Subgroups {
		f.MinSubgroupSize, f.MaxSubgroupSize = r.info.MinSubgroupSize, r.info.MaxSubgroupSize
	}
	f.SubgroupMatrix = f.F16 && f.Subgroups &&
		slices.Contains(r.info.SubgroupMatrices, driver.MatrixConfig{Component: "f16", Result: "f32", M: 16, N: 16, K: 16})
	return f, nil
}

// Macros describes the device, under these limits, to templates.
func (r *Results) Macros(ctx context.Context, limits *driver.Limits) ([]string, error) {
	f, err := r.Features(ctx)
	if err != nil {
		return nil, err
	}
	packsNearest, err := r.PacksNearest(ctx)
	if err != nil {
		return nil, err
	}
	var macros []string
	define := func(name string, value any) { macros = append(macros, fmt.Sprintf("DEVICE_%s=%d", name, value)) }
	define("WORKGROUP_MEMORY", limits.WorkgroupMemory)
	define("WORKGROUP_THREADS", limits.WorkgroupThreads)
	define("WORKGROUPS_PER_AXIS", limits.WorkgroupsPerAxis)
	define("STORAGE_BUFFERS", limits.StorageBuffers)
	define("STORAGE_BINDING_SIZE", limits.StorageBindingSize)
	if r.info.Software {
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

// WithMacros adds those of the macros that v doesn't set itself.
func WithMacros(v prewgsl.Variant, macros []string) (prewgsl.Variant, error) {
	own := v.Defines()
	return v.With(slices.DeleteFunc(macros, func(macro string) bool {
		return slices.ContainsFunc(own, func(define string) bool { return macroName(define) == macroName(macro) })
	})...)
}

func macroName(define string) string {
	name, _, _ := strings.Cut(define, "=")
	return name
}
