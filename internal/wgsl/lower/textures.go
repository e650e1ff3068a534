package lower

import (
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

func isStorageTexture(t *types.Type) bool {
	return t != nil && t.Kind == types.Texture && t.Format != ""
}

// textureOverload is the feature of a checked call of a texture function that the 2024 wgpu lacks.
func (m *Module) textureOverload(call *syntax.Node) Features {
	b := m.BuiltinOf(call)
	if b == nil || call.Second() == nil || m.TypeOf(call.Second()) == nil || m.TypeOf(call.Second()).Kind != types.Texture {
		return 0
	}
	switch texture := m.TypeOf(call.Second()).Texture(); {
	case texture.External:
	case b.Name == "textureSampleBaseClampToEdge",
		b.Name == "textureLoad" && texture.Format == "" && m.TypeOf(m.levelOf(call)) == types.U32Type:
		return TextureOverloads
	case b.Name == "textureSampleLevel" && texture.Depth:
		return DepthLevels
	}
	return 0
}

// levelOf is the mip level or the sample of a call, which is its last argument that is no vector.
func (m *Module) levelOf(call *syntax.Node) (level *syntax.Node) {
	for arg := range call.Second().Onwards() {
		if m.TypeOf(arg).Kind != types.Vector {
			level = arg
		}
	}
	return level
}

// replaceTextureOverloads says the same with the overloads that the driver has.
func replaceTextureOverloads(w *writer, target Target) rule {
	return func(n *syntax.Node) bool {
		if n.Kind != syntax.CallExpr || w.textureOverload(n)&target.Lacks == 0 {
			return false
		}
		if w.BuiltinOf(n).Name == "textureSampleBaseClampToEdge" {
			w.print(w.polyfill("sample_inside_edges", 1), "(", listOf(n.Second()), ")")
			return true
		}
		conversion, level := "f32(", w.levelOf(n)
		if w.textureOverload(n) == TextureOverloads {
			conversion = "i32("
		}
		var arguments []any
		for arg := range n.Second().Onwards() {
			if arg == level {
				arguments = append(arguments, []any{conversion, arg, ")"})
			} else {
				arguments = append(arguments, arg)
			}
		}
		w.print(n.First, "(", separated(arguments), ")")
		return true
	}
}
