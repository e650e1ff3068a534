package check

import (
	"math"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/wgsl/constant"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

var extensions = []string{
	"f16", "subgroups", "clip_distances", "dual_source_blending", "primitive_index",
	"subgroup_size_control", "atomic_vec2u_min_max", "view_instancing", SubgroupMatrixExtension,
}

var languageFeatures = []string{
	"readonly_and_readwrite_storage_textures", "packed_4x8_integer_dot_product", "unrestricted_pointer_parameters",
	"pointer_composite_access", "uniform_buffer_standard_layout", "subgroup_id", "subgroup_uniformity",
	"texture_and_sampler_let", "texture_formats_tier1", "linear_indexing", "swizzle_assignment", "fragment_depth",
	"immediate_address_space", "buffer_view", "texel_buffers", "sized_binding_array", "multisampled_array_textures",
}

var vendors = []string{"chromium", "wgpu", "webkit", "apple", "moz"}

func (c *checker) module() {
	valueKinds := map[syntax.TokenKind]SymbolKind{syntax.Const: ConstSymbol, syntax.Override: OverrideSymbol, syntax.Var: VarSymbol}
	filters, count := map[string]syntax.Severity{}, c.Root.First.Count()
	c.Globals = make([]*Symbol, 0, count)
	c.memory.globals.Reserve(count)
	for n := range c.Root.First.Onwards() {
		switch n.Kind {
		case syntax.Directive:
			c.directive(n, filters)
		case syntax.ValueDecl:
			c.declareGlobal(valueKinds[n.Op], n)
		case syntax.FunctionDecl:
			c.declareGlobal(FunctionSymbol, n)
		case syntax.Assertion:
			c.declareGlobal(AssertSymbol, n)
		default:
			c.declareGlobal(TypeSymbol, n)
		}
	}
	for _, s := range c.Globals {
		if s.state == unchecked {
			c.declaration(s)
		}
	}
	if len(c.errors) == 0 && !c.options.AllowAliasing {
		c.aliases()
	}
	c.reflect()
}

func (c *checker) directive(n *syntax.Node, filters map[string]syntax.Severity) {
	if n.Op == syntax.Diagnostic {
		c.filter(n, filters)
		return
	}
	known, what := extensions, "extension"
	if n.Op == syntax.Requires {
		known, what = languageFeatures, "language feature"
	}
	for word := range n.First.Onwards() {
		name := c.Text(word)
		if vendor, _, _ := strings.Cut(name, "_"); !slices.Contains(known, name) {
			if !slices.Contains(vendors, vendor) {
				c.errorf(word, "there is no %s %s%s", what, name, diag.Suggest(name, known))
			}
			c.hasVendorExtension = true
		}
		if n.Op == syntax.Enable && !slices.Contains(c.Enables, name) && len(c.Enables) < syntax.MaxNesting {
			c.Enables = append(c.Enables, name)
		}
	}
}

// declaration checks a global, perhaps in the middle of another that uses it.
func (c *checker) declaration(s *Symbol) {
	tooDeep := func() {
		panic(syntax.Errorf(s.Span, "declarations depend on each other more than %d deep", maxDependencyDepth))
	}
	if c.inProgress++; c.inProgress > maxDependencyDepth {
		tooDeep()
	}
	outer := c.frame
	c.frame, s.state = frame{current: s, isDamaged: c.IsDamaged(s.Decl.Span)}, checking
	s.hasError = c.isDamaged
	c.openScope()
	c.attributes(s.Decl)
	switch n := s.Decl; n.Kind {
	case syntax.FunctionDecl:
		c.function(s)
	case syntax.StructDecl:
		s.Type = c.structure(s)
	case syntax.AliasDecl:
		s.Type = c.typeExpression(n.Child(syntax.DeclaredName).Next)
	case syntax.Assertion:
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

func (c *checker) localValue(n *syntax.Node) {
	kind := LetSymbol
	switch n.Op {
	case syntax.Var:
		kind = VarSymbol
	case syntax.Const:
		kind = ConstSymbol
	}
	s := c.newSymbol(kind, n)
	c.valueDeclaration(s)
	c.declareLocal(s)
}

// valueDeclaration checks a const, override, let or var.
func (c *checker) valueDeclaration(s *Symbol) {
	name := s.Decl.Child(syntax.DeclaredName)
	initializer, t := name.Next, types.UnknownType
	switch {
	case name.First != nil:
		t = c.typeExpression(name.First)
		if initializer != nil {
			if got := c.value(initializer); !c.convert(initializer, t) {
				c.errorf(initializer, "%s is %s, so it can't be set to %s", s.Name.Text, t, got)
			}
		}
	case initializer == nil:
		c.errorf(name, "%s needs a type or a value", s.Name.Text)
	default:
		if t = c.value(initializer); s.Kind != ConstSymbol {
			t = c.concretize(initializer)
		}
	}
	if (name.First == nil || initializer == nil) && c.IsDamaged(s.Decl.Span) && !c.options.GuessTypes {
		// The type comes from the last part of the declaration, which may have been misread.
		t = types.UnknownType
	}
	if s.Kind != VarSymbol && initializer != nil {
		t = c.keptValue(initializer, t)
	}
	s.Type = t
	switch s.Kind {
	case ConstSymbol:
		if c.needPhase(initializer, "the value of a const", ConstPhase) && c.TypeOf(initializer) == t && !c.IsDamaged(s.Decl.Span) {
			s.Value = c.ValueOf(initializer)
		}
	case OverrideSymbol:
		c.override(s, initializer)
	case VarSymbol:
		c.variable(s, name)
	default:
		if t.Kind == types.Pointer {
			s.Root = c.RootOf(initializer)
		}
	}
}

// keptValue checks the type of a value that is kept whole, rather than only indexed.
func (c *checker) keptValue(n *syntax.Node, t *types.Type) *types.Type {
	if t.Has(types.ManyElements) {
		return c.errorf(n, "%s has too many elements to be a value", t)
	}
	return t
}

func (c *checker) override(s *Symbol, initializer *syntax.Node) {
	if !s.Type.IsScalar() && !s.Type.IsUnknown() {
		s.Type = c.errorf(s.Decl, "an override must be a scalar, not %s", s.Type)
	}
	if initializer != nil && c.needPhase(initializer, "the default of an override", OverridePhase) && c.TypeOf(initializer) == s.Type {
		s.Value = c.ValueOf(initializer)
	}
	setting, isSet := c.options.settings[s.Name.Text]
	if !isSet || s.Type.IsUnknown() {
		return
	}
	lowest, highest := constant.IntegerRange(s.Type)
	if s.Type.IsInteger() && (setting != math.Trunc(setting) || setting < float64(lowest) || setting > float64(highest)) {
		c.fold.Fail("the value %v can't be represented as %s", setting, s.Type)
	}
	// A host's value is rounded first, so the shortest decimal form of the largest f32 still fits.
	given := types.AbstractFloatType
	if s.Type.IsFloat() {
		given = s.Type
	}
	s.Value = c.fold.Convert(c.fold.Float(given, setting), s.Type)
	if failure := c.fold.TakeFailure(); failure != "" {
		c.errorf(s.Decl, "override %s: %s", s.Name.Text, failure)
		s.Value = nil
	}
}

func (c *checker) variable(s *Symbol, name *syntax.Node) {
	isLocal, initializer := s.Global == nil, name.Next
	switch word := s.Decl.First.AfterAttributes(); {
	case word != name:
		var accessWord *syntax.Node
		if word.Next != name {
			if accessWord = word.Next; accessWord.Next != name {
				c.errorf(accessWord.Next, "a var takes only an address space and an access mode")
			}
		}
		s.Space, s.Access = c.spaceAndAccess(word, accessWord)
	case !isLocal && c.isDamaged:
	case isLocal:
		s.Space, s.Access = types.FunctionSpace, types.ReadWrite
	case s.Type.IsHandle() || s.Type.IsUnknown():
		s.Space, s.Access = types.HandleSpace, types.Readable
	default:
		c.errorf(s.Decl, "a var outside a function needs an address space, as in var<private>")
	}
	switch {
	case s.Space == types.NoSpace:
		s.Type = types.UnknownType
		return
	case isLocal != (s.Space == types.FunctionSpace):
		c.errorf(s.Decl, "var<%s> can't be declared here", s.Space)
	case s.Space != types.HandleSpace && !c.fitsSpace(name, s.Type, s.Space, s.Access):
		s.Type = types.UnknownType
	case initializer != nil && s.Space == types.PrivateSpace:
		c.needPhase(initializer, "the value of a private var", OverridePhase)
	case initializer != nil && !isLocal:
		c.errorf(initializer, "a %s var can't have an initial value", s.Space)
	}
	if !isLocal {
		c.resource(s)
	}
}

// resource checks a global var's @group and @binding.
func (c *checker) resource(s *Symbol) {
	group, index := s.Decl.Attribute("group"), s.Decl.Attribute("binding")
	if s.Space == types.WorkgroupSpace {
		c.limitStages(s.Decl, "the workgroup var "+s.Name.Text, computeStage)
	}
	isResource := s.Space == types.StorageSpace || s.Space == types.UniformSpace || s.Space == types.HandleSpace
	switch {
	case !isResource && (group != nil || index != nil):
		c.errorf(s.Decl, "a %s var can't have @group or @binding", s.Space)
	case !isResource:
	case group == nil || index == nil:
		if !s.Type.IsUnknown() {
			c.errorf(s.Decl, "%s needs both @group and @binding", s.Name.Text)
		}
	default:
		s.Binding = &Binding{
			Name: s.Name.Text, Offset: int(s.Start), Group: c.attributeNumber(group, 0), Index: c.attributeNumber(index, 0),
			Space: s.Space.String(), Writable: (s.Access|s.Type.Access)&types.Writable != 0, Type: s.Type,
		}
	}
	if s.Binding != nil && s.Binding.Writable {
		c.limitStages(s.Decl, "the writable var "+s.Name.Text, computeStage|fragmentStage)
	}
}

func (c *checker) structure(s *Symbol) *types.Type {
	first := s.Decl.Child(syntax.Field)
	if first == nil {
		return c.errorf(s.Decl, "the struct %s needs a member", s.Name.Text)
	}
	t, ports := types.NewStruct(s.Name.Text, first.Count()), c.memory.ports.Make(first.Count())[:0]
	for n := range first.Onwards() {
		ports = append(ports, c.port(n, c.field(t, n)))
	}
	s.ports = ports
	c.locations(s.Decl, ports)
	switch {
	case c.isDamaged && !t.IsUnknown():
		return types.UnknownType
	case t.Depth() > syntax.MaxNesting:
		return c.errorf(s.Decl, "this type is nested more than %d deep", syntax.MaxNesting)
	case len(t.Fields) > maxMembers:
		return c.errorf(s.Decl, "the struct %s has more than %d members", t.Name, maxMembers)
	case t.Size() > types.MaxSize:
		return c.errorf(s.Decl, "the struct %s is larger than 4 GiB", t.Name)
	}
	return t
}

// field lays out the next member of a struct, and returns its type.
func (c *checker) field(owner *types.Type, n *syntax.Node) *types.Type {
	c.attributes(n)
	name := n.Child(syntax.DeclaredName)
	t := c.typeExpression(name.First)
	switch {
	case c.IsDamaged(n.Span):
		t = types.UnknownType
	case owner.Field(name.Name.Text) >= 0:
		c.report(syntax.Errorf(c.NameSpan(name), "the struct %s has two members named %s", owner.Name, name.Name.Text))
	case t.Has(types.Opaque|types.OverrideSized) || t.Has(types.RuntimeSized) && t.Kind == types.Struct:
		t = c.errorf(name.First, "a struct can't hold %s", t)
	case t.Has(types.RuntimeSized) && n.Next != nil:
		t = c.errorf(name.First, "only the last member of a struct can be runtime-sized")
	}
	size, align := t.Size(), t.Align()
	if a := n.Attribute("align"); a != nil {
		if set := c.attributeNumber(a, 1); set > 0 && (set&(set-1) != 0 || set < align && !t.IsUnknown()) {
			c.errorf(a, "@align must be a power of two and at least %d for %s", align, t)
		} else if set > align {
			align = set
		}
	}
	if a := n.Attribute("size"); a != nil {
		if t.Has(types.RuntimeSized) {
			c.errorf(a, "a runtime-sized array can't have @size")
		}
		size = max(size, c.attributeNumber(a, int64(size)))
	}
	owner.AddField(name.Name.Text, t, size, align)
	return t
}

func (c *checker) function(f *Symbol) {
	n := f.Decl
	for p := n.Child(syntax.Parameter); p != nil && p.Kind == syntax.Parameter; p = p.Next {
		f.Parameters = append(f.Parameters, c.parameter(p))
	}
	if len(f.Parameters) > maxParameters {
		c.report(syntax.Errorf(f.Span, "%s has more than %d parameters", f.Name.Text, maxParameters))
	}
	var result *types.Type
	if r := n.Child(syntax.Result); r != nil {
		c.attributes(r)
		if result = c.typeExpression(r.First.AfterAttributes()); !result.IsConstructible() || result.Has(types.ManyElements) {
			result = c.errorf(r, "a function can't return %s", result)
		}
	} else if a := n.Attribute("must_use"); a != nil {
		c.errorf(a, "@must_use needs a function that returns a value")
	}
	body := n.Child(syntax.Block)
	if f.hasDamagedHead = c.IsDamaged(syntax.Span{Start: n.Start, End: body.Start}); f.hasDamagedHead {
		result = types.UnknownType
	}
	f.Type = result
	c.entryPoint(f)
	for _, p := range f.Parameters {
		c.declareLocal(p)
	}
	if c.statements(body, syntax.Module)&FallsThrough != 0 && result != nil && !c.isDamaged {
		closingBrace := syntax.Span{Start: body.End - 1, End: body.End}
		c.report(syntax.Errorf(closingBrace, "%s can reach its end without returning %s", f.Name.Text, describeResult(f)))
	}
}

func (c *checker) parameter(n *syntax.Node) *Symbol {
	c.attributes(n)
	p := c.newSymbol(ParameterSymbol, n)
	t := c.typeExpression(n.Child(syntax.DeclaredName).First)
	switch {
	case t.Kind == types.Pointer:
		c.current.HasEffect = c.current.HasEffect || t.Access&types.Writable != 0
	case !t.IsConstructible() && !t.IsHandle(), t.Has(types.ManyElements):
		t = c.errorf(n, "a parameter can't be %s", t)
	}
	if p.Type = t; c.IsDamaged(n.Span) {
		p.Type = types.UnknownType
	}
	return p
}
