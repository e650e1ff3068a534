package gen

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/prewgsl/prewgsl/internal/gen/program"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

// stageFlags are those of GPUShaderStage.
var stageFlags = map[reflection.Stage]int{reflection.Vertex: 1, reflection.Fragment: 2, reflection.Compute: 4}

// sizeContext marks the pieces that hold the size of a buffer.
const sizeContext = "size"

// layoutPieces spells the Reflection of emit/runtime/template.ts, after its first member. Whatever
// may vary by itself is a piece, and the host works out the sums and the unions.
func layoutPieces(shader *reflection.Shader) (pieces []program.Piece) {
	add := func(context, format string, args ...any) {
		pieces = append(pieces, program.Piece{Text: fmt.Sprintf(format, args...), Context: context})
	}
	add("", `"entryPoints":[`)
	for _, e := range shader.EntryPoints {
		add(e.Name, "[%s,%d,[", jsonOf(e.Name), stageFlags[e.Stage])
		for _, port := range e.Inputs {
			if e.Stage == reflection.Vertex && port.Location != nil {
				format, size := vertexFormat(port.Type)
				add(e.Name, "%s", jsonItem([]any{port.Name, *port.Location, format, size}))
			}
		}
		add(e.Name, "]],\n")
	}
	add("", `],"bindings":[`)
	for _, b := range slices.SortedStableFunc(slices.Values(shader.Bindings), func(a, b *reflection.Binding) int {
		return cmp.Or(a.Group-b.Group, a.Binding-b.Binding)
	}) {
		kind, fields := resourceLayout(b)
		add(b.Name, `[%d,{"binding":%d,`, b.Group, b.Binding)
		if add(b.Name, `"name":%s,"%s":{%s`, jsonOf(b.Name), kind, fields); kind == "buffer" {
			add(sizeContext+" "+b.Name, `,"minBindingSize":%d`, b.MinSize)
		}
		add(b.Name, "}},[")
		for _, e := range shader.EntryPoints {
			if slices.Contains(e.Bindings, b) {
				add(b.Name, "%s", jsonItem(e.Name))
			}
		}
		add(b.Name, "]],\n")
	}
	add("", "]}")
	return pieces
}

// vertexFormat returns the format that has the type's own scalars, and its size rounded up to 4 bytes.
func vertexFormat(t *reflection.Type) (format string, size int) {
	scalar, count := t, 1
	if t.Kind == reflection.Vector {
		scalar, count = t.Elem, t.Count
	}
	if scalar.Kind == reflection.F16 && count == 3 {
		count = 4 // WebGPU has no float16x3.
	}
	format = map[reflection.Kind]string{reflection.F32: "float32", reflection.U32: "uint32", reflection.I32: "sint32", reflection.F16: "float16"}[scalar.Kind]
	if count > 1 {
		format += fmt.Sprint("x", count)
	}
	return format, max(count*scalar.Size, 4)
}

// resourceLayout returns the member of a GPUBindGroupLayoutEntry that describes the binding, and its JSON.
func resourceLayout(b *reflection.Binding) (kind, fields string) {
	switch t := b.Texture; {
	case b.Sampler != nil && b.Sampler.Comparison:
		return "sampler", `"type":"comparison"`
	case b.Sampler != nil:
		return "sampler", `"type":"filtering"`
	case t == nil && b.Space == reflection.Uniform:
		return "buffer", `"type":"uniform"`
	case t == nil && b.Access == reflection.Read:
		return "buffer", `"type":"read-only-storage"`
	case t == nil:
		return "buffer", `"type":"storage"`
	case t.External:
		return "externalTexture", ""
	case t.Format != "":
		access := map[reflection.Access]string{reflection.Read: "read-only", reflection.Write: "write-only", reflection.ReadWrite: "read-write"}[b.Access]
		return "storageTexture", fmt.Sprintf(`"access":%q,"format":%q,"viewDimension":%q`, access, t.Format, t.Dimension)
	default:
		sampleType := t.SampleType
		if t.Multisampled && sampleType == "float" {
			sampleType = "unfilterable-float" // WebGPU allows no other.
		}
		return "texture", fmt.Sprintf(`"sampleType":%q,"viewDimension":%q,"multisampled":%t`, sampleType, t.Dimension, t.Multisampled)
	}
}
