package inspect

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl"
)

// Reflection is what a host needs to know to call a shader. Sizes and offsets are in bytes.
type Reflection struct {
	EntryPoints []EntryPoint `json:"entry_points"`
	Bindings    []Binding    `json:"bindings"`
	Structs     []Struct     `json:"structs"`
	Overrides   []Override   `json:"overrides"`
	Enables     []string     `json:"enables"`
}

// EntryPoint describes a function that a pipeline can start from.
type EntryPoint struct {
	Name  string `json:"name"`
	Stage string `json:"stage"`
	// WorkgroupSize holds 0 where it depends on an override with no default.
	WorkgroupSize   []int    `json:"workgroup_size,omitempty"`
	WorkgroupMemory int      `json:"workgroup_memory"`
	Bindings        []string `json:"bindings"`
}

// Binding describes a resource.
type Binding struct {
	Group   int    `json:"group"`
	Binding int    `json:"binding"`
	Name    string `json:"name"`
	Space   string `json:"space"`
	Access  string `json:"access,omitempty"`
	Type    string `json:"type"`
	// MinSize counts one element of a runtime-sized array.
	MinSize int `json:"min_size,omitempty"`
}

// Struct describes a struct's layout.
type Struct struct {
	Name   string  `json:"name"`
	Size   int     `json:"size"`
	Align  int     `json:"align"`
	Fields []Field `json:"fields"`
}

// Field describes a member of a struct.
type Field struct {
	Name   string `json:"name"`
	Type   string `json:"type"`
	Offset int    `json:"offset"`
	Size   int    `json:"size"`
}

// Override describes a constant that a pipeline can set.
type Override struct {
	Name       string `json:"name"`
	ID         *int   `json:"id,omitempty"`
	Type       string `json:"type"`
	HasDefault bool   `json:"has_default"`
}

// Reflect describes a module.
func Reflect(m *wgsl.Module) *Reflection {
	r := &Reflection{[]EntryPoint{}, []Binding{}, []Struct{}, []Override{}, append([]string{}, m.Enables...)}
	for _, e := range m.EntryPoints {
		entry := EntryPoint{Name: e.Name, Stage: e.Stage, WorkgroupMemory: e.WorkgroupMemory, Bindings: []string{}}
		if e.Stage == "compute" {
			entry.WorkgroupSize = e.WorkgroupSize[:]
		}
		for _, b := range e.Bindings {
			entry.Bindings = append(entry.Bindings, b.Name)
		}
		r.EntryPoints = append(r.EntryPoints, entry)
	}
	for _, b := range m.Bindings {
		binding := Binding{Group: b.Group, Binding: b.Index, Name: b.Name, Space: b.Space, Type: b.Type.String()}
		if b.Space != "handle" {
			if binding.Access, binding.MinSize = "read", b.Type.Size(); b.Writable {
				binding.Access = "read_write"
			}
		}
		r.Bindings = append(r.Bindings, binding)
	}
	for _, t := range m.Structs {
		s := Struct{Name: t.Name, Size: t.Size(), Align: t.Align()}
		for _, f := range t.Fields {
			s.Fields = append(s.Fields, Field{f.Name, f.Type.String(), f.Offset, f.Type.Size()})
		}
		r.Structs = append(r.Structs, s)
	}
	for _, o := range m.Overrides {
		override := Override{Name: o.Name, Type: o.Type.String(), HasDefault: o.HasDefault}
		if o.ID >= 0 {
			override.ID = &o.ID
		}
		r.Overrides = append(r.Overrides, override)
	}
	return r
}

// Write prints the reflection as tables.
func (r *Reflection) Write(w io.Writer) error {
	table := newTable(w)
	fmt.Fprintln(table, "ENTRY POINT\tSTAGE\tWORKGROUP SIZE\tWORKGROUP MEMORY\tUSES")
	for _, e := range r.EntryPoints {
		var size []string
		for _, n := range e.WorkgroupSize {
			size = append(size, numberOr(n, n > 0, "override"))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\n", e.Name, e.Stage, strings.Join(size, " x "), e.WorkgroupMemory, strings.Join(e.Bindings, " "))
	}
	if len(r.Bindings) > 0 {
		fmt.Fprintln(table, "\nGROUP\tBINDING\tNAME\tSPACE\tACCESS\tMIN SIZE\tTYPE")
	}
	for _, b := range r.Bindings {
		fmt.Fprintf(table, "%d\t%d\t%s\t%s\t%s\t%s\t%s\n", b.Group, b.Binding, b.Name, b.Space, b.Access, numberOr(b.MinSize, b.MinSize > 0, "-"), b.Type)
	}
	for _, s := range r.Structs {
		fmt.Fprintf(table, "\nstruct %s: %d bytes, aligned to %d\nOFFSET\tSIZE\tFIELD\tTYPE\n", s.Name, s.Size, s.Align)
		for _, f := range s.Fields {
			fmt.Fprintf(table, "%d\t%d\t%s\t%s\n", f.Offset, f.Size, f.Name, f.Type)
		}
	}
	if len(r.Overrides) > 0 {
		fmt.Fprintln(table, "\nOVERRIDE\tID\tTYPE\tHAS A DEFAULT")
	}
	for _, o := range r.Overrides {
		id := "-"
		if o.ID != nil {
			id = strconv.Itoa(*o.ID)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%t\n", o.Name, id, o.Type, o.HasDefault)
	}
	if len(r.Enables) > 0 {
		fmt.Fprintf(table, "\nenables: %s\n", strings.Join(r.Enables, ", "))
	}
	return table.Flush()
}

func numberOr(n int, known bool, otherwise string) string {
	if !known {
		return otherwise
	}
	return strconv.Itoa(n)
}
