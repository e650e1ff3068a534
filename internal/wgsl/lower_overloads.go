package wgsl

import "fmt"

// rareOverload is the feature of a checked call that wgpu takes in its other forms but not in this one.
func rareOverload(call *node) Features {
	arg := call.second()
	switch name := call.first.name.text; {
	case call.typ == nil || call.typ.isUnknown() || call.function() != nil:
	case call.builtin() == nil:
		if arg != nil && isConversion(arg.typ, call.typ) && (arg.typ.traits|call.typ.traits)&(holdsBool|holdsF16) == holdsBool|holdsF16 {
			return F16Overloads
		}
	case (name == "bitcast" || name == "saturate" || name == "frexp") && (arg.typ.has(holdsF16) || call.typ.has(holdsF16)):
		return F16Overloads
	case name == "workgroupUniformLoad" && arg.typ.Elem.Kind == Atomic:
		return AtomicUniformLoad
	case name == "subgroupElect", call.builtin().feature == Subgroups && arg.next != nil && arg.next.typ == i32Type:
		return SubgroupOverloads
	}
	return 0
}

// replaceRareOverloads says the same with other overloads.
func replaceRareOverloads(w *writer, target Target) rule {
	return func(n *node) bool {
		if n.kind != nCall || rareOverload(n)&target.Lacks == 0 {
			return false
		}
		switch arg := n.second(); {
		case n.first.name.text == "frexp":
			w.print(w.frexpThroughF32(n.typ), "(", arg, ")")
		case n.isConstant():
			w.write(w.literal(n.val))
		case n.builtin() == nil:
			w.print(n.typ, "(", withScalar(n.typ, f32Type), "(", arg, "))")
		case n.builtin().name == "bitcast":
			w.bitcastThroughF32(arg, n.typ)
		case n.builtin().name == "saturate":
			w.print("clamp(", arg, ", ", n.typ, "(0h), ", n.typ, "(1h))")
		case n.builtin().name == "workgroupUniformLoad":
			load := []any{w.polyfill("barrier_between", 1), "(", w.polyfill("barrier", 1), "(), u32(atomicLoad(", arg, ")))"}
			w.print(n.typ, "(", load, ")")
		case n.builtin().name == "subgroupElect":
			w.write("(subgroupExclusiveAdd(1u) == 0u)")
		default:
			w.print(n.first, "(", arg, ", u32(", arg.next, "))")
		}
		return true
	}
}

func (w *writer) frexpThroughF32(result *Type) string {
	half, exponent := result.part(0), result.part(1)
	return w.helper("frexp_f16", half.String(), func(name string) {
		parts := w.fresh("FrexpResult")
		w.print("struct ", parts, " { fract: ", half, ", exp: ", exponent, " }\n",
			"fn ", name, "(x: ", half, ") -> ", parts, " {\n    let wide = frexp(", withScalar(half, f32Type), "(x));\n",
			"    return ", parts, "(", half, "(wide.fract), wide.exp);\n}\n")
	})
}

func (w *writer) bitcastThroughF32(arg *node, to *Type) {
	switch from := arg.typ; {
	case from == to:
		w.print("(", arg, ")")
	case from.has(holdsF16):
		w.print("bitcast<", to, ">(", w.polyfill(fmt.Sprintf("pack%dx16", from.Count), 1), "(", withScalar(from, f32Type), "(", arg, ")))")
	default:
		w.print(to, "(", w.polyfill(fmt.Sprintf("unpack%dx16", to.Count), 1), "(bitcast<", vectorOf(u32Type, to.Count/2), ">(", arg, ")))")
	}
}
