package hostdata

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

// field is a part of a binding that one --param sets: a scalar, or a list of scalars.
type field struct {
	path    string
	binding string
	typ     *reflection.Type
	offset  int
	set     bool
}

// PackParams lays out the given bindings from FIELD=VALUE settings. A field is named by the end of
// its path (n, inner.n or params.inner.n), and a vector, matrix or array takes a list of values.
// Every field needs a value, except padding: a name that starts with _ or pad and that code never reads.
func PackParams(code string, bindings []*reflection.Binding, settings []string) (map[string][]byte, error) {
	packed := map[string][]byte{}
	var fields []*field
	for _, b := range bindings {
		packed[b.Name] = make([]byte, b.Type.Size)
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
	for word, offset := range syntax.Identifiers(code) {
		if word == name && strings.HasSuffix(strings.TrimSpace(code[:offset]), ".") {
			return false
		}
	}
	return true
}

func appendFields(fields []*field, f field) []*field {
	if f.typ.Kind != reflection.Struct {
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
	leaves := slices.Collect(leavesOf(f.typ, f.offset))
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
	typ    *reflection.Type
	offset int
}

// leavesOf yields the scalars of a type in order. A runtime-sized array counts as one element.
func leavesOf(t *reflection.Type, offset int) iter.Seq[leaf] {
	return func(yield func(leaf) bool) { walkLeaves(t, offset, yield) }
}

func walkLeaves(t *reflection.Type, offset int, yield func(leaf) bool) bool {
	switch {
	case t.Kind == reflection.Struct:
		for _, member := range t.Fields {
			if !walkLeaves(member.Type, offset+member.Offset, yield) {
				return false
			}
		}
	case t.Elem != nil:
		for i := range max(t.Count, 1) {
			if !walkLeaves(t.Elem, offset+i*t.Stride, yield) {
				return false
			}
		}
	default:
		return yield(leaf{t, offset})
	}
	return true
}
