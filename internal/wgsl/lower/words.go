package lower

import (
	"fmt"
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// A memory is a variable that has become words. Its methods name the functions that reach into it,
// all of which take a byte offset, at.
type memory struct {
	*writer
	variable  *check.Symbol
	typeName  func(*types.Type) string
	isWidened bool
	// isAtomic is set if two invocations may store to one word.
	isAtomic bool
}

const wordSize = 4

func (m *memory) spell(t *types.Type) string { return t.Spell(m.typeName) }

func (m *memory) words() int { return types.RoundUp(m.variable.Type.Size(), wordSize) / wordSize }

func (m *memory) declare() {
	s, word := m.variable, "u32"
	if m.isAtomic {
		word = "atomic<u32>"
	}
	m.varKeyword(s)
	m.print(m.name(s), ": ")
	switch {
	case s.Type.Has(types.RuntimeSized):
		m.print("array<", word, ">;")
	case s.Space != types.UniformSpace:
		m.print("array<", word, ", ", m.words(), ">;")
	case m.words()%4 == 0:
		m.print("array<vec4<u32>, ", m.words()/4, ">;")
	default:
		m.print(m.wordStruct(), ";")
	}
}

// wordStruct is for a uniform that an array, with its stride of 16, would make larger than its binding.
func (m *memory) wordStruct() string {
	return m.define("words", "", func(name string) {
		m.print("struct ", name, " {")
		for i := range m.words() {
			m.print(fmt.Sprintf(" w%d: u32,", i))
		}
		m.write(" }\n")
	})
}

func (m *memory) define(what, key string, body func(name string)) string {
	return m.helper(strings.TrimRight(m.name(m.variable), "_")+"_"+what, m.name(m.variable)+" "+key, body)
}

// word is a reference to the word that holds a byte.
func (m *memory) word(at ...any) []any { return []any{m.name(m.variable), "[(", at, ") >> 2u]"} }

func (m *memory) read(at ...any) []any {
	switch name := m.name(m.variable); {
	case m.isAtomic:
		return []any{"atomicLoad(&", m.word(at), ")"}
	case m.variable.Space != types.UniformSpace:
		return m.word(at)
	case m.words()%4 == 0:
		return []any{name, "[(", at, ") >> 4u][((", at, ") >> 2u) & 3u]"}
	}
	return []any{m.wordPicker(), "(", at, ")"}
}

func (m *memory) wordPicker() string {
	return m.define("word", "", func(name string) {
		at := m.local("at")
		m.print("fn ", name, "(", at, ": u32) -> u32 {\n    switch ", at, " >> 2u {\n")
		for i := range m.words() {
			m.print("        case ", i, ": { return ", m.name(m.variable), fmt.Sprintf(".w%d; }\n", i))
		}
		m.write("        default: { return 0u; }\n    }\n}\n")
	})
}

func (m *memory) store(at []any, word ...any) []any {
	if m.isAtomic {
		return []any{"    atomicStore(&", m.word(at), ", ", word, ");\n"}
	}
	return []any{"    ", m.word(at), " = ", word, ";\n"}
}

func (m *memory) loader(t *types.Type) string {
	return m.define("load", t.String(), func(name string) {
		at := m.local("at")
		m.print("fn ", name, "(", at, ": u32) -> ", m.spell(t), " {\n")
		if t.Kind != types.Array {
			m.print("    return ", m.loaded(t, at), ";\n}\n")
			return
		}
		items, i := m.local("items"), m.local("i")
		m.print("    var ", items, ": ", m.spell(t), ";\n", m.loop(t),
			items, "[", i, "] = ", m.loader(t.Elem), "(", at, " + ", i, " * ", t.Stride(), "); }\n    return ", items, ";\n}\n")
	})
}

func (m *memory) loop(array *types.Type) []any {
	i := m.local("i")
	return []any{"    for (var ", i, " = 0u; ", i, " < ", array.Count, "; ", i, "++) { "}
}

func (m *memory) loaded(t *types.Type, at string) []any {
	switch {
	case t == types.F16Type:
		half := []any{m.polyfill("f16_from_bits", 1), "(", m.read(at), " >> ((", at, " & 2u) << 3u))"}
		return []any{m.spell(t), "(", half, ")"}
	case t == types.BoolType:
		return []any{m.read(at), " != 0u"}
	case t.IsScalar():
		return []any{"bitcast<", t, ">(", m.read(at), ")"}
	}
	var parts []any
	for i := 0; i < t.Parts(); i++ {
		if m.isWidened && isHalfPair(t, i) {
			parts = append(parts, []any{m.polyfill("unpack_2_f16", 1), "(", m.read(at, " + ", types.PartOffset(t, i)), ")"})
			i++
		} else {
			parts = append(parts, []any{m.loader(t.Part(i)), "(", at, " + ", types.PartOffset(t, i), ")"})
		}
	}
	return []any{m.spell(t), "(", separated(parts), ")"}
}

// isHalfPair says that component i and the next fill a word.
func isHalfPair(t *types.Type, i int) bool {
	return t.Kind == types.Vector && t.Elem == types.F16Type && i+1 < t.Count
}

func (m *memory) storer(t *types.Type) string {
	return m.define("store", t.String(), func(name string) {
		at, x := m.local("at"), m.local("x")
		m.print("fn ", name, "(", at, ": u32, ", x, ": ", m.spell(t), ") {\n", m.stored(t, at, x), "}\n")
	})
}

func (m *memory) stored(t *types.Type, at, x string) []any {
	switch {
	case t == types.F16Type:
		// Each step leaves the other half of the word as it finds it.
		shift := []any{" << ((", at, " & 2u) << 3u)"}
		return []any{
			"    atomicAnd(&", m.word(at), ", ~(0xffffu", shift, "));\n",
			"    atomicOr(&", m.word(at), ", ", m.polyfill("f16_to_bits", 1), "(", x, ")", shift, ");\n",
		}
	case t == types.BoolType:
		return m.store([]any{at}, "u32(", x, ")")
	case t.IsScalar():
		return m.store([]any{at}, "bitcast<u32>(", x, ")")
	case t.Kind == types.Array:
		items, i := m.local("items"), m.local("i")
		return []any{
			"    var ", items, " = ", x, ";\n", m.loop(t),
			m.storer(t.Elem), "(", at, " + ", i, " * ", t.Stride(), ", ", items, "[", i, "]); }\n",
		}
	}
	var statements []any
	for i := 0; i < t.Parts(); i++ {
		where, part := []any{at, " + ", types.PartOffset(t, i)}, []any{x, "[", i, "]"}
		if t.Kind == types.Struct {
			part = []any{x, ".", t.Fields[i].Name}
		}
		if isHalfPair(t, i) {
			statements = append(statements, m.store(where, m.polyfill("pack_2_f16", 1), "(", x, ".", "xyzw"[i:i+2], ")"))
			i++
		} else {
			statements = append(statements, "    ", m.storer(t.Part(i)), "(", where, ", ", part, ");\n")
		}
	}
	return statements
}

// updater is for compound assignments.
func (m *memory) updater(t *types.Type, op syntax.TokenKind, operand *types.Type) string {
	return m.define("update", fmt.Sprint(t, op, operand), func(name string) {
		at, x := m.local("at"), m.local("x")
		result := []any{m.loader(t), "(", at, ") ", op.String(), " ", x}
		if t.Has(types.HoldsF16) {
			result = []any{m.rounder(t), "(", result, ")"}
		}
		m.print("fn ", name, "(", at, ": u32, ", x, ": ", m.spell(operand), ") {\n    ", m.storer(t), "(", at, ", ", result, ");\n}\n")
	})
}

func (m *memory) uniformLoader(t *types.Type) string {
	if t.Kind == types.Atomic {
		t = t.Elem
	}
	return m.define("uniform_load", t.String(), func(name string) {
		at, x := m.local("at"), m.local("x")
		m.print("fn ", name, "(", at, ": u32) -> ", m.spell(t), " {\n    workgroupBarrier();\n",
			"    let ", x, " = ", m.loader(t), "(", at, ");\n    workgroupBarrier();\n    return ", x, ";\n}\n")
	})
}

// atomic stands in for an atomic function on an i32 or u32.
func (m *memory) atomic(function string, t *types.Type) string {
	switch function {
	case "atomicLoad":
		return m.loader(t)
	case "atomicStore":
		return m.storer(t)
	}
	return m.define(function, t.String(), func(name string) {
		at, x, old := m.local("at"), m.local("x"), m.local("old")
		word := []any{"(&", m.word(at), ", "}
		m.print("fn ", name, "(", at, ": u32, ")
		switch {
		case function == "atomicCompareExchangeWeak":
			result, found := m.exchangeResult(t), m.local("found")
			m.print(old, ": ", t, ", ", x, ": ", t, ") -> ", result, " {\n",
				"    let ", found, " = ", function, word, "bitcast<u32>(", old, "), bitcast<u32>(", x, "));\n",
				"    return ", result, "(bitcast<", t, ">(", found, ".old_value), ", found, ".exchanged);\n}\n")
		case t == types.I32Type && (function == "atomicMin" || function == "atomicMax"):
			// Words compare without a sign, so this has to try until nobody gets in between.
			m.print(x, ": i32) -> i32 {\n    loop {\n        let ", old, " = ", m.read(at), ";\n        if atomicCompareExchangeWeak", word, old,
				", bitcast<u32>(", strings.ToLower(function[len("atomic"):]), "(bitcast<i32>(", old, "), ", x, "))).exchanged {",
				" return bitcast<i32>(", old, "); }\n    }\n}\n")
		default:
			m.print(x, ": ", t, ") -> ", t, " {\n    return bitcast<", t, ">(", function, word, "bitcast<u32>(", x, ")));\n}\n")
		}
	})
}

func (m *memory) exchangeResult(t *types.Type) string {
	return m.helper("ExchangeResult", t.String(), func(name string) {
		m.print("struct ", name, " { old_value: ", t, ", exchanged: bool }\n")
	})
}
