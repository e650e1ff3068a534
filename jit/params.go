package jit

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/prewgsl/prewgsl/internal/wgsl"
)

// Var is a scalar parameter that can change between the runs of a Program. Put a *Var[T] where
// a parameter struct would have a T. It is safe for concurrent use.
type Var[T uint32 | int32 | float32] struct{ bits atomic.Uint32 }

// NewVar returns a Var that holds value.
func NewVar[T uint32 | int32 | float32](value T) *Var[T] {
	v := new(Var[T])
	v.Set(value)
	return v
}

// Set gives the value for later runs and dispatches.
func (v *Var[T]) Set(value T) { v.bits.Store(*(*uint32)(unsafe.Pointer(&value))) }

// varUse is a place in a recording's parameters that follows a Var.
type varUse struct {
	bits   *atomic.Uint32
	offset int
}

// bindParams packs a Go value at the end of the batch's parameter bytes.
func (b *Batch) bindParams(s *slot, arg any) (bound, error) {
	if raw, ok := arg.([]byte); ok {
		r := b.growParams(len(raw))
		copy(b.params[r.offset:], raw)
		return r, nil
	}
	value := reflect.ValueOf(arg)
	if value.Kind() != reflect.Pointer || varKinds[value.Type()] != 0 {
		addressable := reflect.New(value.Type())
		addressable.Elem().Set(value)
		value = addressable
	}
	if value.IsNil() {
		return bound{}, errors.New("the pointer is nil")
	}
	p, err := s.packers.of(value.Type(), s.Type)
	if err != nil {
		return bound{}, err
	}
	r := b.growParams(int(s.minSize))
	return r, b.pack(p, value.UnsafePointer(), int(r.offset))
}

func (b *Batch) growParams(size int) bound {
	limits := &b.device.limits
	offset := len(b.params)
	b.params = append(b.params, make([]byte, roundUp(size, int(max(limits.UniformAlignment, limits.StorageAlignment))))...)
	return bound{offset: int64(offset), size: int64(roundUp(size, 4))}
}

// packer lists the steps that lay one Go type out as one WGSL type.
type packer []packStep

type packStep struct {
	from, to, size int // size is an element's stride for a slice
	isVar          bool

	element packer // set for a slice
	count   int
	goSize  int
	path    string
}

func (b *Batch) pack(p packer, value unsafe.Pointer, offset int) error {
	for i := range p {
		step := &p[i]
		from, to := unsafe.Add(value, step.from), offset+step.to
		switch {
		case step.isVar:
			bits := *(**atomic.Uint32)(from)
			if bits == nil {
				return fmt.Errorf("%s is a nil Var", step.path)
			}
			binary.LittleEndian.PutUint32(b.params[to:], bits.Load())
			b.vars = append(b.vars, varUse{bits, to})
		case step.element != nil:
			slice := *(*[]struct{})(from)
			if len(slice) > step.count {
				return fmt.Errorf("%s has %d elements, and the shader has room for %d", step.path, len(slice), step.count)
			}
			for j := range slice {
				element := unsafe.Add(unsafe.Pointer(unsafe.SliceData(slice)), j*step.goSize)
				if err := b.pack(step.element, element, to+j*step.size); err != nil {
					return err
				}
			}
		default:
			copy(b.params[to:], unsafe.Slice((*byte)(from), step.size))
		}
	}
	return nil
}

// packers remembers the packer of each Go type that a slot has been given.
type packers struct{ byPointerType sync.Map }

func (ps *packers) of(pointer reflect.Type, shader *wgsl.Type) (packer, error) {
	if p, ok := ps.byPointerType.Load(pointer); ok {
		return p.(packer), nil
	}
	var p packer
	if err := p.add(pointer.Elem(), shader, 0, 0, "the value"); err != nil {
		return nil, err
	}
	ps.byPointerType.Store(pointer, p)
	return p, nil
}

var scalarKinds = map[wgsl.Kind]reflect.Kind{
	wgsl.U32: reflect.Uint32,
	wgsl.I32: reflect.Int32,
	wgsl.F32: reflect.Float32,
	wgsl.F16: reflect.Uint16,
}

var varKinds = map[reflect.Type]reflect.Kind{
	reflect.TypeFor[*Var[uint32]]():  reflect.Uint32,
	reflect.TypeFor[*Var[int32]]():   reflect.Int32,
	reflect.TypeFor[*Var[float32]](): reflect.Float32,
}

// add appends the steps for a Go value at offset from and its WGSL counterpart at offset to.
func (p *packer) add(host reflect.Type, shader *wgsl.Type, from, to int, path string) error {
	scalar, isScalar := scalarKinds[shader.Kind]
	isList := shader.Kind == wgsl.Vector || shader.Kind == wgsl.Matrix || shader.Kind == wgsl.Array
	switch {
	case isScalar && host.Kind() == scalar:
		p.addCopy(from, to, shader.Size())
	case isScalar && varKinds[host] == scalar:
		*p = append(*p, packStep{from: from, to: to, isVar: true, path: path})
	case isList && shader.Count == 0:
		return fmt.Errorf("%s is %s, which has no fixed size, so it needs a buffer", path, shader)
	case isList && (host.Kind() == reflect.Slice || host.Kind() == reflect.Array && host.Len() == shader.Count):
		return p.addList(host, shader, from, to, path)
	case shader.Kind == wgsl.Struct && host.Kind() == reflect.Struct:
		return p.addStruct(host, shader, from, to)
	default:
		return fmt.Errorf("%s is %s in Go and %s in WGSL", path, host, shader)
	}
	return nil
}

func (p *packer) addCopy(from, to, size int) {
	if n := len(*p); n > 0 {
		last := &(*p)[n-1]
		if !last.isVar && last.element == nil && last.from+last.size == from && last.to+last.size == to {
			last.size += size
			return
		}
	}
	*p = append(*p, packStep{from: from, to: to, size: size})
}

func (p *packer) addList(host reflect.Type, shader *wgsl.Type, from, to int, path string) error {
	stride, goSize := roundUp(shader.Elem.Size(), shader.Elem.Align()), int(host.Elem().Size())
	element := host.Elem()
	if shader.Elem.Kind == wgsl.Vector && shader.Elem.Count == 3 && element.Kind() == reflect.Array && element.Len() == 4 {
		element = reflect.ArrayOf(3, element.Elem()) // the fourth stands for WGSL's padding
	}
	if host.Kind() == reflect.Slice {
		step := packStep{from: from, to: to, size: stride, count: shader.Count, goSize: goSize, path: path}
		err := step.element.add(element, shader.Elem, 0, 0, "an element of "+path)
		*p = append(*p, step)
		return err
	}
	for i := range shader.Count {
		if err := p.add(element, shader.Elem, from+i*goSize, to+i*stride, "an element of "+path); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) addStruct(host reflect.Type, shader *wgsl.Type, from, to int) error {
	filled := make([]bool, len(shader.Fields))
	for field := range host.Fields() {
		if field.Name == "_" {
			continue
		}
		i := matchField(field, shader.Fields)
		if i < 0 {
			return fmt.Errorf("the WGSL struct %s has no field for %s", shader, field.Name)
		}
		target := shader.Fields[i]
		if filled[i] {
			return fmt.Errorf(`two fields of %s match %s: tell them apart with a wgsl:"name" tag`, host, target.Name)
		}
		filled[i] = true
		if err := p.add(field.Type, target.Type, from+int(field.Offset), to+target.Offset, "field "+target.Name); err != nil {
			return err
		}
	}
	for i, field := range shader.Fields {
		if !filled[i] {
			return fmt.Errorf("the Go struct has no field for %s: %s", field.Name, field.Type)
		}
	}
	return nil
}

// matchField prefers the exact name, and returns -1 if there is not even a loose match.
func matchField(field reflect.StructField, among []wgsl.Field) int {
	name, tagged := field.Tag.Lookup("wgsl")
	if !tagged {
		name = field.Name
	}
	match := -1
	for i, candidate := range among {
		if candidate.Name == name {
			return i
		}
		if !tagged && match < 0 && strings.EqualFold(strings.ReplaceAll(candidate.Name, "_", ""), strings.ReplaceAll(name, "_", "")) {
			match = i
		}
	}
	return match
}
