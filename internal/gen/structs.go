package gen

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/prewgsl/prewgsl/internal/wgsl"
)

// A layout is a struct that a buffer holds, reduced to what its Go type depends on.
type layout struct {
	name      string
	size      int
	fields    []layoutField
	signature string // equal for two layouts only if their Go types are
}

type layoutField struct {
	name, wgslType string
	offset         int
	arrays         string // the Go type up to its element: "[4][3]"
	element        string // a Go scalar, or the signature of a struct
	goSize         int
	padded         bool // its vec3 elements are 4 long in Go, to lie as far apart as in WGSL
}

var goScalars = [...]string{wgsl.I32: "int32", wgsl.U32: "uint32", wgsl.F32: "float32", wgsl.F16: "uint16"}

// layoutsOf returns the structs in the module's buffers, each after those that it holds.
// One that ends in a runtime-sized array has no Go type, though its members may.
func layoutsOf(m *wgsl.Module) []layout {
	l := layoutFinder{indexes: map[*wgsl.Type]int{}}
	for _, b := range m.Bindings {
		if b.Space != "handle" {
			l.field(b.Type)
		}
	}
	return l.found
}

type layoutFinder struct {
	found   []layout
	indexes map[*wgsl.Type]int // -1 if it has no Go type
}

// field returns the Go type of t, and whether it has one.
func (l *layoutFinder) field(t *wgsl.Type) (layoutField, bool) {
	switch t.Kind {
	case wgsl.I32, wgsl.U32, wgsl.F32, wgsl.F16:
		return layoutField{element: goScalars[t.Kind], goSize: t.Size()}, true
	case wgsl.Atomic:
		return l.field(t.Elem)
	case wgsl.Vector, wgsl.Matrix, wgsl.Array:
		f, ok := l.field(t.Elem)
		if t.Elem.Kind == wgsl.Vector && t.Elem.Count == 3 {
			f.arrays, f.goSize, f.padded = "[4]", t.Stride(), true
		}
		f.arrays, f.goSize = "["+strconv.Itoa(t.Count)+"]"+f.arrays, t.Count*f.goSize
		return f, ok && t.Count > 0
	case wgsl.Struct:
		i, known := l.indexes[t]
		if !known {
			i = l.add(t)
			l.indexes[t] = i
		}
		if i >= 0 {
			return layoutField{element: l.found[i].signature, goSize: t.Size()}, true
		}
	}
	return layoutField{}, false
}

func (l *layoutFinder) add(t *wgsl.Type) int {
	s, complete := layout{name: strings.Clone(t.Name), size: t.Size()}, true
	for _, member := range t.Fields {
		f, ok := l.field(member.Type)
		f.name, f.wgslType, f.offset = strings.Clone(member.Name), strings.Clone(member.Type.String()), member.Offset
		s.fields, complete = append(s.fields, f), complete && ok
	}
	if !complete {
		return -1
	}
	s.signature = fmt.Sprint(xxh3.HashString128(fmt.Sprint(s)))
	l.found = append(l.found, s)
	return len(l.found) - 1
}

// layouts gathers the structs of all a template's variants.
type layouts struct {
	list     []layout
	variants map[string][]int // by signature
	shapes   map[string]int   // how many layouts each name has
}

func (l *layouts) add(variant int, structs []layout) {
	if l.variants == nil {
		l.variants, l.shapes = map[string][]int{}, map[string]int{}
	}
	for _, s := range structs {
		if l.variants[s.signature] == nil {
			l.list = append(l.list, s)
			l.shapes[s.name]++
		}
		l.variants[s.signature] = append(l.variants[s.signature], variant)
	}
}

func (g *goFile) structs(s *shader, base string) {
	goTypes := map[string]string{}
	for _, scalar := range goScalars {
		goTypes[scalar] = scalar
	}
	for _, l := range s.layouts.list {
		name, where := base+exported(l.name, false), ""
		// A struct that differs between variants gets a type for each layout.
		if s.layouts.shapes[l.name] > 1 {
			condition := s.space.Describe(s.layouts.variants[l.signature])
			name += camel(strings.ReplaceAll(condition, "!=", " not "), false)
			where = ", for " + comment(condition)
		}
		name = g.names.claim(name)
		goTypes[l.signature] = name
		g.linef("// %s is struct %s of %s%s. It has WGSL's layout, in %d bytes.", name, l.name, comment(s.file), where, l.size)
		g.linef("type %s struct {", name)
		fields, end := scope{}, 0
		for _, f := range append(slices.Clip(l.fields), layoutField{offset: l.size}) {
			if f.offset > end {
				g.linef("_ [%d]byte", f.offset-end)
			}
			if f.name == "" {
				break
			}
			note := f.wgslType
			if f.padded {
				note += ", with a fourth component as padding"
			}
			g.linef("%s %s%s `wgsl:%q` // %s", fields.claim(exported(f.name, false)), f.arrays, goTypes[f.element], f.name, note)
			end = f.offset + f.goSize
		}
		g.linef("}\n")
	}
}
