package lower

import (
	"fmt"

	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// rareOverload is the feature of a checked call that wgpu takes in its other forms but not in this one.
func (m *Module) rareOverload(call *syntax.Node) Features {
	arg := call.Second()
	switch name := call.First.Name.Text; {
	case m.TypeOf(call) == nil || m.TypeOf(call).IsUnknown() || m.FunctionOf(call) != nil:
	case m.BuiltinOf(call) == nil:
		if arg != nil && types.IsConversion(m.TypeOf(arg), m.TypeOf(call)) && isBoolAndF16(m.TypeOf(arg), m.TypeOf(call)) {
			return F16Overloads
		}
	case (name == "bitcast" || name == "saturate" || name == "frexp") &&
		(m.TypeOf(arg).Has(types.HoldsF16) || m.TypeOf(call).Has(types.HoldsF16)):
		return F16Overloads
	case name == "workgroupUniformLoad" && m.TypeOf(arg).Elem.Kind == types.Atomic:
		return AtomicUniformLoad
	case name == "subgroupElect", functionFeature(m.BuiltinOf(call)) == Subgroups && arg.Next != nil && m.TypeOf(arg.Next) == types.I32Type:
		return SubgroupOverloads
	}
	return 0
}

// replaceRareOverloads says the same with other overloads.
func replaceRareOverloads(w *writer, target Target) rule {
	return func(n *syntax.Node) bool {
		if n.Kind != syntax.CallExpr || w.rareOverload(n)&target.Lacks == 0 {
			return false
		}
		switch arg := n.Second(); {
		case n.First.Name.Text == "frexp":
			w.print(w.frexpThroughF32(w.TypeOf(n)), "(", arg, ")")
		case w.IsConstant(n):
			w.write(w.literal(w.ValueOf(n)))
		case w.BuiltinOf(n) == nil:
			w.print(w.TypeOf(n), "(", types.WithScalar(w.TypeOf(n), types.F32Type), "(", arg, "))")
		case w.BuiltinOf(n).Name == "bitcast":
			w.bitcastThroughF32(arg, w.TypeOf(n))
		case w.BuiltinOf(n).Name == "saturate":
			w.print("clamp(", arg, ", ", w.TypeOf(n), "(0h), ", w.TypeOf(n), "(1h))")
		case w.BuiltinOf(n).Name == "workgroupUniformLoad":
			load := []any{w.polyfill("barrier_between", 1), "(", w.polyfill("barrier", 1), "(), u32(atomicLoad(", arg, ")))"}
			w.print(w.TypeOf(n), "(", load, ")")
		case w.BuiltinOf(n).Name == "subgroupElect":
			w.write("(subgroupExclusiveAdd(1u) == 0u)")
		default:
			w.print(n.First, "(", arg, ", u32(", arg.Next, "))")
		}
		return true
	}
}

func (w *writer) frexpThroughF32(result *types.Type) string {
	half, exponent := result.Part(0), result.Part(1)
	return w.helper("frexp_f16", half.String(), func(name string) {
		parts := w.fresh("FrexpResult")
		w.print("struct ", parts, " { fract: ", half, ", exp: ", exponent, " }\n",
			"fn ", name, "(x: ", half, ") -> ", parts, " {\n    let wide = frexp(", types.WithScalar(half, types.F32Type), "(x));\n",
			"    return ", parts, "(", half, "(wide.fract), wide.exp);\n}\n")
	})
}

func (w *writer) bitcastThroughF32(arg *syntax.Node, to *types.Type) {
	switch from := w.TypeOf(arg); {
	case from == to:
		w.print("(", arg, ")")
	case from.Has(types.HoldsF16):
		pack := w.polyfill(fmt.Sprintf("pack%dx16", from.Count), 1)
		w.print("bitcast<", to, ">(", pack, "(", types.WithScalar(from, types.F32Type), "(", arg, ")))")
	default:
		unpack := w.polyfill(fmt.Sprintf("unpack%dx16", to.Count), 1)
		w.print(to, "(", unpack, "(bitcast<", types.VectorOf(types.U32Type, to.Count/2), ">(", arg, ")))")
	}
}

func isBoolAndF16(a, b *types.Type) bool {
	return a.Has(types.HoldsBool) && b.Has(types.HoldsF16) || a.Has(types.HoldsF16) && b.Has(types.HoldsBool)
}
