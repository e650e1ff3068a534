// Package texel lists WebGPU's uncompressed texture formats, and says how each lays out a texel.
package texel

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// Encoding is the meaning of a channel's bits.
type Encoding string

// The encodings, by the ending of their formats' names.
const (
	Unorm Encoding = "unorm"
	Snorm Encoding = "snorm"
	Uint  Encoding = "uint"
	Sint  Encoding = "sint"
	Float Encoding = "float"
)

// Format is one format. Each has a single value, so formats compare by pointer.
type Format struct {
	Name string
	// The host sees a texel as Channels numbers, each of ChannelBytes bytes and this Encoding. A packed
	// format is one Uint for it. A format whose bits WebGPU leaves open has no channels.
	Channels, ChannelBytes int
	Encoding               Encoding
	// SampleType is what a shader gets from it: "float", "sint", "uint" or "depth".
	SampleType string
	// Storage says that WGSL has storage textures of this format. Not every device does.
	Storage bool
	// SRGB says that the GPU turns its values into linear light, and BGR that blue comes first.
	SRGB, BGR bool
	// Packed says that several channels share the bits of one number.
	Packed bool
}

// Bytes returns the size of a texel.
func (f *Format) Bytes() int { return f.Channels * f.ChannelBytes }

// IsDepth reports whether the format holds depths.
func (f *Format) IsDepth() bool { return f.SampleType == "depth" }

func (f *Format) String() string { return f.Name }

var formats = listFormats()

func listFormats() map[string]*Format {
	all := map[string]*Format{}
	add := func(f Format) { all[f.Name] = &f }
	for bytes, encodings := range map[int][]Encoding{1: {Unorm, Snorm, Uint, Sint}, 2: {Unorm, Snorm, Uint, Sint, Float}, 4: {Uint, Sint, Float}} {
		for _, channels := range []string{"r", "rg", "rgba"} {
			for _, e := range encodings {
				f := Format{
					Name: channels + strconv.Itoa(8*bytes) + string(e), Channels: len(channels), ChannelBytes: bytes, Encoding: e,
					SampleType: "float", Storage: true,
				}
				if e == Uint || e == Sint {
					f.SampleType = string(e)
				}
				add(f)
			}
		}
	}
	for _, name := range []string{"rgba8unorm-srgb", "bgra8unorm", "bgra8unorm-srgb"} {
		f := *all["rgba8unorm"]
		f.Name, f.BGR, f.SRGB = name, name[0] == 'b', strings.HasSuffix(name, "srgb")
		f.Storage = !f.SRGB
		add(f)
	}
	for name, sampleType := range map[string]string{"rgb10a2uint": "uint", "rgb10a2unorm": "float", "rg11b10ufloat": "float", "rgb9e5ufloat": "float"} {
		add(Format{Name: name, Channels: 1, ChannelBytes: 4, Encoding: Uint, SampleType: sampleType, Storage: name != "rgb9e5ufloat", Packed: true})
	}
	add(Format{Name: "depth16unorm", Channels: 1, ChannelBytes: 2, Encoding: Unorm, SampleType: "depth"})
	add(Format{Name: "depth32float", Channels: 1, ChannelBytes: 4, Encoding: Float, SampleType: "depth"})
	add(Format{Name: "depth24plus", SampleType: "depth"})
	add(Format{Name: "depth24plus-stencil8", SampleType: "depth"})
	return all
}

// Names returns the names of all formats, sorted.
func Names() []string { return slices.Sorted(maps.Keys(formats)) }

// StorageNames returns the names that WGSL has as texel formats, sorted.
func StorageNames() []string {
	return slices.DeleteFunc(Names(), func(name string) bool { return !formats[name].Storage })
}

// Lookup returns the format that WebGPU calls name.
func Lookup(name string) (*Format, error) {
	if f := formats[name]; f != nil {
		return f, nil
	}
	return nil, fmt.Errorf("%q is not an uncompressed texture format, such as rgba8unorm or r32float%s", name, diag.Suggest(name, Names()))
}
