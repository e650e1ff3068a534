package jit

import (
	"fmt"

	"github.com/prewgsl/prewgsl/jit/internal/texture"
)

// Sampler says how a texture is sampled. Put it in [Args] as it is: there is nothing to make or release.
// The zero value takes the nearest texel, and clamps at the edges.
type Sampler struct {
	// Filter applies within a mip level, and MipFilter between two of them.
	Filter, MipFilter Filter
	// U, V and W say what lies beyond the edges along each axis.
	U, V, W Address
	// Compare is for a sampler_comparison, which needs it.
	Compare Comparison
}

// Filter says how texels are combined.
type Filter uint8

// The filters.
const (
	Nearest Filter = iota
	Linear
)

// Address says what a coordinate outside a texture stands for.
type Address uint8

// The address modes.
const (
	Clamp Address = iota
	Repeat
	Mirror
)

// Comparison is the test of a reference value against a depth.
type Comparison uint8

// The comparisons.
const (
	Less Comparison = iota + 1
	LessEqual
	Greater
	GreaterEqual
	Equal
	NotEqual
)

// bindSampler keeps the settings in the bound's size.
func bindSampler(s *slot, arg any) (bound, error) {
	v, ok := arg.(Sampler)
	if !ok {
		return bound{}, fmt.Errorf("it is %s, so it needs a jit.Sampler, not a %T", s.Type, arg)
	}
	settings := texture.Sampler{uint8(v.Filter), uint8(v.MipFilter), uint8(v.U), uint8(v.V), uint8(v.W), uint8(v.Compare)}
	return bound{size: settings.Number()}, settings.Fit(s.desc.Kind)
}

// sampler returns the device's one sampler with a bound's settings. They are few, and live until Close. It needs d.mu.
func (d *Device) sampler(settings int64) (*memory, error) {
	if m := d.samplers[settings]; m != nil {
		return m, nil
	}
	handle, err := d.driver.NewSampler(texture.SamplerDesc(settings))
	if err != nil {
		return nil, err
	}
	d.samplers[settings] = d.memoryOf(handle)
	return d.samplers[settings], nil
}
