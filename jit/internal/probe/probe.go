// Package probe learns what a WebGPU runtime does with WGSL by trying it. One driver stands for
// different runtimes on different platforms, so its name says too little.
//
// Most probes are small shaders that the runtime only validates. The rest are parts of one kernel,
// which runs once.
package probe

import (
	"context"
	"embed"
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// probes holds a small shader for each feature that a runtime may refuse, under the feature's name.
//
//go:embed probes
var probes embed.FS

// alwaysLowered are the features that no runtime is asked about. The values of overrides travel in
// the text, since drivers take no pipeline constants. The other rewrites cost next to nothing, and most
// are for results that a runtime may leave to chance, where a probe could get the right one by luck.
const alwaysLowered = wgsl.Overrides | wgsl.SplitResults | wgsl.LoopVariables |
	wgsl.DivisionByZero | wgsl.SignedRemainder | wgsl.WideShifts | wgsl.WideBitFields | wgsl.Saturation

// claims are the WebGPU features that a device must have before a probe is worth trying.
// A claim alone proves nothing, since the built-in runtime claims an f16 that it can't compile.
var claims = map[wgsl.Features]string{wgsl.Float16: "shader-f16", wgsl.Subgroups: "subgroups"}

// Results runs each probe of one device when it is first needed, and remembers the answer. It is
// safe for concurrent use. Two goroutines may both validate a probe, which is harmless, and neither
// then depends on the other's context.
type Results struct {
	device  driver.Device
	info    driver.Info
	refused sync.Map // a bool for each feature

	running  sync.Mutex
	behavior *behavior
}

// New probes nothing yet.
func New(device driver.Device) *Results { return &Results{device: device, info: device.Info()} }

// Lacking returns those of the features that must be lowered for the device.
func (r *Results) Lacking(ctx context.Context, features wgsl.Features) (wgsl.Features, error) {
	var lacking wgsl.Features
	for feature := wgsl.Features(1); feature <= features; feature <<= 1 {
		if features&feature == 0 {
			continue
		}
		if lacks, err := r.lacks(ctx, feature); err != nil {
			return 0, err
		} else if lacks {
			lacking |= feature
		}
	}
	return lacking, nil
}

func (r *Results) lacks(ctx context.Context, feature wgsl.Features) (bool, error) {
	switch claim := claims[feature]; {
	case feature&alwaysLowered != 0, claim != "" && !slices.Contains(r.info.Features, claim):
		return true, nil
	case feature&foundByRunning != 0:
		found, err := r.run(ctx)
		return found.wrong&feature != 0, err
	case feature == wgsl.HalfPacking:
		// On Arm, Mesa 22's software driver aborts the process when it compiles these, so no probe can ask.
		return r.info.Software && runtime.GOARCH == "arm64", nil
	case feature == wgsl.LargeTables:
		// A GPU's compiler knows what to do with a constant table, if the runtime lets it through.
		refused, err := r.refuses(ctx, wgsl.ValueIndexing)
		return refused || r.info.Software, err
	case feature == wgsl.Subgroups:
		// Dawn has subgroups only with the directive, and wgpu only without it.
		if refused, err := r.refuses(ctx, wgsl.SubgroupsDirective); !refused {
			return false, err
		}
	}
	return r.refuses(ctx, feature)
}

// refuses says whether the runtime rejects the feature's probe.
func (r *Results) refuses(ctx context.Context, feature wgsl.Features) (bool, error) {
	if refused, known := r.refused.Load(feature); known {
		return refused.(bool), nil
	}
	source, err := probes.ReadFile("probes/" + feature.String() + ".wgsl")
	if err == nil {
		err = r.device.Validate(ctx, string(source))
	}
	_, refused := errors.AsType[*driver.CompileError](err)
	if err != nil && !refused {
		return false, err
	}
	r.refused.Store(feature, refused)
	return refused, nil
}
