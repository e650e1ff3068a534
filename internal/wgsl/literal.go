package wgsl

import (
	"math"
	"strconv"
	"strings"
)

// appendLiteral writes a value so that it needs no conversion and can stand as any operand.
// typeName names scalars and structs.
func appendLiteral(out []byte, v *value, typeName func(*Type) string) []byte {
	t := v.typ
	switch {
	case t.isScalar():
		return appendScalar(out, v, typeName(t))
	case t.size > maxOutput || len(out) > maxOutput:
		panic(errorAt(0, "a constant %s is too large to write out", t))
	case t.isBuiltinStruct():
		return appendSplit(out, v, typeName)
	case t.has(holdsAbstract):
		constructor, _, _ := strings.Cut(t.String(), "<")
		out = append(out, constructor...)
	default:
		out = append(out, t.spell(typeName)...)
	}
	out = append(out, '(')
	if v.parts != nil || t.Kind == Vector {
		for i := range t.parts() {
			if i > 0 {
				out = append(out, ", "...)
			}
			out = appendLiteral(out, v.part(i), typeName)
		}
	}
	return append(out, ')')
}

func appendScalar(out []byte, v *value, typeName string) []byte {
	if v.typ == boolType {
		return strconv.AppendBool(out, v.i != 0)
	}
	if !math.Signbit(v.number()) {
		return appendNumber(out, v, typeName)
	}
	// The lowest integer has no positive twin to negate.
	if lowest, _ := integerRange(v.typ); v.i == lowest {
		out = appendNumber(append(out, '('), &value{typ: v.typ, i: v.i + 1}, typeName)
		return append(appendNumber(append(out, " - "...), &value{typ: v.typ, i: 1}, typeName), ')')
	}
	return append(appendNumber(append(out, '('), v, typeName), ')')
}

func appendNumber(out []byte, v *value, typeName string) []byte {
	switch v.typ.Kind {
	case AbstractInt:
		return strconv.AppendInt(out, v.i, 10)
	case I32, U32:
		return append(strconv.AppendInt(out, v.i, 10), typeName[0])
	case AbstractFloat:
		return strconv.AppendFloat(out, v.f, 'e', -1, 64)
	}
	bits, suffix := 32, byte('f')
	if math.Abs(v.f) == math.MaxFloat32 {
		bits = 64 // the shortest form is a little larger, which Tint refuses
	}
	if typeName == f16Type.Name {
		suffix = 'h'
	}
	return append(strconv.AppendFloat(out, v.f, 'g', -1, bits), suffix)
}

func (t *Type) isBuiltinStruct() bool { return t.Kind == Struct && strings.HasPrefix(t.Name, "__") }

// appendSplit writes a result of frexp or modf, which has no constructor, as a call that gives it.
func appendSplit(out []byte, v *value, typeName func(*Type) string) []byte {
	var f folder
	fraction, rest := v.part(0), v.part(1)
	if v.typ.Fields[1].Name == "whole" {
		return append(appendLiteral(append(out, "modf("...), f.add(fraction, rest), typeName), ')')
	}
	whole := componentwise(foldLdexp)(&f, []*value{fraction, rest}, fraction.typ)
	return append(appendLiteral(append(out, "frexp("...), whole, typeName), ')')
}

func (w *writer) literal(v *value) string { return string(appendLiteral(nil, v, w.typeName)) }

// isConstant says that an expression can be replaced by its value.
func (n *node) isConstant() bool { return n.val != nil && n.phase == constPhase }
