package wgsl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// A generator is a predeclared name that takes template arguments to make a type.
type generator struct {
	kind          Kind
	columns, rows int
	arguments     [2]int // the fewest and most
	family        string
}

func predeclareTypes(names map[string]*predeclared) {
	for _, t := range []*Type{boolType, i32Type, u32Type, f32Type, f16Type} {
		names[t.Name] = &predeclared{typ: t}
	}
	generate := func(name string, g generator) { names[name] = &predeclared{generator: &g} }
	one := [2]int{1, 1}
	for rows := 2; rows <= 4; rows++ {
		name := "vec" + sizeLetters[rows:rows+1]
		generate(name, generator{kind: Vector, columns: 1, rows: rows, arguments: one})
		for suffix, scalar := range map[string]*Type{"i": i32Type, "u": u32Type, "f": f32Type, "h": f16Type} {
			names[name+suffix] = &predeclared{typ: vectorOf(scalar, rows)}
		}
		for columns := 2; columns <= 4; columns++ {
			name := fmt.Sprintf("mat%dx%d", columns, rows)
			generate(name, generator{kind: Matrix, columns: columns, rows: rows, arguments: one})
			names[name+"f"] = &predeclared{typ: matrixOf(f32Type, columns, rows)}
			names[name+"h"] = &predeclared{typ: matrixOf(f16Type, columns, rows)}
		}
	}
	generate("array", generator{kind: Array, arguments: [2]int{1, 2}})
	generate("atomic", generator{kind: Atomic, arguments: one})
	generate("ptr", generator{kind: Pointer, arguments: [2]int{2, 3}})
	for _, role := range []string{"left", "right", "result"} {
		generate("subgroup_matrix_"+role, generator{kind: SubgroupMatrix, arguments: [2]int{3, 3}})
	}
	for family := range strings.FieldsSeq("1d 2d 2d_array 3d cube cube_array multisampled_2d") {
		generate("texture_"+family, generator{kind: Texture, arguments: one, family: family})
	}
	for family := range strings.FieldsSeq("storage_1d storage_2d storage_2d_array storage_3d") {
		generate("texture_"+family, generator{kind: Texture, arguments: [2]int{2, 2}, family: family})
	}
	for family := range strings.FieldsSeq("depth_2d depth_2d_array depth_cube depth_cube_array depth_multisampled_2d external") {
		names["texture_"+family] = &predeclared{typ: &Type{Kind: Texture, Name: "texture_" + family, family: family, traits: opaque, align: 1}}
	}
	for _, name := range []string{"sampler", "sampler_comparison"} {
		names[name] = &predeclared{typ: &Type{Kind: Sampler, Name: name, family: name, traits: opaque, align: 1}}
	}
}

// A typeKey identifies a type that is made on demand.
type typeKey struct {
	kind   Kind
	space  addressSpace
	access accessMode
	count  int
	elem   *Type
	name   string
	sizer  *node // the override that sizes an array
}

func (c *checker) intern(key typeKey, build func() *Type) *Type {
	t := c.types[key]
	if t == nil {
		t = build()
		c.types[key] = t
	}
	return t
}

func (c *checker) pointerTo(elem *Type, space addressSpace, access accessMode) *Type {
	return c.intern(typeKey{kind: Pointer, elem: elem, space: space, access: access}, func() *Type {
		return &Type{
			Kind: Pointer, Elem: elem, space: space, access: access,
			scalar: elem.scalar, traits: opaque | elem.traits&(holdsF16|holdsUnknown), align: 1,
		}
	})
}

func (c *checker) arrayOf(at *node, elem *Type, count int, sizer *node) *Type {
	switch {
	case elem.has(opaque | runtimeSized | overrideSized):
		return c.errorf(at, "an array can't hold %s", elem)
	case elem.depth >= maxNesting:
		return c.errorf(at, "this type is nested more than %d deep", maxNesting)
	case count > maxSize/roundUp(elem.size, elem.align):
		return c.errorf(at, "an array of %d %s is larger than 4 GiB", count, elem)
	}
	return c.intern(typeKey{kind: Array, elem: elem, count: count, sizer: sizer}, func() *Type {
		t := holding(Array, elem, count)
		if count >= maxElements {
			t.traits |= manyElements
		}
		if t.Stride()%uniformAlignment != 0 {
			t.traits |= unpadded
		}
		if sizer != nil {
			t.traits |= overrideSized
		} else if count == 0 {
			t.traits |= runtimeSized
		}
		return t
	})
}

// concrete is the type that an abstract one takes when nothing else decides.
func (c *checker) concrete(t *Type) *Type {
	switch {
	case !t.has(holdsAbstract):
		return t
	case t.Kind == AbstractInt:
		return i32Type
	case t.Kind == AbstractFloat:
		return f32Type
	case t.Kind == Struct:
		return t.concrete
	case t.Kind == Array:
		return c.arrayOf(nil, c.concrete(t.Elem), t.Count, nil)
	}
	return withScalar(t, c.concrete(t.scalar))
}

// withScalar is a scalar, vector or matrix of the same shape as t.
func withScalar(t, scalar *Type) *Type {
	if t.Kind == Matrix {
		return matrixOf(scalar, t.Count, t.Elem.Count)
	}
	return vectorOf(scalar, t.width())
}

// typeOf checks an expression that must name a type.
func (c *checker) typeOf(n *node) *Type {
	c.expression(n)
	if !n.isType && !n.typ.isUnknown() {
		n.typ = c.errorf(n, "%s is not a type", c.m.excerpt(n))
	}
	return n.typ
}

// generate makes the type that a generator and its template arguments name.
func (c *checker) generate(n *node, g *generator) *Type {
	if count := n.first.count(); count < g.arguments[0] || count > g.arguments[1] {
		return c.errorf(n, "%s takes %s, not %d", n.name.text, plural(g.arguments[0], g.arguments[1], "template argument"), count)
	}
	switch g.kind {
	case Array:
		return c.arrayType(n)
	case Pointer:
		return c.pointerType(n)
	case SubgroupMatrix:
		return c.subgroupMatrixType(n)
	case Texture:
		if g.arguments[0] == 2 {
			return c.storageTextureType(n, g)
		}
	}
	elem := c.typeOf(n.first)
	switch {
	case elem.isUnknown():
		return unknownType
	case g.kind == Vector && elem.isScalar(), g.kind == Matrix && elem.isFloat():
		return shapedTypes[elem.Kind][g.columns][g.rows]
	case g.kind == Atomic && elem.isInteger():
		return c.intern(typeKey{kind: Atomic, elem: elem}, func() *Type {
			t := holding(Atomic, elem, 0)
			t.traits |= holdsAtomic
			return t
		})
	case g.kind == Atomic && slices.Contains(c.m.Enables, "atomic_vec2u_min_max"):
		return unknownType
	case g.kind == Texture && (elem.isInteger() || elem == f32Type):
		return c.textureType(g, elem.Name, elem, 0)
	}
	return c.errorf(n.first, "%s can't hold %s", n.name.text, elem)
}

func plural(fewest, most int, noun string) string {
	switch {
	case fewest != most:
		return fmt.Sprintf("%d to %d %ss", fewest, most, noun)
	case most == 1:
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", most, noun)
}

func (c *checker) arrayType(n *node) *Type {
	elem, size := c.typeOf(n.first), n.second()
	if size == nil {
		return c.arrayOf(n, elem, 0, nil)
	}
	count := c.integerArgument(size, "an array's size", 1, overridePhase)
	if size.phase != overridePhase {
		if count < 0 {
			return unknownType
		}
		return c.arrayOf(n, elem, count, nil)
	}
	// Two such arrays have the same type only if both name the same override.
	if named := size.withoutParens(); named.kind == nIdent && named.sym != nil {
		size = named.sym.decl
	}
	return c.arrayOf(n, elem, max(count, 1), size)
}

// integerArgument checks an integer in an attribute or template list. It is -1 if it has no value.
func (c *checker) integerArgument(n *node, what string, least int64, latest phase) int {
	switch t := c.value(n); {
	case t.isUnknown():
	case !t.isInteger():
		c.errorf(n, "%s must be an integer, not %s", what, t)
	case !c.needPhase(n, what, latest) || n.val == nil:
	case n.val.i >= least && n.val.i <= maxSize:
		return int(n.val.i)
	case c.known(n) != nil && n.val.i < least:
		c.errorf(n, "%s must be at least %d, not %d", what, least, n.val.i)
	case c.known(n) != nil:
		c.errorf(n, "%s can't be as large as %d", what, n.val.i)
	}
	return -1
}

func (c *checker) needPhase(n *node, what string, latest phase) bool {
	if n.phase <= latest || n.typ.isUnknown() {
		return true
	}
	c.errorf(n, "%s must be %s", what, [...]string{"a constant", "made of constants and overrides"}[latest])
	return false
}

// enumerant is the index of the word that n is, or 0 after an error.
func (c *checker) enumerant(n *node, what string, words []string) int {
	word := n.withoutParens()
	if word != n {
		c.note(RareSyntax)
	}
	if word.kind == nIdent && c.lookUp(word.name) != nil {
		c.errorf(n, "%s must be %s here, but a %s has that name", word.name.text, what, c.lookUp(word.name).kind)
		return 0
	}
	if word.name != nil && word.first == nil {
		word.kind = nWord
		if i := slices.Index(words, c.m.text(word)); i > 0 {
			return i
		}
	}
	if !c.hasVendorExtension {
		c.errorf(n, "%s is not %s%s", c.m.excerpt(n), what, diag.Suggest(c.m.text(n), words))
	}
	return 0
}

// memoryView reads the address space and the access mode, which may be nil.
func (c *checker) memoryView(spaceWord, accessWord *node) (addressSpace, accessMode) {
	space := addressSpace(c.enumerant(spaceWord, "an address space", spaceNames[:handleSpace]))
	if accessWord == nil || space == noSpace {
		return space, space.defaultAccess()
	}
	access := accessMode(c.enumerant(accessWord, "an access mode", accessNames))
	switch {
	case space != storageSpace:
		c.errorf(accessWord, "only storage takes an access mode")
	case access == writable:
		c.errorf(accessWord, "storage is either read or read_write")
	case access != 0:
		return space, access
	}
	return space, readWrite
}

func (c *checker) pointerType(n *node) *Type {
	space, access := c.memoryView(n.first, n.second().next)
	elem := c.typeOf(n.second())
	if space == noSpace || !c.fitsSpace(n.second(), elem, space, access) {
		return unknownType
	}
	return c.pointerTo(elem, space, access)
}

// fitsSpace checks that memory in an address space can hold a type.
func (c *checker) fitsSpace(at *node, t *Type, space addressSpace, access accessMode) bool {
	isBuffer := space == storageSpace || space == uniformSpace || space == immediateSpace
	var reason string
	switch {
	case t.has(opaque):
		reason = "it is no plain data"
	case t.has(holdsBool) && isBuffer:
		reason = "bool has no layout in a buffer"
	case t.has(runtimeSized) && space != storageSpace:
		reason = "only storage has runtime-sized arrays"
	case t.has(overrideSized) && space != workgroupSpace:
		reason = "only workgroup arrays can be sized by an override"
	case t.has(holdsAtomic) && space != workgroupSpace && (space != storageSpace || access != readWrite):
		reason = "atomics need workgroup or read_write storage"
	case t.has(manyElements) && space != storageSpace:
		reason = fmt.Sprintf("an array there must have fewer than %d elements", maxElements)
	default:
		return true
	}
	c.errorf(at, "%s memory can't hold %s: %s", space, t, reason)
	return false
}

var texelFormats = strings.Split(" bgra8unorm r16float r16sint r16snorm r16uint r16unorm r32float r32sint r32uint "+
	"r8sint r8snorm r8uint r8unorm rg11b10ufloat rg16float rg16sint rg16snorm rg16uint rg16unorm rg32float rg32sint "+
	"rg32uint rg8sint rg8snorm rg8uint rg8unorm rgb10a2uint rgb10a2unorm rgba16float rgba16sint rgba16snorm "+
	"rgba16uint rgba16unorm rgba32float rgba32sint rgba32uint rgba8sint rgba8snorm rgba8uint rgba8unorm", " ")

func (c *checker) storageTextureType(n *node, g *generator) *Type {
	format := texelFormats[c.enumerant(n.first, "a texel format", texelFormats)]
	access := accessMode(c.enumerant(n.second(), "an access mode", accessNames))
	channel := f32Type
	switch {
	case format == "" || access == 0:
		return unknownType
	case strings.HasSuffix(format, "sint"):
		channel = i32Type
	case strings.HasSuffix(format, "uint"):
		channel = u32Type
	}
	return c.textureType(g, format+", "+access.String(), channel, access)
}

func (c *checker) textureType(g *generator, arguments string, channel *Type, access accessMode) *Type {
	name := "texture_" + g.family + "<" + arguments + ">"
	return c.intern(typeKey{kind: Texture, name: name}, func() *Type {
		return &Type{Kind: Texture, Name: name, family: g.family, scalar: channel, access: access, traits: opaque, align: 1}
	})
}

func (c *checker) subgroupMatrixType(n *node) *Type {
	c.useFeature(n, n.name.text, SubgroupMatrices)
	component := c.m.text(n.first)
	if component != "i8" && component != "u8" || n.first.name.global != nil {
		component = c.typeOf(n.first).String()
	}
	columns := c.integerArgument(n.second(), "the number of columns", 1, constPhase)
	rows := c.integerArgument(n.second().next, "the number of rows", 1, constPhase)
	if columns < 0 || rows < 0 || component == unknownType.Name {
		return unknownType
	}
	name := fmt.Sprintf("%s<%s, %d, %d>", n.name.text, component, columns, rows)
	return c.intern(typeKey{kind: SubgroupMatrix, name: name}, func() *Type {
		return &Type{Kind: SubgroupMatrix, Name: name, size: 4, align: 4}
	})
}

// excerpt is the start of a node's text, for a message.
func (m *Module) excerpt(n *node) string {
	line, _, isCut := strings.Cut(m.text(n), "\n")
	if short := fmt.Sprintf("%.60s", line); isCut || short != line {
		return strings.TrimSpace(short) + "..."
	}
	return line
}
