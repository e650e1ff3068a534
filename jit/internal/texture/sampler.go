package texture

import (
	"encoding/binary"
	"errors"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// Sampler has the fields of a jit.Sampler in order, each as an index into its list of names. The last two bytes are zero.
type Sampler [8]uint8

const (
	filter = iota
	mipFilter
	addressU
	addressV
	addressW
	comparison
)

// These are WebGPU's names.
var (
	filterNames     = [...]string{"nearest", "linear"}
	addressNames    = [...]string{"clamp-to-edge", "repeat", "mirror-repeat"}
	comparisonNames = [...]string{"", "less", "less-equal", "greater", "greater-equal", "equal", "not-equal"}
)

// Fit reports why the sampler can't be bound to a slot of a kind.
func (s *Sampler) Fit(kind driver.SlotKind) error {
	switch blends := max(s[filter], s[mipFilter]); {
	case int(blends) >= len(filterNames), int(max(s[addressU], s[addressV], s[addressW])) >= len(addressNames), int(s[comparison]) >= len(comparisonNames):
		return errors.New("the sampler has a setting that doesn't exist")
	case (s[comparison] != 0) != (kind == driver.ComparisonSampler):
		return errors.New("a sampler_comparison needs Compare, and no other sampler takes it")
	case blends != 0 && kind == driver.NonFilteringSampler:
		return errors.New("it samples a texture of depths or integers, so its filters must be nearest")
	}
	return nil
}

// Number returns the settings as one number.
func (s *Sampler) Number() int64 { return int64(binary.LittleEndian.Uint64(s[:])) }

// SamplerDesc describes a sampler that fits some slot, given its [Sampler.Number].
func SamplerDesc(number int64) driver.SamplerDesc {
	var s Sampler
	binary.LittleEndian.PutUint64(s[:], uint64(number))
	return driver.SamplerDesc{
		Filter: filterNames[s[filter]], MipFilter: filterNames[s[mipFilter]], Compare: comparisonNames[s[comparison]],
		Address: [3]string{addressNames[s[addressU]], addressNames[s[addressV]], addressNames[s[addressW]]},
	}
}
