package jit

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/fault"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

// Args gives each binding of a kernel its value, by the name of its variable in the shader:
//
//   - a *Buffer, a [Range], or a *Range, which lets one Args serve many dispatches without allocating;
//   - for a binding that the kernel only reads, a Go value (or a pointer to one) of the same
//     shape as the WGSL type, or a []byte that is already laid out;
//   - a [Bindable], such as a tensor;
//   - a *[Texture] or a [Sampler];
//   - a [Fault].
//
// Struct fields match by name, ignoring case and underscores, or by a `wgsl:"name"` tag. Fields
// named _ are skipped. Scalars are uint32, int32, float32, a [Var] of one of those, or a uint16
// that holds an f16. Vectors, matrices (by column) and arrays are Go arrays or slices.
// A vector can also be a struct with the fields X, Y, Z and W, or R, G, B and A.
// A vec3 in an array or a matrix may have a fourth element as padding.
//
// A buffer that the shader would misread is refused: one that ends in the middle of an array's
// element, or that was filled with Go numbers of a type that the binding doesn't hold.
//
// Names that the shader doesn't use are ignored, so one Args can serve every variant.
type Args map[string]any

// Bindable is a value that stands for a range of a buffer in [Args], as a tensor does.
type Bindable interface {
	// BindTo returns the range, or why the binding would misread it.
	BindTo(*reflection.Binding) (Range, error)
}

// bindAll appends a bound for each slot of p. A launch with no work may bind empty ranges.
func (b *Batch) bindAll(p *pipeline, args Args, empty bool) error {
	first := len(b.bounds)
	for i := range p.slots {
		s := &p.slots[i]
		var r bound
		var err error
		if s.explain != nil {
			r, err = b.bindFlag(s, nil)
		} else if s.isCheck {
			r = b.growParams(int(s.minSize))
		} else if arg := args[s.Name]; arg != nil {
			r, err = b.bind(s, arg)
		} else {
			return missingArg(s, args)
		}
		if err == nil && !empty && s.desc.Kind.IsBuffer() {
			err = b.device.checkBinding(s, r)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.Name, err)
		}
		b.bounds = append(b.bounds, r)
	}
	if empty {
		return nil
	}
	return checkAliasing(p.slots, b.bounds[first:])
}

func missingArg(s *slot, args Args) error {
	var given []string
	for name, arg := range args {
		if arg != nil {
			given = append(given, name)
		}
	}
	slices.Sort(given)
	return fmt.Errorf("nothing is bound to %s (%s); the names given are [%s]", s.Name, s.Type, strings.Join(given, " "))
}

func (b *Batch) bind(s *slot, arg any) (bound, error) {
	if s.desc.Kind.IsSampler() {
		return bindSampler(s, arg)
	} else if !s.desc.Kind.IsBuffer() {
		return b.bindTexture(s, arg)
	}
	var r Range
	switch arg := arg.(type) {
	case *Buffer:
		r = arg.Whole()
	case Range:
		r = arg
	case *Range:
		if arg != nil {
			r = *arg
		}
	case Fault:
		if arg.Err == nil {
			return bound{}, errors.New("a Fault needs an error")
		}
		return b.bindFlag(s, arg.Err)
	case *Texture, Sampler:
		return bound{}, fmt.Errorf("it is %s, so it needs a buffer, not a %T", s.Type, arg)
	case Bindable:
		if v := reflect.ValueOf(arg); v.Kind() == reflect.Pointer && v.IsNil() {
			return bound{}, errNoBuffer
		}
		var err error
		if r, err = arg.BindTo(s.described); err != nil {
			return bound{}, err
		}
	default:
		if s.Writable {
			return bound{}, fmt.Errorf("the kernel can write it, so it needs a buffer, not a %T", arg)
		}
		return b.bindParams(s, arg)
	}
	if err := r.check(b.device); err != nil {
		return bound{}, err
	}
	return r.inWords(), b.checkContents(r, s)
}

// checkContents reports a range that the shader would misread. Scratch memory and aligned ranges
// are raw bytes, in which the kernel finds its data by itself.
func (b *Batch) checkContents(r Range, s *slot) error {
	raw, kind := r.widened || r.buffer.scratch, reflect.Kind(r.buffer.holds.Load())
	if !raw && !s.layout.Accepts(kind) && s.use&fault.Load != 0 && !r.overwritten && !b.willWrite(r.buffer) {
		return fmt.Errorf("the buffer holds %s, and the shader reads it as %s: convert the values, or upload them as bytes "+
			"if their bits are meant", kind, s.Type)
	}
	if s.use&fault.Store != 0 && kind != reflect.Invalid {
		r.buffer.holds.Store(uint32(reflect.Invalid))
	}
	if raw {
		return nil
	}
	return s.layout.CheckSize(r.size)
}

func (d *Device) checkBinding(s *slot, r bound) error {
	alignment, limit := d.limits.StorageAlignment, d.limits.StorageBindingSize
	if s.desc.Kind == driver.Uniform {
		alignment, limit = d.limits.UniformAlignment, d.limits.UniformBindingSize
	}
	switch {
	case r.size < s.minSize:
		return fmt.Errorf("%d bytes are too few for %s, which needs %d", r.size, s.Type, s.minSize)
	case r.size > limit:
		return fmt.Errorf("%d bytes are over the device's limit of %d for one binding", r.size, limit)
	case r.offset&(alignment-1) != 0:
		return fmt.Errorf("offset %d is not a multiple of %d: see Range.Aligned", r.offset, alignment)
	case r.size&3 != 0:
		return fmt.Errorf("a size of %d is not a multiple of 4: see Range.Aligned", r.size)
	}
	return nil
}

// checkAliasing applies WebGPU's rules, which the built-in runtime enforces only in part.
func checkAliasing(slots []slot, bounds []bound) error {
	for i, a := range bounds {
		for j, b := range bounds[:i] {
			if a.buffer != b.buffer || a.buffer == nil {
				continue
			}
			switch s, t := &slots[j], &slots[i]; {
			case a.buffer.texture != nil:
				if (s.Writable || s.desc.Kind != t.desc.Kind) && a.part().Overlaps(b.part()) {
					return fmt.Errorf("%s and %s share a level and layer of a texture, so both must be sampled, or both read-only storage", s.Name, t.Name)
				}
			case s.Writable != t.Writable:
				return fmt.Errorf("%s and %s share a buffer, so both must be read_write, or neither", s.Name, t.Name)
			case s.Writable && a.overlaps(b):
				return fmt.Errorf("%s and %s are writable and overlap", s.Name, t.Name)
			}
		}
	}
	return nil
}
