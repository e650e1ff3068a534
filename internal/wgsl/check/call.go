package check

import (
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/wgsl/constant"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// call checks a call or a value constructor. Its type is nil if the function returns nothing.
func (c *checker) call(n *syntax.Node) *types.Type {
	callee, base := n.First, len(c.args)
	for arg := callee.Next; arg != nil; arg = arg.Next {
		c.argument(callee, arg)
		c.Of(n).Phase = max(c.Of(n).Phase, c.Of(arg).Phase)
		c.args = append(c.args, arg)
	}
	c.Of(n).Type = c.callWith(n, c.args[base:])
	c.args = c.args[:base]
	return c.TypeOf(n)
}

// argument checks an argument of a call. Reading what a built-in function wants the address of would give a puzzling error.
func (c *checker) argument(callee, arg *syntax.Node) {
	if c.operand(arg); !c.IsReference(arg) {
		return
	}
	if b := c.Predeclared(callee.Name); arg == callee.Next && b != nil && b.Function != nil && b.Function.takesPointer() &&
		c.lookUp(callee.Name) == nil && !c.TypeOf(arg).IsUnknown() {
		c.Of(arg).Type = c.errorf(arg, "%s takes a pointer: write &%s", callee.Name.Text, c.Excerpt(arg))
		return
	}
	c.load(arg)
}

func (c *checker) callWith(n *syntax.Node, args []*syntax.Node) *types.Type {
	callee := n.First
	s, meaning := c.resolve(callee), c.Predeclared(callee.Name)
	switch {
	case s != nil && s.Kind == FunctionSymbol:
		return c.callFunction(n, s, args)
	case s != nil && s.Kind != TypeSymbol:
		return c.errorf(n, "%s is a %s, so it can't be called", s.Name.Text, s.Kind)
	case s != nil && s.state == checking:
		return types.UnknownType
	case s == nil && meaning != nil && meaning.Function != nil:
		return c.callBuiltin(n, meaning.Function, args)
	case s == nil && meaning != nil && meaning.Generator != nil && callee.First == nil:
		return c.construct(n, c.inferType(n, meaning.Generator, args), args)
	}
	return c.construct(n, c.typeExpression(callee), args)
}

func (c *checker) callFunction(n *syntax.Node, f *Symbol, args []*syntax.Node) *types.Type {
	c.Of(n).Phase = RuntimePhase
	name := f.Name.Text
	switch {
	case f.state == checking || f.hasDamagedHead:
		return types.UnknownType
	case n.First.First != nil:
		return c.errorf(n, "%s takes no template arguments", name)
	case f.Entry != nil:
		return c.errorf(n, "%s is an entry point, so it can't be called", name)
	case len(args) != len(f.Parameters):
		c.errorf(n, "%s takes %s, not %d", name, diag.Count(len(f.Parameters), "argument"), len(args))
		return f.Type
	}
	for i, arg := range args {
		switch p := f.Parameters[i]; {
		case c.convert(arg, p.Type):
		case p.Type.String() == c.TypeOf(arg).String() && types.Pointee(p.Type).Has(types.OverrideSized):
			c.errorf(arg, "the argument %s of %s has another array type: give both one alias, or size them by one override", p.Name.Text, name)
		default:
			c.errorf(arg, "the argument %s of %s must be %s, not %s", p.Name.Text, name, p.Type, c.TypeOf(arg))
		}
	}
	if f.TakesPointer() {
		c.pointerCalls = append(c.pointerCalls, n)
	}
	if f.HasEffect {
		c.current.HasEffect = true
	}
	return f.Type
}

func (m *Module) hasUnknown(args []*syntax.Node) bool {
	for _, arg := range args {
		if m.TypeOf(arg).IsUnknown() {
			return true
		}
	}
	return false
}

// valuesOf lists the values of the arguments. It is nil unless all of them have one.
func (m *Module) valuesOf(args []*syntax.Node) []*constant.Value {
	if slices.ContainsFunc(args, func(n *syntax.Node) bool { return m.ValueOf(n) == nil }) {
		return nil
	}
	values := make([]*constant.Value, len(args))
	for i, arg := range args {
		values[i] = m.ValueOf(arg)
	}
	return values
}

func (m *Module) typeList(args []*syntax.Node) string {
	var names []string
	for _, arg := range args[:min(len(args), 16)] {
		names = append(names, m.TypeOf(arg).String())
	}
	return strings.Join(names, ", ")
}

// apply picks an overload, converts the arguments to it, and gives its result.
func (c *checker) apply(n *syntax.Node, b *Builtin, args []*syntax.Node) *types.Type {
	facts := c.Of(n)
	for _, arg := range args {
		facts.Phase = max(facts.Phase, c.Of(arg).Phase)
	}
	if c.hasUnknown(args) {
		return types.UnknownType
	}
	var m match
	if !b.match(c.Module, &m, args, facts.Phase == ConstPhase) {
		return c.noOverload(n, b.Name, args)
	}
	for i, arg := range args {
		p := &m.parameters[i]
		if p.isConstant {
			c.needPhase(arg, "this argument of "+b.Name, ConstPhase)
		}
		switch {
		case !c.TypeOf(arg).Has(types.HoldsAbstract):
		case b.Name == "ldexp" && i == 1 && m.scalar.Has(types.HoldsAbstract):
			// The exponent of an abstract float stays abstract too.
		case p.scalar == types.AbstractIntType:
			c.concretize(arg)
		default:
			c.convert(arg, m.typeOf(p))
		}
	}
	switch m.result.shape {
	case noShape:
		return nil
	case structShape:
		return c.types.ResultStruct(m.result.names[0], c.TypeOf(args[len(args)-1]))
	}
	return m.typeOf(&m.result)
}

func (c *checker) noOverload(n *syntax.Node, name string, args []*syntax.Node) *types.Type {
	switch n.Kind {
	case syntax.CallExpr:
		return c.errorf(n, "there is no %s(%s)", name, c.typeList(args))
	case syntax.UnaryExpr:
		return c.errorf(n, "the operator %s doesn't take %s", name, c.TypeOf(args[0]))
	}
	return c.errorf(n, "the operator %s doesn't take %s and %s", name, c.TypeOf(args[0]), c.TypeOf(args[1]))
}

func (c *checker) callBuiltin(n *syntax.Node, b *Builtin, args []*syntax.Node) *types.Type {
	if b.Name == "bitcast" {
		return c.bitcast(n, args)
	}
	if b.Fold == nil {
		c.Of(n).Phase = RuntimePhase
	}
	if b.HasEffect || b.IsConvergent {
		c.current.HasEffect = true
	}
	c.HasCollectives = c.HasCollectives || b.IsBarrier || b.IsConvergent
	c.limitStages(n, b.Name, b.stages)
	c.needExtension(n, b.Name, b.Extension)
	switch {
	case b.Extension == SubgroupMatrixExtension:
		return c.subgroupMatrixCall(n, b, args)
	case n.First.First != nil:
		return c.errorf(n, "%s takes no template arguments", b.Name)
	case b.overloads == nil:
		return c.pointerFunction(n, b, args)
	}
	t := c.apply(n, b, args)
	if t != types.UnknownType {
		c.constantArguments(n, b, args)
		if values := c.valuesOf(args); b.Fold != nil && values != nil {
			c.setFolded(n, b.Fold(&c.fold, values, t))
		}
	}
	return t
}

// constantArguments applies the rules that hold for a constant argument even if the other arguments aren't
// constant.
func (c *checker) constantArguments(n *syntax.Node, b *Builtin, args []*syntax.Node) {
	pair := func(first int, isBad func(x, y *constant.Value) bool, message string) {
		x, y := c.finalValue(args[first]), c.finalValue(args[first+1])
		if x != nil && y != nil && x.Any(func(i int, v *constant.Value) bool { return isBad(v, y.Part(i)) }) {
			c.errorf(n, "%s: %s", b.Name, message)
		}
	}
	within := func(arg *syntax.Node, what string, lowest, highest int64) {
		if x := c.finalValue(arg); x != nil && x.Any(func(_ int, v *constant.Value) bool { return v.Int < lowest || v.Int > highest }) {
			c.errorf(arg, "%s: the %s must be from %d to %d", b.Name, what, lowest, highest)
		}
	}
	switch b.Name {
	case "clamp":
		pair(1, func(low, high *constant.Value) bool { return constant.Compare(low, high) > 0 }, "low is greater than high")
	case "smoothstep":
		pair(0, func(low, high *constant.Value) bool { return constant.Compare(low, high) == 0 }, "the two edges are equal")
	case "extractBits", "insertBits":
		pair(len(args)-2, func(offset, count *constant.Value) bool { return offset.Int+count.Int > 32 }, "offset + count is more than 32")
	case "ldexp":
		highest := map[types.Kind]int64{types.AbstractFloat: 1024, types.F32: 128, types.F16: 16}[c.TypeOf(args[0]).Scalar.Kind]
		if x := c.finalValue(args[1]); x != nil && x.Any(func(_ int, v *constant.Value) bool { return v.Int > highest }) {
			c.errorf(args[1], "ldexp: the exponent must be at most %d", highest)
		}
	case "quadBroadcast":
		within(args[1], "id", 0, 3)
	case "subgroupBroadcast", "subgroupShuffle", "subgroupShuffleUp", "subgroupShuffleDown", "subgroupShuffleXor":
		within(args[1], "second argument", 0, 127)
	case "textureLoad", "textureStore":
		needed := map[string]types.AccessMode{"textureLoad": types.Readable, "textureStore": types.Writable}[b.Name]
		if t := c.TypeOf(args[0]); t.Access != 0 && t.Access&needed == 0 {
			c.errorf(n, "%s needs %s access, which %s lacks", b.Name, needed, t)
		}
	case "textureGather", "textureGatherCompare", "textureSample", "textureSampleBias", "textureSampleLevel",
		"textureSampleCompare", "textureSampleCompareLevel", "textureSampleGrad":
		if c.TypeOf(args[0]).IsInteger() {
			within(args[0], "component", 0, 3)
		}
		if last := args[len(args)-1]; c.TypeOf(last).Kind == types.Vector && c.TypeOf(last).Scalar == types.I32Type {
			within(last, "offset", -8, 7)
		}
	}
}

// pointerFunction checks a call of arrayLength or workgroupUniformLoad, which the table of overloads can't
// describe.
func (c *checker) pointerFunction(n *syntax.Node, b *Builtin, args []*syntax.Node) *types.Type {
	if c.hasUnknown(args) {
		return types.UnknownType
	}
	if len(args) == 1 && c.TypeOf(args[0]).Kind == types.Pointer {
		switch p := c.TypeOf(args[0]); {
		case b.Name == "arrayLength":
			if p.Elem.Kind == types.Array && p.Elem.Has(types.RuntimeSized) {
				return types.U32Type
			}
		case p.Space != types.WorkgroupSpace:
		case p.Elem.Kind == types.Atomic:
			return p.Elem.Elem
		case p.Elem.IsConstructible():
			return p.Elem
		}
	}
	return c.noOverload(n, b.Name, args)
}

func (c *checker) subgroupMatrixCall(n *syntax.Node, b *Builtin, args []*syntax.Node) *types.Type {
	template := n.First.First
	c.unmodelled(template)
	switch {
	case b.Name == "subgroupMatrixStore":
		return nil
	case b.Name == "subgroupMatrixLoad" && template != nil && c.Of(template).IsType:
		return c.TypeOf(template)
	case b.Name == "subgroupMatrixMultiplyAccumulate" && len(args) == 3:
		return c.TypeOf(args[2])
	}
	return types.UnknownType
}

func (c *checker) bitcast(n *syntax.Node, args []*syntax.Node) *types.Type {
	if n.First.First.Count() != 1 || len(args) != 1 {
		return c.errorf(n, "bitcast takes one type and one value, as in bitcast<u32>(x)")
	}
	to, arg := c.typeExpression(n.First.First), args[0]
	if to.IsUnknown() || c.TypeOf(arg).IsUnknown() {
		return types.UnknownType
	}
	if v := c.ValueOf(arg); v != nil && v.Type.Scalar == types.AbstractIntType && to.Scalar == types.U32Type && !v.Any(isNegative) {
		c.convert(arg, to)
	}
	// An abstract vector becomes f16 if only that has the right size.
	if t := c.TypeOf(arg); t.Kind == types.Vector && t.Has(types.HoldsAbstract) && types.VectorOf(types.F16Type, t.Count).Size() == to.Size() {
		c.convert(arg, types.VectorOf(types.F16Type, t.Count))
	}
	from := c.concretize(arg)
	if from.Width() == 0 || to.Width() == 0 || from.Has(types.HoldsBool) || to.Has(types.HoldsBool) || from.Size() != to.Size() {
		return c.errorf(n, "there is no bitcast from %s to %s", from, to)
	}
	if c.ValueOf(arg) != nil {
		c.setFolded(n, c.fold.Bitcast(c.ValueOf(arg), to))
	}
	return to
}

func isNegative(_ int, v *constant.Value) bool { return v.Int < 0 }

// TakesPointer reports whether f is a function with a pointer parameter. It accepts nil.
func (f *Symbol) TakesPointer() bool {
	return f != nil && slices.ContainsFunc(f.Parameters, func(p *Symbol) bool { return p.Type.Kind == types.Pointer })
}
