package lower

import (
	"math"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl/constant"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// appendLiteral writes a value so that it needs no conversion and can stand as any operand.
// typeName names scalars and structs.
func appendLiteral(out []byte, v *constant.Value, typeName func(*types.Type) string) []byte {
	t := v.Type
	switch {
	case t.IsScalar():
		return appendScalar(out, v, typeName(t))
	case t.Size() > maxOutput || len(out) > maxOutput:
		panic(syntax.Errorf(syntax.Span{}, "a constant %s is too large to write out", t))
	case t.IsBuiltinStruct() && typeName(t) == t.Name:
		return appendSplit(out, v, typeName)
	case t.Has(types.HoldsAbstract):
		constructor, _, _ := strings.Cut(t.String(), "<")
		out = append(out, constructor...)
	default:
		out = append(out, t.Spell(typeName)...)
	}
	out = append(out, '(')
	if v.Parts != nil || t.Kind == types.Vector {
		for i := range t.Parts() {
			if i > 0 {
				out = append(out, ", "...)
			}
			out = appendLiteral(out, v.Part(i), typeName)
		}
	}
	return append(out, ')')
}

func appendScalar(out []byte, v *constant.Value, typeName string) []byte {
	if v.Type == types.BoolType {
		return strconv.AppendBool(out, v.Int != 0)
	}
	if !math.Signbit(v.Number()) {
		return appendNumber(out, v, typeName)
	}
	// The lowest integer has no positive twin to negate.
	if lowest, _ := constant.IntegerRange(v.Type); v.Int == lowest {
		out = appendNumber(append(out, '('), &constant.Value{Type: v.Type, Int: v.Int + 1}, typeName)
		return append(appendNumber(append(out, " - "...), &constant.Value{Type: v.Type, Int: 1}, typeName), ')')
	}
	return append(appendNumber(append(out, '('), v, typeName), ')')
}

func appendNumber(out []byte, v *constant.Value, typeName string) []byte {
	switch v.Type.Kind {
	case types.AbstractInt:
		return strconv.AppendInt(out, v.Int, 10)
	case types.I32, types.U32:
		return append(strconv.AppendInt(out, v.Int, 10), typeName[0])
	case types.AbstractFloat:
		return strconv.AppendFloat(out, v.Float, 'e', -1, 64)
	}
	bits, suffix := 32, byte('f')
	if math.Abs(v.Float) == math.MaxFloat32 {
		bits = 64 // the shortest form is a little larger, which Tint refuses
	}
	if typeName == types.F16Type.Name {
		suffix = 'h'
	}
	return append(strconv.AppendFloat(out, v.Float, 'g', -1, bits), suffix)
}

// appendSplit writes a result of frexp or modf, which has no constructor, as a call that gives it.
func appendSplit(out []byte, v *constant.Value, typeName func(*types.Type) string) []byte {
	var f constant.Folder
	fraction, rest := v.Part(0), v.Part(1)
	if v.Type.Fields[1].Name == "whole" {
		return append(appendLiteral(append(out, "modf("...), f.Add(fraction, rest), typeName), ')')
	}
	whole := f.Ldexp(fraction, rest)
	return append(appendLiteral(append(out, "frexp("...), whole, typeName), ')')
}

func (w *writer) literal(v *constant.Value) string { return string(appendLiteral(nil, v, w.typeName)) }
