package wgsl

// inferType finds the type that vec3(…), mat2x2(…) or array(…) constructs.
func (c *checker) inferType(n *node, g *generator, args []*node) *Type {
	name := n.first.name.text
	switch {
	case hasUnknown(args):
		return unknownType
	case g.kind == Vector && len(args) == 0:
		return vectorOf(abstractInt, g.rows)
	case g.kind != Vector && g.kind != Matrix && g.kind != Array || len(args) == 0:
		return c.errorf(n, "%s needs template arguments", name)
	}
	var elem *Type
	if g.kind == Matrix {
		elem = abstractFloat
	}
	for _, arg := range args {
		t := arg.typ
		if g.kind != Array {
			t = t.scalar
		}
		if t != nil {
			elem = common(elem, t)
		}
		if t == nil || elem == nil {
			return c.noOverload(n, name, args)
		}
	}
	c.note(Constants)
	if n.phase != constPhase {
		elem = c.concrete(elem)
	}
	if g.kind == Array {
		return c.arrayOf(n, elem, len(args), nil)
	}
	return shapedTypes[elem.Kind][g.columns][g.rows]
}

func (c *checker) construct(n *node, t *Type, args []*node) *Type {
	n.first.typ, n.first.isType = t, true
	switch {
	case t.isUnknown() || hasUnknown(args):
		return t
	case t.Kind == SubgroupMatrix:
		n.phase = runtimePhase
		return t
	case !t.isConstructible():
		return c.errorf(n, "%s can't be constructed", t)
	case len(args) == 0:
		n.val = c.fold.zero(t)
		return t
	case len(args) == 1 && isConversion(args[0].typ, t):
		c.conversion(n, t, args[0])
		return t
	case t.Kind == Array || t.Kind == Struct || t.Kind == Matrix && !args[0].typ.isScalar():
		c.constructByParts(n, t, args)
		return t
	}
	c.constructByScalars(n, t, args)
	return t
}

// isConversion says that the types have the same shape, so that one constructs the other.
func isConversion(from, to *Type) bool {
	if to.Kind == Matrix {
		return from.Kind == Matrix && withScalar(from, to.scalar) == to
	}
	return to.width() > 0 && from.width() == to.width()
}

func (c *checker) conversion(n *node, to *Type, arg *node) {
	if arg.val != nil {
		c.settle(n, c.fold.convert(arg.val, to))
	}
}

func (c *checker) constructByParts(n *node, t *Type, args []*node) {
	if len(args) != t.parts() {
		c.errorf(n, "%s takes %s, not %d", t, plural(t.parts(), t.parts(), "value"), len(args))
		return
	}
	for i, arg := range args {
		if !c.convert(arg, t.part(i)) {
			c.errorf(arg, "value %d of %s must be %s, not %s", i+1, t, t.part(i), arg.typ)
			return
		}
	}
	if values := valuesOf(args); values != nil {
		n.val = c.fold.zero(t)
		n.val.parts = values
	}
}

// constructByScalars makes a vector from scalars and vectors, or a matrix from scalars.
func (c *checker) constructByScalars(n *node, t *Type, args []*node) {
	count, wanted := 0, t.Count
	if t.Kind == Matrix {
		wanted *= t.Elem.Count
	}
	for _, arg := range args {
		width := arg.typ.width()
		if width == 0 || t.Kind == Matrix && width > 1 || !c.convert(arg, vectorOf(t.scalar, width)) {
			c.noOverload(n, t.String(), args)
			return
		}
		count += width
	}
	if isSplat := t.Kind == Vector && count == 1; count != wanted && !isSplat {
		c.noOverload(n, t.String(), args)
		return
	}
	var scalars []*value
	for _, v := range valuesOf(args) {
		for i := range v.typ.width() {
			scalars = append(scalars, v.part(i))
		}
	}
	if scalars == nil {
		return
	}
	n.val = c.fold.composite(t, func(column int, part *Type) *value {
		return c.fold.composite(part, func(row int, _ *Type) *value { return scalars[(column*part.width()+row)%count] })
	})
}
