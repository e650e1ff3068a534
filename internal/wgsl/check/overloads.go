package check

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl/constant"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

//go:embed overloads.txt
var overloadTable string

// A Builtin is a predeclared function or an operator.
type Builtin struct {
	Name string
	// Fold evaluates the function. It is nil unless a constant expression may call it.
	Fold constant.Function
	// HasEffect says that calling it matters, so its result may be dropped.
	HasEffect bool
	// IsConvergent says that it involves other invocations, as a derivative or subgroup function does.
	IsConvergent bool
	// IsBarrier says that it waits for the whole workgroup.
	IsBarrier bool
	// Extension is what a shader must enable to call it, or empty.
	Extension string

	overloads []overload
	stages    stages // zero if every stage allows it
}

type overload struct {
	scalars    kindSet
	parameters []pattern
	result     pattern
}

type kindSet uint8

const (
	integerKinds = 1<<types.AbstractInt | 1<<types.I32 | 1<<types.U32
	floatKinds   = 1<<types.AbstractFloat | 1<<types.F32 | 1<<types.F16
)

var kindSets = map[string]kindSet{
	"scalar": integerKinds | floatKinds | 1<<types.Bool, "number": integerKinds | floatKinds,
	"signed": integerKinds&^(1<<types.U32) | floatKinds, "logical": integerKinds | 1<<types.Bool,
	"integer": integerKinds, "float": floatKinds, "int32": 1<<types.I32 | 1<<types.U32,
	"texel": 1<<types.I32 | 1<<types.U32 | 1<<types.F32,
	"bool":  1 << types.Bool, "i32": 1 << types.I32, "u32": 1 << types.U32, "f32": 1 << types.F32,
}

type shape uint8

const (
	noShape shape = iota
	scalarShape
	scalarOrVector
	vectorShape
	matrixShape
	atomicPointer
	handleShape
	structShape
)

// A pattern is a parameter or result in the table.
type pattern struct {
	shape shape
	// rows and columns are sizes from 1 to 4, or stand for a letter. See sizeLetters.
	rows, columns uint8
	// scalar is nil for S, and AbstractIntType for any integer.
	scalar     *types.Type
	names      []string // the families of a handle, or the name of a struct
	isConstant bool
	isOptional bool
}

// sizeLetters gives each size in a pattern its index in a match's sizes.
const sizeLetters = "01234NCRK"

// operators is filled along with the predeclared names.
var operators [syntax.TokenKinds]*Builtin

func predeclareFunctions(names map[string]*Predeclared) {
	folds := constant.Functions()
	all := map[string]*Builtin{}
	var group []*Builtin
	for line := range strings.Lines(overloadTable) {
		words := strings.Fields(line)
		switch {
		case len(words) == 0 || line[0] == '#':
		case line[0] == ' ':
			o := parseOverload(words)
			for _, b := range group {
				b.overloads = append(b.overloads, o)
			}
		default:
			spelled, flags, _ := strings.Cut(line, ":")
			group = group[:0]
			for name := range strings.FieldsSeq(spelled) {
				if all[name] == nil {
					all[name] = &Builtin{Name: name, Fold: folds[name]}
					names[name] = &Predeclared{Function: all[name]}
				}
				all[name].setFlags(flags)
				group = append(group, all[name])
			}
		}
	}
	for op := syntax.Plus; op <= syntax.Tilde; op++ {
		operators[op] = all[op.String()]
		delete(names, op.String())
	}
}

// takesPointer reports whether the function's first parameter is a pointer.
func (b *Builtin) takesPointer() bool {
	return b.Name == "arrayLength" || b.Name == "workgroupUniformLoad" || strings.HasPrefix(b.Name, "atomic")
}

func (b *Builtin) setFlags(flags string) {
	for flag := range strings.FieldsSeq(flags) {
		b.HasEffect = b.HasEffect || flag == "effect"
		b.IsConvergent = b.IsConvergent || flag == "convergent"
		b.IsBarrier = b.IsBarrier || flag == "barrier"
		b.stages |= stageNamed(flag)
		if slices.Contains(extensions, flag) {
			b.Extension = flag
		}
	}
}

func parseOverload(words []string) overload {
	o := overload{scalars: kindSets[words[0]]}
	words = words[1:]
	if arrow := slices.Index(words, "->"); arrow >= 0 {
		o.result, words = parsePattern(words[arrow+1]), words[:arrow]
	}
	o.parameters = make([]pattern, len(words))
	for i, word := range words {
		o.parameters[i] = parsePattern(word)
	}
	return o
}

var patternScalars = map[string]*types.Type{
	"int": types.AbstractIntType, "i32": types.I32Type, "u32": types.U32Type, "f32": types.F32Type, "bool": types.BoolType,
}

func parsePattern(word string) (p pattern) {
	word, p.isOptional = strings.CutSuffix(word, "?")
	word, p.isConstant = strings.CutSuffix(word, "!")
	word, scalar, _ := strings.Cut(strings.TrimSuffix(word, ">"), "<")
	p.scalar = patternScalars[scalar]
	size := func(letter byte) uint8 { return uint8(strings.IndexByte(sizeLetters, letter)) }
	switch {
	case word == "S" || patternScalars[word] != nil:
		p.shape, p.rows, p.scalar = scalarShape, 1, patternScalars[word]
	case word == "T":
		p.shape, p.rows = scalarOrVector, size('N')
	case strings.HasPrefix(word, "vec"):
		p.shape, p.rows = vectorShape, size(word[3])
	case strings.HasPrefix(word, "mat"):
		p.shape, p.columns, p.rows = matrixShape, size(word[3]), size(word[4])
	case word == "&atomic":
		p.shape = atomicPointer
	case word[0] == '@' || strings.HasPrefix(word, "sampler"):
		p.shape, p.names = handleShape, strings.Split(strings.TrimPrefix(word, "@"), "|")
	default:
		p.shape, p.names = structShape, []string{word}
	}
	return p
}

// A match is an overload with its variables bound.
type match struct {
	*overload
	scalar *types.Type
	sizes  [len(sizeLetters)]uint8
}

// match finds the first overload that takes these arguments. The table has no two that could tie.
// Only a constant expression can stay abstract.
func (b *Builtin) match(mod *Module, m *match, args []*syntax.Node, isConstant bool) bool {
	for i := range b.overloads {
		*m = match{overload: &b.overloads[i], sizes: [...]uint8{0, 1, 2, 3, 4, 0, 0, 0, 0}}
		if m.bindAll(mod, args) && m.chooseScalar(isConstant) {
			return true
		}
	}
	return false
}

func (m *match) bindAll(mod *Module, args []*syntax.Node) bool {
	if len(args) > len(m.parameters) || len(args) < len(m.parameters) && !m.parameters[len(args)].isOptional {
		return false
	}
	for i, arg := range args {
		if !m.bind(&m.parameters[i], mod.TypeOf(arg)) {
			return false
		}
	}
	return true
}

func (m *match) bind(p *pattern, t *types.Type) bool {
	var fits bool
	switch p.shape {
	case scalarShape, scalarOrVector:
		fits = m.bindSize(p.rows, t.Width())
	case vectorShape:
		fits = t.Kind == types.Vector && m.bindSize(p.rows, t.Count)
	case matrixShape:
		fits = t.Kind == types.Matrix && m.bindSize(p.columns, t.Count) && m.bindSize(p.rows, t.Elem.Count)
	case atomicPointer:
		fits = t.Kind == types.Pointer && t.Elem.Kind == types.Atomic && t.Access == types.ReadWrite
	default:
		fits = t.IsHandle() && slices.Contains(p.names, t.Family)
	}
	switch {
	case !fits || t.Scalar == nil:
		return fits
	case p.scalar == types.AbstractIntType:
		return t.Scalar.IsInteger()
	case p.scalar != nil:
		return types.Converts(t.Scalar, p.scalar)
	}
	m.scalar = types.Common(m.scalar, t.Scalar)
	return m.scalar != nil
}

func (m *match) bindSize(letter uint8, size int) bool {
	if m.sizes[letter] == 0 {
		m.sizes[letter] = uint8(size)
	}
	return size != 0 && int(m.sizes[letter]) == size
}

func (m *match) chooseScalar(isConstant bool) bool {
	if s := m.scalar; s != nil && !s.Has(types.HoldsAbstract) {
		return m.scalars&(1<<s.Kind) != 0
	}
	for _, s := range types.ScalarTypes[1:] {
		if m.scalars&(1<<s.Kind) != 0 && (isConstant || !s.Has(types.HoldsAbstract)) && (m.scalar == nil || types.Converts(m.scalar, s)) {
			m.scalar = s
			return true
		}
	}
	return false
}

// typeOf is the type of a pattern that is a scalar, vector or matrix.
func (m *match) typeOf(p *pattern) *types.Type {
	scalar := p.scalar
	if scalar == nil {
		scalar = m.scalar
	}
	return types.MatrixOf(scalar, int(max(m.sizes[p.columns], 1)), int(m.sizes[p.rows]))
}
