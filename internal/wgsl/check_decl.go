package wgsl

import (
	"math"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
)

var extensions = []string{
	"f16", "subgroups", "clip_distances", "dual_source_blending", "primitive_index",
	"subgroup_size_control", "atomic_vec2u_min_max", "view_instancing", subgroupMatrixExtension,
}

var languageFeatures = []string{
	"readonly_and_readwrite_storage_textures", "packed_4x8_integer_dot_product", "unrestricted_pointer_parameters",
	"pointer_composite_access", "uniform_buffer_standard_layout", "subgroup_id", "subgroup_uniformity",
	"texture_and_sampler_let", "texture_formats_tier1", "linear_indexing", "swizzle_assignment", "fragment_depth",
	"immediate_address_space", "buffer_view", "texel_buffers", "sized_binding_array", "multisampled_array_textures",
}

var vendors = []string{"chromium", "wgpu", "webkit", "apple", "moz"}

func (c *checker) module() {
	predeclaredNames()
	valueKinds := map[tokenKind]symbolKind{tConst: constSymbol, tOverride: overrideSymbol, tVar: varSymbol}
	for n := range c.m.root.first.onwards() {
		switch n.kind {
		case nDirective:
			c.directive(n)
		case nValue:
			c.declareGlobal(valueKinds[n.op], n)
		case nFunction:
			c.declareGlobal(functionSymbol, n)
		case nAssert:
			c.declareGlobal(assertSymbol, n)
		default:
			c.declareGlobal(typeSymbol, n)
		}
	}
	for _, s := range c.m.globals {
		if s.state == unchecked {
			c.declaration(s)
		}
	}
	// A pass may hand a function two pointers to one variable, which the runtimes that need it allow.
	if len(c.errors) == 0 && !c.m.isLowered {
		c.aliases()
	}
	c.reflect()
}

func (c *checker) directive(n *node) {
	if n.op == tDiagnostic {
		c.m.has |= Diagnostics
		c.diagnostic(n)
		return
	}
	known, what := extensions, "extension"
	if n.op == tRequires {
		c.m.has |= Requirements
		known, what = languageFeatures, "language feature"
	}
	for word := range n.first.onwards() {
		name := c.m.text(word)
		if vendor, _, _ := strings.Cut(name, "_"); !slices.Contains(known, name) {
			if !slices.Contains(vendors, vendor) {
				c.errorf(word, "there is no %s %s%s", what, name, diag.Suggest(name, known))
			}
			c.hasVendorExtension = true
		}
		if n.op == tEnable && !slices.Contains(c.m.Enables, name) && len(c.m.Enables) < maxNesting {
			c.m.Enables = append(c.m.Enables, name)
			c.m.has |= extensionFeatures[name]
		}
	}
}

var extensionFeatures = map[string]Features{
	"f16": Float16, "subgroups": SubgroupsDirective, subgroupMatrixExtension: SubgroupMatrices,
}

func (c *checker) diagnostic(n *node) {
	if n.first.count() != 2 {
		c.errorf(n, "diagnostic takes a severity and a rule")
		return
	}
	c.enumerant(n.first, "a severity", []string{"", "error", "warning", "info", "off"})
}

// declaration checks a global, perhaps in the middle of another that uses it.
func (c *checker) declaration(s *symbol) {
	tooDeep := func() {
		panic(errorAt(s.offset, "declarations depend on each other more than %d deep", maxDependencyDepth))
	}
	if c.inProgress++; c.inProgress > maxDependencyDepth {
		tooDeep()
	}
	outer := c.frame
	c.frame, s.state = frame{current: s}, checking
	c.openScope()
	c.attributes(s.decl)
	switch n := s.decl; n.kind {
	case nFunction:
		c.function(s)
	case nStruct:
		s.typ = c.structure(s)
	case nAlias:
		c.note(RareSyntax)
		s.typ = c.typeOf(n.child(nName).next)
	case nAssert:
		c.assertion(n)
	default:
		c.valueDeclaration(s)
	}
	c.closeScope()
	c.frame, s.state = outer, checked
	c.inProgress--
	if s.depth > maxDependencyDepth {
		tooDeep()
	}
}

func (c *checker) localValue(n *node) {
	kind := letSymbol
	switch n.op {
	case tVar:
		kind = varSymbol
	case tConst:
		kind = constSymbol
	}
	s := c.newSymbol(kind, n)
	c.valueDeclaration(s)
	c.declareLocal(s)
	if isInLoop := c.flow.canContinue || c.flow.inContinuing; isInLoop && n.child(nName).next == nil {
		s.needsZeroing = true
		c.note(LoopVariables)
	}
}

// valueDeclaration checks a const, override, let or var.
func (c *checker) valueDeclaration(s *symbol) {
	name := s.decl.child(nName)
	initializer, t := name.next, unknownType
	switch {
	case name.first != nil:
		t = c.typeOf(name.first)
		if initializer != nil {
			if got := c.value(initializer); !c.convert(initializer, t) {
				c.errorf(initializer, "%s is %s, so it can't be set to %s", s.name.text, t, got)
			}
		}
	case initializer == nil:
		c.errorf(name, "%s needs a type or a value", s.name.text)
	default:
		if t = c.value(initializer); s.kind != constSymbol {
			t = c.concretize(initializer)
		}
	}
	s.typ = t
	switch s.kind {
	case constSymbol:
		c.note(Constants)
		if c.needPhase(initializer, "the value of a const", constPhase) && initializer.typ == t {
			s.val = initializer.val
		}
	case overrideSymbol:
		c.override(s, initializer)
	case varSymbol:
		c.variable(s, name)
	default:
		if t.Kind == Pointer {
			s.root, s.isPartial = rootOf(initializer), isPartialPointer(initializer)
		}
		if isShared(t) {
			c.note(pointerLets)
		}
	}
}

func (c *checker) override(s *symbol, initializer *node) {
	c.note(Overrides)
	if !s.typ.isScalar() && !s.typ.isUnknown() {
		s.typ = c.errorf(s.decl, "an override must be a scalar, not %s", s.typ)
	}
	if initializer != nil && c.needPhase(initializer, "the default of an override", overridePhase) && initializer.typ == s.typ {
		s.val = initializer.val
	}
	setting, isSet := c.m.settings[s.name.text]
	if !isSet || s.typ.isUnknown() {
		return
	}
	lowest, highest := integerRange(s.typ)
	if s.typ.isInteger() && (setting != math.Trunc(setting) || setting < float64(lowest) || setting > float64(highest)) {
		c.fold.fail("the value %v can't be represented as %s", setting, s.typ)
	}
	s.val = c.fold.convert(c.fold.float(abstractFloat, setting), s.typ)
	if c.fold.fault != "" {
		c.errorf(s.decl, "override %s: %s", s.name.text, c.fold.fault)
		s.val, c.fold.fault = nil, ""
	}
}

func (c *checker) variable(s *symbol, name *node) {
	isLocal, initializer := s.global == nil, name.next
	switch word := s.decl.first.afterAttributes(); {
	case word != name:
		var accessWord *node
		if word.next != name {
			if accessWord = word.next; accessWord.next != name {
				c.errorf(accessWord.next, "a var takes only an address space and an access mode")
			}
		}
		s.space, s.access = c.memoryView(word, accessWord)
		if isLocal || endsInComma(strings.TrimSpace(c.m.src[word.start:name.start])) {
			c.note(RareSyntax)
		}
	case isLocal:
		s.space, s.access = functionSpace, readWrite
	case s.typ.isHandle() || s.typ.isUnknown():
		s.space, s.access = handleSpace, readable
	default:
		c.errorf(s.decl, "a var outside a function needs an address space, as in var<private>")
	}
	switch {
	case s.space == noSpace:
		s.typ = unknownType
		return
	case isLocal != (s.space == functionSpace):
		c.errorf(s.decl, "var<%s> can't be declared here", s.space)
	case s.space != handleSpace && !c.fitsSpace(name, s.typ, s.space, s.access):
		s.typ = unknownType
	case initializer != nil && s.space == privateSpace:
		c.note(Constants)
		c.needPhase(initializer, "the value of a private var", overridePhase)
	case initializer != nil && !isLocal:
		c.errorf(initializer, "a %s var can't have an initial value", s.space)
	}
	if !isLocal {
		c.resource(s)
	}
}

// resource checks a global var's @group and @binding.
func (c *checker) resource(s *symbol) {
	group, index := s.decl.attribute("group"), s.decl.attribute("binding")
	if s.space == workgroupSpace {
		c.note(ZeroedMemory)
		c.limitStages(s.decl, "the workgroup var "+s.name.text, computeStage)
	}
	isResource := s.space == storageSpace || s.space == uniformSpace || s.space == handleSpace
	switch {
	case !isResource && (group != nil || index != nil):
		c.errorf(s.decl, "a %s var can't have @group or @binding", s.space)
	case !isResource:
	case group == nil || index == nil:
		if !s.typ.isUnknown() {
			c.errorf(s.decl, "%s needs both @group and @binding", s.name.text)
		}
	default:
		s.binding = &Binding{
			Name: s.name.text, Offset: int(s.offset), Group: c.attributeNumber(group, 0), Index: c.attributeNumber(index, 0),
			Space: s.space.String(), Writable: (s.access|s.typ.access)&writable != 0, Type: s.typ,
		}
	}
	if s.binding != nil && s.binding.Writable {
		c.limitStages(s.decl, "the writable var "+s.name.text, computeStage|fragmentStage)
	}
	if s.space == uniformSpace && s.typ.has(unpadded) {
		c.note(UniformLayout)
	}
}

// manyFields is where looking a field up in a map starts to beat a search.
const manyFields = 32

func (c *checker) structure(s *symbol) *Type {
	t := &Type{Kind: Struct, Name: s.name.text, align: 1}
	first := s.decl.child(nField)
	if first == nil {
		return c.errorf(s.decl, "the struct %s needs a member", t.Name)
	}
	t.Fields = make([]Field, 0, first.count())
	if cap(t.Fields) > manyFields {
		t.fieldIndex = make(map[string]int, cap(t.Fields))
	}
	for n := range first.onwards() {
		c.field(t, n)
	}
	t.size = roundUp(t.size, t.align)
	switch {
	case t.depth > maxNesting:
		return c.errorf(s.decl, "this type is nested more than %d deep", maxNesting)
	case t.size > maxSize:
		return c.errorf(s.decl, "the struct %s is larger than 4 GiB", t.Name)
	}
	return t
}

// field lays out the next member of a struct.
func (c *checker) field(owner *Type, n *node) {
	c.attributes(n)
	name := n.child(nName)
	t := c.typeOf(name.first)
	if name.name.isRefusedMember() {
		c.note(RareSyntax)
	}
	switch {
	case owner.field(name.name.text) >= 0:
		c.errorf(name, "the struct %s has two members named %s", owner.Name, name.name.text)
	case t.has(opaque|overrideSized) || t.has(runtimeSized) && t.Kind == Struct:
		t = c.errorf(name.first, "a struct can't hold %s", t)
	case t.has(runtimeSized) && n.next != nil:
		t = c.errorf(name.first, "only the last member of a struct can be runtime-sized")
	}
	size, align := t.size, t.align
	if a := n.attribute("align"); a != nil {
		if set := c.attributeNumber(a, 1); set > 0 && (set&(set-1) != 0 || set < align && !t.isUnknown()) {
			c.errorf(a, "@align must be a power of two and at least %d for %s", align, t)
		} else if set > align {
			align = set
			owner.traits |= overaligned
		}
	} else if t.has(overaligned) {
		c.note(NestedAlignment)
	}
	if a := n.attribute("size"); a != nil {
		if t.has(runtimeSized) {
			c.errorf(a, "a runtime-sized array can't have @size")
		}
		size = max(size, c.attributeNumber(a, int64(size)))
	}
	offset := roundUp(owner.size, align)
	if owner.lacksUniformPadding(offset, t) {
		owner.traits |= unpadded
	}
	if owner.fieldIndex != nil {
		owner.fieldIndex[name.name.text] = len(owner.Fields) + 1
	}
	owner.Fields = append(owner.Fields, Field{Name: name.name.text, Offset: offset, Type: t, io: c.inOut(n, t)})
	owner.size, owner.align = offset+size, max(owner.align, align)
	owner.depth, owner.traits = max(owner.depth, t.depth+1), owner.traits|t.traits
}

// lacksUniformPadding says whether a next member at this offset breaks the 16-byte rules.
func (t *Type) lacksUniformPadding(offset int, next *Type) bool {
	if (next.Kind == Struct || next.Kind == Array) && offset%uniformAlignment != 0 {
		return true
	}
	if len(t.Fields) == 0 {
		return false
	}
	last := t.Fields[len(t.Fields)-1]
	return last.Type.Kind == Struct && offset-last.Offset < roundUp(last.Type.size, uniformAlignment)
}

func (c *checker) function(f *symbol) {
	n := f.decl
	for p := n.child(nParameter); p != nil && p.kind == nParameter; p = p.next {
		f.parameters = append(f.parameters, c.parameter(p))
	}
	var result *Type
	if r := n.child(nResult); r != nil {
		c.attributes(r)
		if result = c.typeOf(r.first.afterAttributes()); !result.isConstructible() {
			result = c.errorf(r, "a function can't return %s", result)
		}
	} else if a := n.attribute("must_use"); a != nil {
		c.errorf(a, "@must_use needs a function that returns a value")
	}
	f.typ = result
	c.entryPoint(f)
	for _, p := range f.parameters {
		c.declareLocal(p)
	}
	body := n.child(nBlock)
	if c.statements(body, nModule)&goesOn != 0 && result != nil {
		c.report(errorAt(body.end-1, "%s can reach its end without returning %s", f.name.text, result))
	}
	if result != nil && !endsInReturn(body) {
		c.note(DeadCode)
	}
}

func (c *checker) parameter(n *node) *symbol {
	c.attributes(n)
	p := c.newSymbol(parameterSymbol, n)
	t := c.typeOf(n.child(nName).first)
	switch {
	case t.Kind == Pointer:
		c.current.hasEffect = c.current.hasEffect || t.access&writable != 0
		if isShared(t) {
			c.note(PointerParameters)
		}
	case !t.isConstructible() && !t.isHandle():
		t = c.errorf(n, "a parameter can't be %s", t)
	}
	p.typ = t
	return p
}

// isShared says that a type is a pointer to memory that other invocations see too.
func isShared(t *Type) bool {
	return t != nil && t.Kind == Pointer && t.space != functionSpace && t.space != privateSpace
}
