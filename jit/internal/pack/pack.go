package pack

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/prewgsl/prewgsl/internal/wgsl"
)

// VarTypes are the pointer types that stand for a scalar which can change later, each with the kind
// of that scalar. They point to a [Var].
type VarTypes map[reflect.Type]reflect.Kind

// Var holds the bits of a scalar.
type Var struct {
	Bits atomic.Uint32
	// Origin is set in a snapshot of another Var, and is the one that Refresh follows.
	Origin *Var
}

// Followed returns the Var whose later values count.
func (v *Var) Followed() *Var { return cmp.Or(v.Origin, v) }

// Params are packed parameters.
type Params struct {
	Bytes []byte
	Vars  []VarUse
}

// VarUse is a place in the bytes that follows a variable.
type VarUse struct {
	bits   *atomic.Uint32
	offset int
}

// Refresh stores the current value of each variable, and returns the span of bytes that changed.
// Its end is zero if none did.
func (p *Params) Refresh() (start, end int) {
	start = len(p.Bytes)
	for _, use := range p.Vars {
		if bits := use.bits.Load(); bits != binary.LittleEndian.Uint32(p.Bytes[use.offset:]) {
			binary.LittleEndian.PutUint32(p.Bytes[use.offset:], bits)
			start, end = min(start, use.offset), max(end, use.offset+4)
		}
	}
	return start, end
}

// Append adds a part of other parameters, whose bytes move by shift.
func (p *Params) Append(bytes []byte, vars []VarUse, shift int) {
	p.Bytes = append(p.Bytes, bytes...)
	for _, use := range vars {
		p.Vars = append(p.Vars, VarUse{use.bits, use.offset + shift})
	}
}

// Pack lays out a Go value, or what a pointer points to, in the zeroed bytes at offset.
func (l *Layout) Pack(into *Params, offset int, arg any) error {
	value := reflect.ValueOf(arg)
	if value.Kind() != reflect.Pointer || l.vars[value.Type()] != 0 {
		addressable := reflect.New(value.Type())
		addressable.Elem().Set(value)
		value = addressable
	}
	if value.IsNil() {
		return errors.New("the pointer is nil")
	}
	steps, ok := l.plans.Load(value.Type())
	if !ok {
		p := planner{vars: l.vars}
		if err := p.add(value.Type().Elem(), l.typ, 0, 0, "the value"); err != nil {
			return err
		}
		steps = p.steps
		l.plans.Store(value.Type(), steps)
	}
	return into.pack(steps.([]step), value.UnsafePointer(), offset)
}

// step is a part of laying one Go type out as one WGSL type. It copies bytes, reads a variable, or
// loops over a slice.
type step struct {
	from, to, size int // For a slice, size is the stride of its elements.
	isVar          bool

	element []step // These are set for a slice.
	count   int
	goSize  int
	path    string
}

func (p *Params) pack(steps []step, value unsafe.Pointer, offset int) error {
	for i := range steps {
		step := &steps[i]
		from, to := unsafe.Add(value, step.from), offset+step.to
		switch {
		case step.isVar:
			v := *(**Var)(from)
			if v == nil {
				return fmt.Errorf("%s is a nil Var", step.path)
			}
			binary.LittleEndian.PutUint32(p.Bytes[to:], v.Bits.Load())
			p.Vars = append(p.Vars, VarUse{&v.Followed().Bits, to})
		case step.element != nil:
			slice := *(*[]struct{})(from)
			if len(slice) > step.count {
				return fmt.Errorf("%s has %d elements, and the shader has room for %d", step.path, len(slice), step.count)
			}
			for j := range slice {
				element := unsafe.Add(unsafe.Pointer(unsafe.SliceData(slice)), j*step.goSize)
				if err := p.pack(step.element, element, to+j*step.size); err != nil {
					return err
				}
			}
		default:
			copy(p.Bytes[to:], unsafe.Slice((*byte)(from), step.size))
		}
	}
	return nil
}

// planner lists the steps for one pair of types.
type planner struct {
	vars  VarTypes
	steps []step
}

var scalarKinds = map[wgsl.Kind]reflect.Kind{
	wgsl.U32: reflect.Uint32,
	wgsl.I32: reflect.Int32,
	wgsl.F32: reflect.Float32,
	wgsl.F16: reflect.Uint16,
}

// add appends the steps for a Go value at offset from and its WGSL counterpart at offset to.
func (p *planner) add(host reflect.Type, shader *wgsl.Type, from, to int, path string) error {
	scalar, isScalar := scalarKinds[shader.Kind]
	isList := shader.Kind == wgsl.Vector || shader.Kind == wgsl.Matrix || shader.Kind == wgsl.Array
	switch {
	case isScalar && host.Kind() == scalar:
		p.addCopy(from, to, shader.Size())
	case isScalar && p.vars[host] == scalar:
		p.steps = append(p.steps, step{from: from, to: to, isVar: true, path: path})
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

func (p *planner) addCopy(from, to, size int) {
	if n := len(p.steps); n > 0 {
		last := &p.steps[n-1]
		if !last.isVar && last.element == nil && last.from+last.size == from && last.to+last.size == to {
			last.size += size
			return
		}
	}
	p.steps = append(p.steps, step{from: from, to: to, size: size})
}

func (p *planner) addList(host reflect.Type, shader *wgsl.Type, from, to int, path string) error {
	stride, goSize := shader.Stride(), int(host.Elem().Size())
	element := host.Elem()
	if shader.Elem.Kind == wgsl.Vector && shader.Elem.Count == 3 && element.Kind() == reflect.Array && element.Len() == 4 {
		element = reflect.ArrayOf(3, element.Elem()) // The fourth stands for WGSL's padding.
	}
	if host.Kind() == reflect.Slice {
		inner := planner{vars: p.vars}
		err := inner.add(element, shader.Elem, 0, 0, "an element of "+path)
		p.steps = append(p.steps, step{from: from, to: to, size: stride, element: inner.steps, count: shader.Count, goSize: goSize, path: path})
		return err
	}
	for i := range shader.Count {
		if err := p.add(element, shader.Elem, from+i*goSize, to+i*stride, "an element of "+path); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) addStruct(host reflect.Type, shader *wgsl.Type, from, to int) error {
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
