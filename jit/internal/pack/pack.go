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
	case shader.Kind == wgsl.Atomic:
		return p.add(host, shader.Elem, from, to, path)
	case isScalar && host.Kind() == scalar:
		p.addCopy(from, to, shader.Size())
	case isScalar && p.vars[host] == scalar:
		p.steps = append(p.steps, step{from: from, to: to, isVar: true, path: path})
	case isList && shader.Count == 0:
		return fmt.Errorf("%s is %s, which has no fixed size, so it needs a buffer", path, shader)
	case isList && (host.Kind() == reflect.Slice || host.Kind() == reflect.Array && host.Len() == shader.Count):
		return p.addList(host, shader, from, to, path)
	case (shader.Kind == wgsl.Struct || shader.Kind == wgsl.Vector) && host.Kind() == reflect.Struct:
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

// withoutPadding drops the fourth number of an element that is a vec3, since it stands for WGSL's padding.
func withoutPadding(element reflect.Type, shader *wgsl.Type) reflect.Type {
	if shader.Kind == wgsl.Vector && shader.Count == 3 && element.Kind() == reflect.Array && element.Len() == 4 {
		return reflect.ArrayOf(3, element.Elem())
	}
	return element
}

func (p *planner) addList(host reflect.Type, shader *wgsl.Type, from, to int, path string) error {
	stride, goSize := shader.Stride(), int(host.Elem().Size())
	element := withoutPadding(host.Elem(), shader.Elem)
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
	pairs, mismatch := Match(host, shader)
	for _, pair := range pairs {
		if pair.Go.Type == nil {
			continue
		}
		if err := p.add(pair.Go.Type, pair.WGSL.Type, from+int(pair.Go.Offset), to+pair.WGSL.Offset, "field "+pair.WGSL.Name); err != nil {
			return err
		}
	}
	return mismatch
}

// A Pair is a field of a Go struct and the member that it stands for.
type Pair struct {
	Go   reflect.StructField
	WGSL wgsl.Field
}

// Match pairs the fields of a Go struct with all the members of a WGSL struct or the components of a
// vector, in the order of the latter. With an error, the pairs that were not found are zero.
func Match(host reflect.Type, shader *wgsl.Type) ([]Pair, error) {
	members := shader.Fields
	if shader.Kind == wgsl.Vector {
		members = components(host, shader)
	}
	pairs := make([]Pair, len(members))
	for field := range host.Fields() {
		if field.Name == "_" {
			continue
		}
		i := matchField(field, members)
		if i < 0 {
			return pairs, fmt.Errorf("the WGSL %s has no field for %s", noun(shader), field.Name)
		}
		if pairs[i].Go.Type != nil {
			return pairs, fmt.Errorf(`two fields of %s match %s: tell them apart with a wgsl:"name" tag`, host, members[i].Name)
		}
		pairs[i] = Pair{field, members[i]}
	}
	for i, member := range members {
		if pairs[i].Go.Type == nil {
			return pairs, fmt.Errorf("the Go struct has no field for %s: %s", member.Name, member.Type)
		}
	}
	return pairs, nil
}

func noun(t *wgsl.Type) string {
	if t.Kind == wgsl.Struct {
		return "struct " + t.String()
	}
	return t.String()
}

// components names those of a vector as the Go struct does: x, y, z and w, or r, g, b and a.
func components(host reflect.Type, vector *wgsl.Type) []wgsl.Field {
	names := "xyzw"
	for field := range host.Fields() {
		if matchField(field, []wgsl.Field{{Name: "r"}}) == 0 {
			names = "rgba"
		}
	}
	members := make([]wgsl.Field, vector.Count)
	for i := range members {
		members[i] = wgsl.Field{Name: names[i : i+1], Type: vector.Elem, Offset: i * vector.Stride()}
	}
	return members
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
