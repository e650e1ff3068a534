package jit

import (
	"errors"
	"fmt"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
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

// These are WebGPU's names for the values above.
var (
	filterNames     = [...]string{"nearest", "linear"}
	addressNames    = [...]string{"clamp-to-edge", "repeat", "mirror-repeat"}
	comparisonNames = [...]string{"", "less", "less-equal", "greater", "greater-equal", "equal", "not-equal"}
)

// bindSampler keeps the settings in the bound's size, with a byte for each.
func bindSampler(s *slot, arg any) (bound, error) {
	v, ok := arg.(Sampler)
	switch blends := max(v.Filter, v.MipFilter); {
	case !ok:
		return bound{}, fmt.Errorf("it is %s, so it needs a jit.Sampler, not a %T", s.Type, arg)
	case blends > Linear || max(v.U, v.V, v.W) > Mirror || v.Compare > NotEqual:
		return bound{}, fmt.Errorf("the sampler %+v has a setting that doesn't exist", v)
	case (v.Compare != 0) != (s.desc.Kind == driver.ComparisonSampler):
		return bound{}, fmt.Errorf("it is %s: a sampler_comparison needs Compare, and no other sampler takes it", s.Type)
	case blends == Linear && s.desc.Kind == driver.NonFilteringSampler:
		return bound{}, errors.New("it samples a texture of depths or integers, so its filters must be nearest")
	}
	return bound{size: int64(v.Filter) | int64(v.MipFilter)<<8 | int64(v.U)<<16 | int64(v.V)<<24 | int64(v.W)<<32 | int64(v.Compare)<<40}, nil
}

// sampler returns the device's one sampler with a bound's settings. They are few, and live until Close. It needs d.mu.
func (d *Device) sampler(settings int64) (*memory, error) {
	if m := d.samplers[settings]; m != nil {
		return m, nil
	}
	at := func(i int) uint8 { return uint8(settings >> (8 * i)) }
	handle, err := d.driver.NewSampler(driver.SamplerDesc{
		Filter: filterNames[at(0)], MipFilter: filterNames[at(1)],
		Address: [3]string{addressNames[at(2)], addressNames[at(3)], addressNames[at(4)]}, Compare: comparisonNames[at(5)],
	})
	if err != nil {
		return nil, err
	}
	if d.samplers == nil {
		d.samplers = map[int64]*memory{}
	}
	d.samplers[settings] = d.memoryOf(handle)
	return d.samplers[settings], nil
}
