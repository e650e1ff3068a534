package tuning

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/x448/float16"

	"github.com/prewgsl/prewgsl/internal/texel"
	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// View is a part of a buffer as a kernel sees it.
type View struct {
	Offset, Size int64
	Type         *wgsl.Type
}

// ChannelType returns the type with which to view a texture's bytes. Only floats get any slack.
func ChannelType(f *texel.Format) *wgsl.Type {
	switch {
	case f.Encoding != texel.Float:
		return types.U32Type
	case f.ChannelBytes == 2:
		return types.F16Type
	}
	return types.F32Type
}

// floatFormat is a kind of float that outputs may hold.
type floatFormat struct {
	size      int
	tolerance float64
	decode    func([]byte) float32
}

var (
	formatF32 = floatFormat{4, 1e-4, func(b []byte) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(b)) }}
	formatF16 = floatFormat{2, 4e-3, func(b []byte) float32 { return float16.Frombits(binary.LittleEndian.Uint16(b)).Float32() }}
)

// FirstDifference returns the offset of the first value that differs too much, or -1.
// Floats get some slack, since tiles change the order of sums. The views say where they are.
func FirstDifference(want, got []byte, views []View, tolerance float64) int {
	if bytes.Equal(want, got) {
		return -1
	}
	typical := typicalFloat(want, views)
	for at := 0; at < len(want); at++ {
		if want[at] == got[at] {
			continue
		}
		format, start := floatAt(views, at, len(want))
		if format == nil {
			return at
		}
		w, g := float64(format.decode(want[start:])), float64(format.decode(got[start:]))
		slack := cmp.Or(tolerance, format.tolerance) * (math.Abs(w) + typical)
		near := math.Abs(w-g) <= slack && !math.IsInf(w, 0)
		if bothNaN := math.IsNaN(w) && math.IsNaN(g); !near && !bothNaN {
			return start
		}
		at = start + format.size - 1
	}
	return -1
}

// typicalFloat is the median size of a sample of the floats that aren't zero. A sum that nearly
// cancels is off by a share of this, not of itself. A mean would be lost to one mask of -1e30.
func typicalFloat(data []byte, views []View) float64 {
	const samples = 1024
	var sizes []float64
	for at := 0; at < len(data); at += len(data)/samples | 1 {
		if format, start := floatAt(views, at, len(data)); format != nil {
			if size := math.Abs(float64(format.decode(data[start:]))); size > 0 && !math.IsInf(size, 0) {
				sizes = append(sizes, size)
			}
		}
	}
	if len(sizes) == 0 {
		return 0
	}
	slices.Sort(sizes)
	return sizes[(len(sizes)-1)/2]
}

// floatAt returns the format and the start of the float that holds a byte, or nil.
func floatAt(views []View, at, length int) (*floatFormat, int) {
	for _, view := range views {
		offset := at - int(view.Offset)
		if offset < 0 || offset >= int(view.Size) {
			continue
		}
		if format := formatIn(view.Type, offset); format != nil && at-at%format.size+format.size <= length {
			return format, at - at%format.size
		}
	}
	return nil, 0
}

func formatIn(t *wgsl.Type, offset int) *floatFormat {
	switch t.Kind {
	case wgsl.F32:
		return &formatF32
	case wgsl.F16:
		return &formatF16
	case wgsl.Vector, wgsl.Matrix:
		return formatIn(t.Elem, 0)
	case wgsl.Array:
		return formatIn(t.Elem, offset%t.Stride())
	case wgsl.Struct:
		for _, field := range slices.Backward(t.Fields) {
			if field.Offset <= offset {
				return formatIn(field.Type, offset-field.Offset)
			}
		}
	}
	return nil
}
