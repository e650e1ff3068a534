package check

import (
	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/wgsl/constant"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// inferType finds the type that vec3(…), mat2x2(…) or array(…) constructs.
func (c *checker) inferType(n *syntax.Node, g *generator, args []*syntax.Node) *types.Type {
	name := n.First.Name.Text
	switch {
	case c.hasUnknown(args):
		return types.UnknownType
	case g.kind == types.Vector && len(args) == 0:
		return types.VectorOf(types.AbstractIntType, g.rows)
	case g.kind != types.Vector && g.kind != types.Matrix && g.kind != types.Array || len(args) == 0:
		return c.errorf(n, "%s needs template arguments", name)
	}
	var elem *types.Type
	if g.kind == types.Matrix {
		elem = types.AbstractFloatType
	}
	for _, arg := range args {
		t := c.TypeOf(arg)
		if g.kind != types.Array {
			t = t.Scalar
		}
		if t != nil {
			elem = types.Common(elem, t)
		}
		if t == nil || elem == nil {
			return c.noOverload(n, name, args)
		}
	}
	if c.Of(n).Phase != ConstPhase {
		elem = c.types.Concrete(elem)
	}
	if g.kind == types.Array {
		return c.arrayOf(n, elem, len(args), types.Sizer{})
	}
	return types.MatrixOf(elem, g.columns, g.rows)
}

func (c *checker) construct(n *syntax.Node, t *types.Type, args []*syntax.Node) *types.Type {
	c.Of(n.First).Type, c.Of(n.First).IsType = t, true
	switch {
	case t.IsUnknown() || c.hasUnknown(args):
		return t
	case t.Kind == types.SubgroupMatrix:
		c.Of(n).Phase = RuntimePhase
		return t
	case !t.IsConstructible():
		return c.errorf(n, "%s can't be constructed", t)
	case len(args) == 0 && t.Has(types.HoldsSubgroupMatrix):
		c.Of(n).Phase = RuntimePhase
		return t
	case len(args) == 0:
		c.Of(n).Value = c.fold.Zero(t)
		return t
	case len(args) == 1 && types.IsConversion(c.TypeOf(args[0]), t):
		c.conversion(n, t, args[0])
		return t
	case t.Kind == types.Array || t.Kind == types.Struct || t.Kind == types.Matrix && !c.TypeOf(args[0]).IsScalar():
		c.constructByParts(n, t, args)
		return t
	}
	c.constructByScalars(n, t, args)
	return t
}

func (c *checker) conversion(n *syntax.Node, to *types.Type, arg *syntax.Node) {
	if c.ValueOf(arg) != nil {
		c.setFolded(n, c.fold.Convert(c.ValueOf(arg), to))
	}
}

func (c *checker) constructByParts(n *syntax.Node, t *types.Type, args []*syntax.Node) {
	if len(args) != t.Parts() {
		c.errorf(n, "%s takes %s, not %d", t, diag.Count(t.Parts(), "value"), len(args))
		return
	}
	for i, arg := range args {
		if !c.convert(arg, t.Part(i)) {
			c.errorf(arg, "value %d of %s must be %s, not %s", i+1, t, t.Part(i), c.TypeOf(arg))
			return
		}
	}
	if values := c.valuesOf(args); values != nil {
		c.Of(n).Value = c.fold.Zero(t)
		c.ValueOf(n).Parts = values
	}
}

// constructByScalars makes a vector from scalars and vectors, or a matrix from scalars.
func (c *checker) constructByScalars(n *syntax.Node, t *types.Type, args []*syntax.Node) {
	count, wanted := 0, t.Count
	if t.Kind == types.Matrix {
		wanted *= t.Elem.Count
	}
	for _, arg := range args {
		width := c.TypeOf(arg).Width()
		if width == 0 || t.Kind == types.Matrix && width > 1 || !c.convert(arg, types.VectorOf(t.Scalar, width)) {
			c.noOverload(n, t.String(), args)
			return
		}
		count += width
	}
	if isSplat := t.Kind == types.Vector && count == 1; count != wanted && !isSplat {
		c.noOverload(n, t.String(), args)
		return
	}
	var scalars []*constant.Value
	for _, v := range c.valuesOf(args) {
		for i := range v.Type.Width() {
			scalars = append(scalars, v.Part(i))
		}
	}
	if scalars == nil {
		return
	}
	c.Of(n).Value = c.fold.Composite(t, func(column int, part *types.Type) *constant.Value {
		return c.fold.Composite(part, func(row int, _ *types.Type) *constant.Value { return scalars[(column*part.Width()+row)%count] })
	})
}
