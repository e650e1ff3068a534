package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// This file lists WGSL's own words and signatures, for an editor to offer.

// Attributes returns the names of the attributes.
func Attributes() []string { return slices.Sorted(maps.Keys(attributeRules)) }

// BuiltinValues returns the words that @builtin takes.
func BuiltinValues() []string { return slices.Sorted(maps.Keys(builtinValues)) }

// Extensions returns the words that enable takes.
func Extensions() []string { return slices.Clone(extensions) }

// LanguageFeatures returns the words that requires takes.
func LanguageFeatures() []string { return slices.Clone(languageFeatures) }

// Enumerants returns the address spaces, access modes and texel formats.
func Enumerants() []string { return slices.Concat(spaceWords[1:], accessWords[1:], texelFormats[1:]) }

// A Signature is an overload of a built-in function, spelt for a reader.
type Signature struct {
	Parameters []string
	Result     string // empty if there is none
	Where      string // what the letters in it stand for
}

// ownSignatures are those of the functions that the checker types itself.
var ownSignatures = map[string]Signature{
	"workgroupUniformLoad": {Parameters: []string{"ptr<workgroup, T>"}, Result: "T"},
	"arrayLength":          {Parameters: []string{"ptr<storage, array<T>>"}, Result: "u32"},
	"bitcast":              {Parameters: []string{"U"}, Result: "T", Where: "T is given as bitcast<T>, and has the size of U"},
}

// Signatures returns the function's overloads.
func (b *Builtin) Signatures() (all []Signature) {
	if own, ok := ownSignatures[b.Name]; ok {
		return []Signature{own}
	}
	for _, o := range b.overloads {
		all = append(all, o.signature())
	}
	return all
}

func (o *overload) signature() (s Signature) {
	var scalars []string
	for _, t := range []*types.Type{types.I32Type, types.U32Type, types.F32Type, types.F16Type, types.BoolType} {
		if o.scalars&(1<<t.Kind) != 0 {
			scalars = append(scalars, t.Name)
		}
	}
	scalar := "S"
	if len(scalars) == 1 {
		scalar = scalars[0]
	}
	for _, p := range o.parameters {
		s.Parameters = append(s.Parameters, p.spell(scalar))
	}
	s.Result = o.result.spell(scalar)
	var where []string
	if slices.ContainsFunc(o.parameters, func(p pattern) bool { return p.shape == scalarOrVector }) {
		where = append(where, fmt.Sprintf("T is %s or vecN<%[1]s>", scalar))
	}
	if scalar == "S" && strings.Contains(fmt.Sprint(s.Parameters, s.Result, where), "S") {
		where = append(where, "S is one of "+strings.Join(scalars, ", "))
	}
	s.Where = strings.Join(where, ", and ")
	return s
}

func (p pattern) spell(scalar string) (text string) {
	if p.scalar == types.AbstractIntType {
		scalar = "i32|u32"
	} else if p.scalar != nil {
		scalar = p.scalar.Name
	}
	switch p.shape {
	case scalarShape:
		text = scalar
	case scalarOrVector:
		if text = "T"; p.scalar != nil {
			text = scalar + "|vecN<" + scalar + ">"
		}
	case vectorShape:
		text = fmt.Sprintf("vec%c<%s>", sizeLetters[p.rows], scalar)
	case matrixShape:
		text = fmt.Sprintf("mat%cx%c<%s>", sizeLetters[p.columns], sizeLetters[p.rows], scalar)
	case atomicPointer:
		text = "ptr<atomic<" + scalar + ">>"
	case handleShape:
		if text = p.names[0]; !strings.HasPrefix(text, "sampler") {
			text = "texture_" + strings.Join(p.names, "|texture_")
		}
	case structShape:
		text = "__" + p.names[0] + "_result"
	}
	if p.isConstant {
		text = "const " + text
	}
	if p.isOptional {
		text = "[" + text + "]"
	}
	return text
}
