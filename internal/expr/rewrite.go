package expr

import "slices"

// This file spells some expressions in another way than they are written.

// softMax rewrites dividend / divisor if that is exp(u - row_max(u)) over its own row_sum. A soft
// max has little time to spare, and needs none of the general forms' safeguards. The device's max
// may drop a NaN, which still reaches every result through the sum. The device's exp loses about as
// much as rounding the difference does. And the only exact dividends are 0 and 1, so one division a
// row is as good as one an element.
func (t *typer) softMax(dividend, divisor int) (id int, ok bool) {
	power, total := t.nodes[dividend], t.nodes[divisor]
	if power.op != "exp" || total.op != "row_sum" || total.arguments[0] != dividend {
		return 0, false
	}
	difference := t.nodes[power.arguments[0]]
	u := difference.arguments[0]
	if difference.op != "-" || difference.arguments[1] != t.largest(u) {
		return 0, false
	}
	e := t.apply("device exp", Float, t.apply("-", Float, u, t.apply("row_max", Float, u)))
	return t.apply("*", Float, e, t.apply("reciprocal of", Float, t.apply("row_sum", Float, e))), true
}

// smallPower multiplies out the square or the cube of a float.
func (t *typer) smallPower(base, exponent int) (id int, ok bool) {
	y, isLiteral := t.valueOf(exponent)
	if !isLiteral || y != 2 && y != 3 {
		return 0, false
	}
	power := t.apply("*", Float, base, base)
	if y == 3 {
		power = t.apply("*", Float, base, power)
	}
	return power, true
}

// largest reduces floats by their ranks, among which a NaN is the highest.
func (t *typer) largest(id int) int {
	return t.apply("float of rank", Float, t.apply("row_max", Uint, t.apply("rank of", Uint, id)))
}

// choosing returns the condition of select(x, y, condition). Where that compares x with y,
// NVIDIA's compiler would make a min or max of the two, which drops a NaN.
func (t *typer) choosing(x, y, condition int) int {
	switch n := t.nodes[condition]; {
	case n.op == "prefix !":
		return t.apply(n.op, Bool, t.choosing(x, y, n.arguments[0]))
	case t.nodes[x].kind == Float && slices.Contains(n.inputs(), x) && slices.Contains(n.inputs(), y):
		numbers := t.apply("&&", Bool, t.compare("==", x, x), t.compare("==", y, y))
		return t.apply("&&", Bool, condition, numbers)
	}
	return condition
}

// compare keeps a NaN unequal to everything. Runtimes give != an ordered comparison, and take
// x == x for true.
func (t *typer) compare(name string, x, y int) int {
	switch {
	case name == "!=":
		return t.apply("prefix !", Bool, t.compare("==", x, y))
	case name == "==" && x == y && t.nodes[x].kind == Float:
		return t.apply("equals itself", Bool, x)
	}
	return t.apply(name, Bool, x, y)
}
