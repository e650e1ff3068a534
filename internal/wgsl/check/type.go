package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/texel"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// A generator is a predeclared name that takes template arguments to make a type.
type generator struct {
	kind          types.Kind
	columns, rows int
	arguments     [2]int // the fewest and most
	family        string
}

func predeclareTypes(names map[string]*Predeclared) {
	for _, t := range []*types.Type{types.BoolType, types.I32Type, types.U32Type, types.F32Type, types.F16Type} {
		names[t.Name] = &Predeclared{typ: t}
	}
	generate := func(name string, g generator) { names[name] = &Predeclared{Generator: &g} }
	one := [2]int{1, 1}
	for rows := 2; rows <= 4; rows++ {
		name := "vec" + sizeLetters[rows:rows+1]
		generate(name, generator{kind: types.Vector, columns: 1, rows: rows, arguments: one})
		for suffix, scalar := range map[string]*types.Type{"i": types.I32Type, "u": types.U32Type, "f": types.F32Type, "h": types.F16Type} {
			names[name+suffix] = &Predeclared{typ: types.VectorOf(scalar, rows)}
		}
		for columns := 2; columns <= 4; columns++ {
			name := fmt.Sprintf("mat%dx%d", columns, rows)
			generate(name, generator{kind: types.Matrix, columns: columns, rows: rows, arguments: one})
			names[name+"f"] = &Predeclared{typ: types.MatrixOf(types.F32Type, columns, rows)}
			names[name+"h"] = &Predeclared{typ: types.MatrixOf(types.F16Type, columns, rows)}
		}
	}
	generate("array", generator{kind: types.Array, arguments: [2]int{1, 2}})
	generate("atomic", generator{kind: types.Atomic, arguments: one})
	generate("ptr", generator{kind: types.Pointer, arguments: [2]int{2, 3}})
	for _, role := range []string{"left", "right", "result"} {
		generate("subgroup_matrix_"+role, generator{kind: types.SubgroupMatrix, arguments: [2]int{3, 3}})
	}
	for family := range strings.FieldsSeq("1d 2d 2d_array 3d cube cube_array multisampled_2d") {
		generate("texture_"+family, generator{kind: types.Texture, arguments: one, family: family})
	}
	for family := range strings.FieldsSeq("storage_1d storage_2d storage_2d_array storage_3d") {
		generate("texture_"+family, generator{kind: types.Texture, arguments: [2]int{2, 2}, family: family})
	}
	for family := range strings.FieldsSeq("depth_2d depth_2d_array depth_cube depth_cube_array depth_multisampled_2d external") {
		names["texture_"+family] = &Predeclared{typ: types.NewTexture(family)}
	}
	for _, name := range []string{"sampler", "sampler_comparison"} {
		names[name] = &Predeclared{typ: types.NewSampler(name)}
	}
}

func (c *checker) arrayOf(at *syntax.Node, elem *types.Type, count int, sizer types.Sizer) *types.Type {
	switch {
	case elem.Has(types.Opaque | types.RuntimeSized | types.OverrideSized):
		return c.errorf(at, "an array can't hold %s", elem)
	case elem.Depth() >= syntax.MaxNesting:
		return c.errorf(at, "this type is nested more than %d deep", syntax.MaxNesting)
	case count > types.MaxSize/elem.ArrayStride():
		return c.errorf(at, "an array of %d %s is larger than 4 GiB", count, elem)
	}
	return c.types.Array(elem, count, sizer)
}

// typeExpression checks an expression that must name a type.
func (c *checker) typeExpression(n *syntax.Node) *types.Type {
	c.expression(n)
	if !c.Of(n).IsType && !c.TypeOf(n).IsUnknown() {
		c.Of(n).Type = c.errorf(n, "%s is not a type", c.Excerpt(n))
	}
	return c.TypeOf(n)
}

// generate makes the type that a generator and its template arguments name.
func (c *checker) generate(n *syntax.Node, g *generator) *types.Type {
	if count := n.First.Count(); count < g.arguments[0] || count > g.arguments[1] {
		return c.errorf(n, "%s takes %s, not %d", n.Name.Text, countBetween(g.arguments[0], g.arguments[1], "template argument"), count)
	}
	// A type must be valid even where no value of it is made.
	defer func(outer bool) { c.unevaluated = outer }(c.unevaluated)
	c.unevaluated = false
	switch g.kind {
	case types.Array:
		return c.arrayType(n)
	case types.Pointer:
		return c.pointerType(n)
	case types.SubgroupMatrix:
		return c.subgroupMatrixType(n)
	case types.Texture:
		if g.arguments[0] == 2 {
			return c.storageTextureType(n, g)
		}
	}
	elem := c.typeExpression(n.First)
	switch {
	case elem.IsUnknown():
		return types.UnknownType
	case g.kind == types.Vector && elem.IsScalar(), g.kind == types.Matrix && elem.IsFloat():
		return types.MatrixOf(elem, g.columns, g.rows)
	case g.kind == types.Atomic && elem.IsInteger():
		return c.types.Atomic(elem)
	case g.kind == types.Atomic && slices.Contains(c.Enables, "atomic_vec2u_min_max"):
		return types.UnknownType
	case g.kind == types.Texture && (elem.IsInteger() || elem == types.F32Type):
		return c.types.SampledTexture(g.family, elem)
	}
	return c.errorf(n.First, "%s can't hold %s", n.Name.Text, elem)
}

func (c *checker) arrayType(n *syntax.Node) *types.Type {
	elem, size := c.typeExpression(n.First), n.Second()
	if size == nil {
		return c.arrayOf(n, elem, 0, types.Sizer{})
	}
	count := c.integerArgument(size, "an array's size", 1, OverridePhase)
	if c.Of(size).Phase != OverridePhase {
		if count < 0 {
			return types.UnknownType
		}
		return c.arrayOf(n, elem, count, types.Sizer{})
	}
	if !c.IsSpecialized() && count > types.MaxSize/max(elem.ArrayStride(), 1) {
		// Only the default is too large, and the host may set another value.
		count = 1
	}
	sizer := types.Sizer{Identity: size}
	if !c.IsSpecialized() {
		sizer.Spelling = c.Excerpt(size)
	}
	// Two such arrays have the same type only if both name the same override.
	if named := size.WithoutParens(); named.Kind == syntax.IdentExpr && c.SymbolOf(named) != nil {
		sizer.Identity = c.SymbolOf(named).Decl
	}
	return c.arrayOf(n, elem, max(count, 1), sizer)
}

// integerArgument checks an integer in an attribute or template list, and returns it, or -1 if it has no value.
func (c *checker) integerArgument(n *syntax.Node, what string, least int64, latest Phase) int {
	switch t := c.value(n); {
	case t.IsUnknown():
	case !t.IsInteger():
		c.errorf(n, "%s must be an integer, not %s", what, t)
	case !c.needPhase(n, what, latest) || c.ValueOf(n) == nil:
	case c.ValueOf(n).Int >= least && c.ValueOf(n).Int <= types.MaxSize:
		return int(c.ValueOf(n).Int)
	case c.finalValue(n) != nil && c.ValueOf(n).Int < least:
		c.errorf(n, "%s must be at least %d, not %d", what, least, c.ValueOf(n).Int)
	case c.finalValue(n) != nil:
		c.errorf(n, "%s can't be as large as %d", what, c.ValueOf(n).Int)
	}
	return -1
}

// needPhase reports an error, and returns false, if an expression can't be evaluated by the latest phase allowed.
func (c *checker) needPhase(n *syntax.Node, what string, latest Phase) bool {
	if c.Of(n).Phase <= latest || c.TypeOf(n).IsUnknown() {
		return true
	}
	c.errorf(n, "%s must be %s", what, [...]string{"a constant", "made of constants and overrides"}[latest])
	return false
}

// enumerant checks that n is one of some words, and returns its index. The first word is empty, and 0 stands for
// an error.
func (c *checker) enumerant(n *syntax.Node, what string, words []string) int {
	word := n.WithoutParens()
	if word.Kind == syntax.IdentExpr && c.lookUp(word.Name) != nil {
		c.errorf(n, "%s must be %s here, but a %s has that name", word.Name.Text, what, c.lookUp(word.Name).Kind)
		return 0
	}
	if word.Name != nil && word.First == nil {
		c.Of(word).IsEnumerant = true
		if i := slices.Index(words, c.Text(word)); i > 0 {
			return i
		}
	}
	if !c.hasVendorExtension {
		c.errorf(n, "%s is not %s%s", c.Excerpt(n), what, diag.Suggest(c.Text(n), words))
	}
	return 0
}

// spaceAndAccess reads the template arguments of a var or a pointer. The access word may be nil.
func (c *checker) spaceAndAccess(spaceWord, accessWord *syntax.Node) (types.AddressSpace, types.AccessMode) {
	space := types.AddressSpace(c.enumerant(spaceWord, "an address space", spaceWords))
	if space == types.PixelLocalSpace {
		c.needExtension(spaceWord, "pixel_local", "chromium_experimental_pixel_local")
	}
	if accessWord == nil || space == types.NoSpace {
		return space, space.DefaultAccess()
	}
	access := types.AccessMode(c.enumerant(accessWord, "an access mode", accessWords))
	switch {
	case space != types.StorageSpace:
		c.errorf(accessWord, "only storage takes an access mode")
	case access == types.Writable:
		c.errorf(accessWord, "storage is either read or read_write")
	case access != 0:
		return space, access
	}
	return space, types.ReadWrite
}

func (c *checker) pointerType(n *syntax.Node) *types.Type {
	space, access := c.spaceAndAccess(n.First, n.Second().Next)
	elem := c.typeExpression(n.Second())
	if space == types.NoSpace || !c.fitsSpace(n.Second(), elem, space, access) {
		return types.UnknownType
	}
	return c.types.Pointer(elem, space, access)
}

// fitsSpace checks that memory in an address space can hold a type.
func (c *checker) fitsSpace(at *syntax.Node, t *types.Type, space types.AddressSpace, access types.AccessMode) bool {
	isBuffer := space == types.StorageSpace || space == types.UniformSpace || space == types.ImmediateSpace
	var reason string
	switch {
	case t.Has(types.Opaque):
		reason = "it is no plain data"
	case t.Has(types.HoldsBool) && isBuffer:
		reason = "bool has no layout in a buffer"
	case t.Has(types.HoldsArray) && space == types.ImmediateSpace:
		reason = "immediate data has no arrays"
	case t.Has(types.RuntimeSized) && space != types.StorageSpace:
		reason = "only storage has runtime-sized arrays"
	case t.Has(types.OverrideSized) && space != types.WorkgroupSpace:
		reason = "only workgroup arrays can be sized by an override"
	case t.Has(types.HoldsAtomic) && space != types.WorkgroupSpace && (space != types.StorageSpace || access != types.ReadWrite):
		reason = "atomics need workgroup or read_write storage"
	case t.Has(types.ManyElements) && space != types.StorageSpace:
		reason = fmt.Sprintf("an array there must have fewer than %d elements", types.MaxElements)
	default:
		return true
	}
	c.errorf(at, "%s memory can't hold %s: %s", space, t, reason)
	return false
}

var texelFormats = append([]string{""}, texel.StorageNames()...)

func (c *checker) storageTextureType(n *syntax.Node, g *generator) *types.Type {
	format := texelFormats[c.enumerant(n.First, "a texel format", texelFormats)]
	access := types.AccessMode(c.enumerant(n.Second(), "an access mode", accessWords))
	if format == "" || access == 0 {
		return types.UnknownType
	}
	return c.types.StorageTexture(g.family, format, access)
}

func (c *checker) subgroupMatrixType(n *syntax.Node) *types.Type {
	c.needExtension(n, n.Name.Text, SubgroupMatrixExtension)
	c.HasCollectives = true
	component := c.Text(n.First)
	if component != "i8" && component != "u8" || c.meanings[n.First.Name.ID].global != nil {
		component = c.typeExpression(n.First).String()
	}
	columns := c.integerArgument(n.Second(), "the number of columns", 1, ConstPhase)
	rows := c.integerArgument(n.Second().Next, "the number of rows", 1, ConstPhase)
	if columns < 0 || rows < 0 || component == types.UnknownType.Name {
		return types.UnknownType
	}
	name := fmt.Sprintf("%s<%s, %d, %d>", n.Name.Text, component, columns, rows)
	return c.types.SubgroupMatrix(name)
}

// The words that a shader may write for an address space and for an access mode, each at the index of its value.
var spaceWords, accessWords = wordsUpTo(types.PixelLocalSpace), wordsUpTo(types.ReadWrite)

func wordsUpTo[T interface {
	~uint8
	fmt.Stringer
}](last T) (words []string) {
	for value := range last + 1 {
		words = append(words, value.String())
	}
	return words
}

// countBetween writes a number or a range of things, as in "1 to 3 arguments".
func countBetween(fewest, most int, noun string) string {
	if fewest == most {
		return diag.Count(most, noun)
	}
	return fmt.Sprintf("%d to %s", fewest, diag.Count(most, noun))
}
