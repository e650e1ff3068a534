package reflection

import (
	"bytes"
	"encoding/json"
)

// marshal leaves the < and > of type names as they are. The caller's encoder escapes them if it is set to.
func marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return out.Bytes(), err
}

// MarshalText returns the type's name, so that JSON refers to a type without repeating its layout.
func (t *Type) MarshalText() ([]byte, error) { return []byte(t.Name), nil }

// MarshalJSON writes each struct with its layout.
func (s *Shader) MarshalJSON() ([]byte, error) {
	type field struct {
		Field
		Size int `json:"size"`
	}
	type layout struct {
		Name   string  `json:"name"`
		Size   int     `json:"size"`
		Align  int     `json:"align"`
		Fields []field `json:"fields"`
	}
	layouts := make([]layout, len(s.Structs))
	for i, t := range s.Structs {
		layouts[i] = layout{Name: t.Name, Size: t.Size, Align: t.Align}
		for _, f := range t.Fields {
			layouts[i].Fields = append(layouts[i].Fields, field{f, f.Type.Size})
		}
	}
	type withoutMethods Shader
	return marshal(struct {
		*withoutMethods
		Structs []layout `json:"structs"`
	}{(*withoutMethods)(s), layouts})
}

// MarshalJSON writes the bindings by name, and a workgroup size only for the compute stage.
func (e *EntryPoint) MarshalJSON() ([]byte, error) {
	names := make([]string, len(e.Bindings))
	for i, b := range e.Bindings {
		names[i] = b.Name
	}
	var size []int
	if e.Stage == Compute {
		size = e.WorkgroupSize[:]
	}
	type withoutMethods EntryPoint
	return marshal(struct {
		*withoutMethods
		WorkgroupSize []int    `json:"workgroup_size,omitempty"`
		Bindings      []string `json:"bindings"`
	}{(*withoutMethods)(e), size, names})
}
