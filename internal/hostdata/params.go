package hostdata

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/wgsl"
)

// field is a part of a binding that one --param sets: a scalar, or a list of scalars.
type field struct {
	path    string
	binding string
	typ     *wgsl.Type
	offset  int
	set     bool
}

// PackParams lays out the given bindings from FIELD=VALUE settings. A field is named by the end of
// its path (n, inner.n or params.inner.n), and a vector, matrix or array takes a list of values.
// Every field needs a value, except padding: a name that starts with _ or pad and that code never reads.
func PackParams(code string, bindings []*wgsl.Binding, settings []string) (map[string][]byte, error) {
	packed := map[string][]byte{}
	var fields []*field
	for _, b := range bindings {
		packed[b.Name] = make([]byte, b.Type.Size())
		fields = appendFields(fields, field{path: b.Name, binding: b.Name, typ: b.Type})
	}
	for _, setting := range settings {
		name, values, _ := strings.Cut(setting, "=")
		f, err := findField(fields, strings.TrimSpace(name))
		if err == nil {
			err = f.fill(packed[f.binding], strings.Split(values, ","))
		}
		if err != nil {
			return nil, fmt.Errorf("--param %s: %w", diag.Clip(setting), err)
		}
	}
	var missing []string
	for _, f := range fields {
		if !f.set && !f.isPadding(code) {
			missing = append(missing, f.path)
		}
	}
	if missing != nil {
		return nil, fmt.Errorf("no --param or --buffer gives a value to %s", diag.Clip(strings.Join(missing, ", ")))
	}
	return packed, nil
}

func (f *field) name() string { return f.path[strings.LastIndexByte(f.path, '.')+1:] }

func (f *field) isPadding(code string) bool {
	name := f.name()
	if f.path == f.binding || !strings.HasPrefix(name, "_") && !strings.HasPrefix(name, "pad") {
		return false
	}
	for word, offset := range template.Identifiers(code) {
		if word == name && strings.HasSuffix(strings.TrimSpace(code[:offset]), ".") {
			return false
		}
	}
	return true
}

func appendFields(fields []*field, f field) []*field {
	if f.typ.Kind != wgsl.Struct {
		return append(fields, &f)
	}
	for _, member := range f.typ.Fields {
		fields = appendFields(fields, field{path: f.path + "." + member.Name, binding: f.binding, typ: member.Type, offset: f.offset + member.Offset})
	}
	return fields
}

func findField(fields []*field, name string) (*field, error) {
	var matches []*field
	var names []string
	for _, f := range fields {
		if f.path == name {
			return f, nil
		}
		if strings.HasSuffix(f.path, "."+name) {
			matches = append(matches, f)
		}
		names = append(names, f.name())
	}
	switch len(matches) {
	case 0:
		if names == nil {
			return nil, errors.New("the kernel uses no uniform (an override takes --override)")
		}
		return nil, fmt.Errorf("the kernel has no such parameter; it has %v", names)
	case 1:
		return matches[0], nil
	}
	return nil, fmt.Errorf("that could be %s or %s: give the whole name", matches[0].path, matches[1].path)
}

func (f *field) fill(data []byte, values []string) error {
	leaves := slices.Collect(func(yield func(leaf) bool) { walkLeaves(f.typ, f.offset, yield) })
	if len(values) != len(leaves) {
		return fmt.Errorf("%s is %s, which takes %d values, not %d", f.path, f.typ, len(leaves), len(values))
	}
	for i, l := range leaves {
		typ, err := ParseType(l.typ.String())
		if err != nil {
			return err
		}
		bytes, err := typ.parse(nil, values[i])
		if err != nil {
			return err
		}
		copy(data[l.offset:], bytes)
	}
	f.set = true
	return nil
}

type leaf struct {
	typ    *wgsl.Type
	offset int
}

// walkLeaves yields the scalars of a type in order. A runtime-sized array counts one element.
func walkLeaves(t *wgsl.Type, offset int, yield func(leaf) bool) bool {
	switch {
	case t.Kind == wgsl.Struct:
		for _, member := range t.Fields {
			if !walkLeaves(member.Type, offset+member.Offset, yield) {
				return false
			}
		}
	case t.Elem != nil:
		stride := (t.Elem.Size() + t.Elem.Align() - 1) / t.Elem.Align() * t.Elem.Align()
		for i := range max(t.Count, 1) {
			if !walkLeaves(t.Elem, offset+i*stride, yield) {
				return false
			}
		}
	default:
		return yield(leaf{t, offset})
	}
	return true
}

// CheckFits reports an array whose numbers the shader would misread. A u32 binding takes any
// type that is as it was saved, since that is how packed data travels, and so does a struct.
func (a *Array) CheckFits(b *wgsl.Binding) error {
	scalar := b.Type
	for scalar.Elem != nil {
		scalar = scalar.Elem
	}
	switch {
	case scalar.Kind == wgsl.U32 && a.narrowed && a.Type.Float():
		return fmt.Errorf("the buffer %s holds f64, and the shader reads it as %s", a.Name, b.Type)
	case scalar.Kind == wgsl.U32, scalar.Kind == wgsl.Struct, scalar.String() == a.Type.name:
	case scalar.Kind == wgsl.I32 && a.Type == typeU32 && !a.narrowed:
	default:
		return fmt.Errorf("the buffer %s holds %s, and the shader reads it as %s", a.Name, a.Type, b.Type)
	}
	return nil
}
