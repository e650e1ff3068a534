package check

import (
	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/wgsl/constant"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// expression checks any expression. It may turn out to be a reference or a type.
func (c *checker) expression(n *syntax.Node) {
	switch facts := c.Of(n); n.Kind {
	case syntax.IdentExpr:
		facts.Type = c.identifier(n)
	case syntax.LiteralExpr:
		facts.Type = c.literal(n)
	case syntax.ParenExpr:
		c.expression(n.First)
		inner := c.Of(n.First)
		*facts = Facts{
			Type: inner.Type, Value: inner.Value, Phase: inner.Phase, Space: inner.Space, Access: inner.Access, IsType: inner.IsType,
		}
	case syntax.BadExpr:
		facts.Type = types.UnknownType
	case syntax.UnaryExpr:
		facts.Type = c.unary(n)
	case syntax.BinaryExpr:
		facts.Type = c.binary(n)
	case syntax.IndexExpr:
		facts.Type = c.index(n)
	case syntax.MemberExpr:
		facts.Type = c.member(n)
	default:
		if facts.Type = c.call(n); facts.Type == nil {
			facts.Type = c.errorf(n, "%s returns no value", n.First.Name.Text)
		}
	}
}

// operand checks an expression that may be a reference but not a type.
func (c *checker) operand(n *syntax.Node) *types.Type {
	facts := c.Of(n)
	c.expression(n)
	switch {
	case !facts.IsType:
	case !facts.Type.IsUnknown():
		facts.Type = c.errorf(n, "%s is a type, not a value", c.Excerpt(n))
	case n.Kind == syntax.IdentExpr && c.SymbolOf(n) == nil && c.Predeclared(n.Name) != nil && c.Predeclared(n.Name).isUnmodelled:
		c.undeclared(n)
	}
	return facts.Type
}

// value checks an expression whose value is needed.
func (c *checker) value(n *syntax.Node) *types.Type {
	if t := c.operand(n); !c.IsReference(n) {
		return t
	}
	return c.load(n)
}

// load notes that a checked reference is read, and returns its type.
func (c *checker) load(n *syntax.Node) *types.Type {
	facts := c.Of(n)
	facts.IsLoaded = true
	switch t := facts.Type; {
	case t.Has(types.HoldsAtomic):
		facts.Type = c.errorf(n, "%s can only be read with the atomic functions", t)
	case t.Has(types.ManyElements) && !t.Has(types.RuntimeSized):
		facts.Type = c.errorf(n, "%s has too many elements to be read whole", t)
	case t.Has(types.RuntimeSized | types.OverrideSized):
		facts.Type = c.errorf(n, "%s has no fixed size, so it can't be read whole", t)
	}
	return facts.Type
}

// convert gives a checked value another type, and reports whether WGSL does that automatically.
func (c *checker) convert(n *syntax.Node, to *types.Type) bool {
	from := c.TypeOf(n)
	if from == to || from.IsUnknown() || to.IsUnknown() {
		return true
	}
	if !types.Converts(from, to) {
		return false
	}
	c.Of(n).Type, c.Of(n).IsConverted = to, true
	if c.ValueOf(n) != nil {
		c.setFolded(n, c.fold.Convert(c.ValueOf(n), to))
	}
	return true
}

// concretize converts an abstract value to the type that it takes when nothing else decides.
func (c *checker) concretize(n *syntax.Node) *types.Type {
	c.convert(n, c.types.Concrete(c.TypeOf(n)))
	return c.TypeOf(n)
}

// expect checks a value that must have or convert to a type.
func (c *checker) expect(n *syntax.Node, want *types.Type, what string) {
	if got := c.value(n); !c.convert(n, want) {
		c.errorf(n, "%s must be %s, not %s", what, want, got)
	}
}

func (c *checker) literal(n *syntax.Node) *types.Type {
	if n.Op != syntax.Number {
		c.Of(n).Value = c.fold.Boolean(n.Op == syntax.True)
		return types.BoolType
	}
	v := c.fold.Literal(c.Text(n))
	// A literal must be valid even where it isn't evaluated.
	wasUnevaluated := c.unevaluated
	c.unevaluated = false
	c.setFolded(n, v)
	c.unevaluated = wasUnevaluated
	if v.Type == types.F16Type {
		c.needExtension(n, "the suffix h", "f16")
	}
	return v.Type
}

func (c *checker) identifier(n *syntax.Node) *types.Type {
	s := c.resolve(n)
	if s == nil {
		return c.predeclaredType(n)
	}
	if n.First != nil {
		return c.errorf(n, "%s takes no template arguments", n.Name.Text)
	}
	switch s.Kind {
	case ConstSymbol:
		c.Of(n).Value = s.Value
	case OverrideSymbol:
		c.Of(n).Value, c.Of(n).Phase = s.Value, OverridePhase
	case TypeSymbol:
		c.Of(n).IsType = true
	case FunctionSymbol:
		return c.errorf(n, "%s is a function, so it can only be called", n.Name.Text)
	default:
		c.Of(n).Phase, c.Of(n).Space, c.Of(n).Access = RuntimePhase, s.Space, s.Access
	}
	return s.Type
}

func (c *checker) predeclaredType(n *syntax.Node) *types.Type {
	meaning := c.Predeclared(n.Name)
	c.Of(n).IsType = true
	switch {
	case meaning == nil:
		c.undeclared(n)
		c.unmodelled(n.First)
	case meaning.isUnmodelled:
		c.unmodelled(n.First)
	case meaning.Generator != nil:
		return c.generate(n, meaning.Generator)
	case meaning.Function != nil:
		return c.errorf(n, "%s is a function, so it can only be called", n.Name.Text)
	case n.First != nil:
		return c.errorf(n, "%s takes no template arguments", n.Name.Text)
	default:
		if meaning.typ.Has(types.HoldsF16) {
			c.needExtension(n, n.Name.Text, "f16")
		}
		return meaning.typ
	}
	return types.UnknownType
}

// unmodelled resolves the names in template arguments of unknown meaning. A lone word that nothing
// declares may be an enumerant.
func (c *checker) unmodelled(first *syntax.Node) {
	for n := range first.Onwards() {
		if n.Kind == syntax.IdentExpr && n.First == nil && c.resolve(n) == nil && c.Predeclared(n.Name) == nil {
			c.Of(n).IsEnumerant = true
		} else if n.Kind != syntax.Word {
			c.expression(n)
		}
	}
}

func (c *checker) unary(n *syntax.Node) *types.Type {
	x := n.First
	switch n.Op {
	case syntax.And:
		return c.addressOf(n)
	case syntax.Star:
		t := c.value(x)
		c.Of(n).Phase = RuntimePhase
		if t.Kind == types.Pointer {
			c.Of(n).Space, c.Of(n).Access = t.Space, t.Access
			return t.Elem
		} else if !t.IsUnknown() {
			c.errorf(n, "* needs a pointer, not %s", t)
		}
		return types.UnknownType
	}
	c.value(x)
	t := c.apply(n, operators[n.Op], []*syntax.Node{x})
	if c.ValueOf(x) != nil && !t.IsUnknown() {
		c.setFolded(n, c.fold.Unary(n.Op, c.ValueOf(x)))
	}
	return t
}

func (c *checker) addressOf(n *syntax.Node) *types.Type {
	x := n.First
	t := c.operand(x)
	c.Of(n).Phase = RuntimePhase
	inner := x.WithoutParens()
	switch {
	case t.IsUnknown():
		return types.UnknownType
	case !c.IsReference(x) || c.Of(x).Space == types.HandleSpace:
		return c.errorf(n, "%s has no address: %s", c.Excerpt(x), c.whyNoReference(inner))
	case (inner.Kind == syntax.IndexExpr || inner.Kind == syntax.MemberExpr) && types.Pointee(c.TypeOf(inner.First)).Kind == types.Vector:
		return c.errorf(n, "a component of a vector has no address")
	}
	return c.types.Pointer(t, c.Of(x).Space, c.Of(x).Access)
}

func (m *Module) whyNoReference(n *syntax.Node) string {
	for n.Kind == syntax.IndexExpr || n.Kind == syntax.MemberExpr || n.Kind == syntax.ParenExpr {
		n = n.First
	}
	switch {
	case m.Of(n).Space == types.HandleSpace:
		return "it is a texture or sampler"
	case n.Kind == syntax.IdentExpr && m.SymbolOf(n) != nil && m.SymbolOf(n).Kind != VarSymbol:
		return n.Name.Text + " is a " + m.SymbolOf(n).Kind.String() + ", not a var"
	}
	return "it is a value, not a place in memory"
}

func (c *checker) binary(n *syntax.Node) *types.Type {
	x, y := n.First, n.Second()
	c.value(x)
	if n.Op.Precedence() == syntax.Logical {
		return c.logical(n)
	}
	c.value(y)
	t := c.operator(n, x, y)
	if c.ValueOf(x) != nil && c.ValueOf(y) != nil && !t.IsUnknown() {
		c.setFolded(n, c.fold.Binary(n.Op, c.ValueOf(x), c.ValueOf(y), t))
	}
	return t
}

// operator finds the type of a binary operation, or of the one in a compound assignment.
func (c *checker) operator(n, x, y *syntax.Node) *types.Type {
	t := c.apply(n, operators[n.Op], []*syntax.Node{x, y})
	right := c.finalValue(y)
	if right == nil || c.finalValue(x) != nil || t.IsUnknown() || !t.Scalar.IsInteger() {
		return t
	}
	if (n.Op == syntax.Slash || n.Op == syntax.Percent) && right.Any(func(_ int, v *constant.Value) bool { return v.Int == 0 }) {
		c.errorf(y, "division by zero")
	}
	isTooFar := func(_ int, v *constant.Value) bool { return v.Int >= 32 }
	if n.Op.Precedence() == syntax.Shift && right.Any(isTooFar) && !t.Has(types.HoldsAbstract) {
		c.errorf(y, "a shift of %s must be by less than 32", t.Scalar)
	}
	return t
}

// IsDecided reports whether n is a && or || whose left side has a value that decides the result.
func (m *Module) IsDecided(n *syntax.Node) bool {
	left := m.ValueOf(n.First)
	return n.Op.Precedence() == syntax.Logical && left != nil && left.Type == types.BoolType && (left.Int == 0) == (n.Op == syntax.AndAnd)
}

func (c *checker) logical(n *syntax.Node) *types.Type {
	x, y := n.First, n.Second()
	wasUnevaluated := c.unevaluated
	c.unevaluated = c.unevaluated || c.IsDecided(n) && c.finalValue(x) != nil
	c.value(y)
	c.unevaluated = wasUnevaluated
	t := c.apply(n, operators[n.Op], []*syntax.Node{x, y})
	switch {
	case c.Of(n).Phase == RuntimePhase || t.IsUnknown():
	case c.IsDecided(n):
		c.Of(n).Value = c.ValueOf(x)
	case c.ValueOf(x) != nil:
		c.Of(n).Value = c.ValueOf(y)
	}
	return t
}

// container checks the left side of an index or member access. If that is a reference or a pointer, n becomes a
// reference too.
func (c *checker) container(n *syntax.Node) *types.Type {
	base := n.First
	t := c.operand(base)
	facts, from := c.Of(n), c.Of(base)
	facts.Phase, facts.Space, facts.Access = from.Phase, from.Space, from.Access
	if t.Kind == types.Pointer {
		facts.Space, facts.Access = t.Space, t.Access
	}
	return types.Pointee(t)
}

func (c *checker) index(n *syntax.Node) *types.Type {
	base, index := n.First, n.Second()
	t, indexType := c.container(n), c.value(index)
	c.Of(n).Phase = max(c.Of(n).Phase, c.Of(index).Phase)
	switch {
	case t.Kind == types.Unknown:
		return types.UnknownType
	case !t.IsIndexable():
		return c.errorf(n, "%s can't be indexed", t)
	case !indexType.IsInteger() && !indexType.IsUnknown():
		return c.errorf(index, "an index must be an integer, not %s", indexType)
	}
	c.concretize(index)
	if c.Of(index).Phase != ConstPhase && !c.IsReference(n) {
		t = c.concretize(base)
	}
	if c.ValueOf(index) == nil {
		return t.Elem
	}
	hasCount := !t.Has(types.RuntimeSized|types.OverrideSized) || t.Count > 0 && c.IsSpecialized()
	if i := c.ValueOf(index).Int; i < 0 || hasCount && i >= int64(t.Count) {
		if c.finalValue(index) != nil {
			c.errorf(index, "the index %d is out of bounds for %s", i, t)
		}
	} else if c.ValueOf(base) != nil {
		c.Of(n).Value = c.ValueOf(base).Part(int(i))
	}
	return t.Elem
}

// memberError reports an error at the name after the dot.
func (c *checker) memberError(n *syntax.Node, format string, args ...any) *types.Type {
	c.report(syntax.Errorf(c.NameSpan(n), format, args...))
	return types.UnknownType
}

func (c *checker) member(n *syntax.Node) *types.Type {
	t, name := c.container(n), n.Name.Text
	switch {
	case t.Kind == types.Unknown || name == "":
		return types.UnknownType
	case t.Kind == types.Vector:
		return c.swizzle(n, t)
	}
	i := t.Field(name)
	if i < 0 && t.IsUnknown() && c.Errors != nil {
		return types.UnknownType
	}
	if i < 0 {
		var known []string
		for _, f := range t.Fields {
			known = append(known, f.Name)
		}
		return c.memberError(n, "%s has no member %s%s", t, name, diag.Suggest(name, known))
	}
	if v := c.ValueOf(n.First); v != nil {
		c.Of(n).Value = v.Part(i)
	}
	return t.Fields[i].Type
}

func (c *checker) swizzle(n *syntax.Node, vector *types.Type) *types.Type {
	letters := n.Name.Text
	for i := range len(letters) {
		if at := types.ComponentIndex(letters, i); at < 0 || at >= vector.Count || i == 4 {
			return c.memberError(n, "%s has no component %s", vector, letters)
		}
	}
	t := types.VectorOf(vector.Scalar, len(letters))
	if len(letters) > 1 {
		c.Of(n).Space, c.Of(n).Access = types.NoSpace, 0
		c.Of(n.First).IsLoaded = c.IsReference(n.First)
	}
	if v := c.ValueOf(n.First); v != nil {
		c.Of(n).Value = c.fold.Composite(t, func(i int, _ *types.Type) *constant.Value { return v.Part(types.ComponentIndex(letters, i)) })
	}
	return t
}
