package expr

import (
	"math"
	"slices"
)

// This file keeps all the digits of floats that are computed from integers alone, such as round(i),
// pow(i, 3) - j and row_mean(i). They have to be floats, since pow(2, -1) and pow(10, 10) are no i32.
// But beside each goes the same arithmetic in integers, as the kernels' math/exact.wgsl describes.

// The nodes of such floats. The arguments of the first are the fields of an exact.
const (
	exactValue     = "exact value"
	exactOfInteger = "exact from"
)

// exact is the nodes of a number: its f32, its whole part modulo 2^32, and what it has beyond that part.
type exact struct{ value, low, rest int }

func (n *node) isExact() bool { return n.op == exactValue || n.op == exactOfInteger }

func (b *builder) zero() int { return b.apply("constant zero", Float) }

// exactOf takes apart an integer, or a node that isExact.
func (b *builder) exactOf(id int) exact {
	switch n := b.nodes[id]; {
	case n.op == exactValue:
		return exact{id, n.arguments[1], n.arguments[2]}
	case n.op == exactOfInteger:
		return exact{id, b.cast(n.arguments[0], Uint), b.zero()}
	case n.isLiteral():
		// It may be outside the range of its kind.
		return exact{b.literal(Float, n.leaf.Value), b.literal(Uint, math.Mod(n.leaf.Value, 1<<32)), b.zero()}
	}
	return b.exactOf(b.apply(exactOfInteger, Float, id))
}

// settled returns a number for which there is only an estimate so far.
func (b *builder) settled(estimate, low, rest int) exact {
	return b.marked(b.apply("settled value", Float, estimate, low, rest), low, rest)
}

// marked makes the node from which exactOf finds the parts again.
func (b *builder) marked(value, low, rest int) exact {
	return exact{b.apply(exactValue, Float, value, low, rest), low, rest}
}

// asItIs returns a float that has no further digits.
func (b *builder) asItIs(value int) exact {
	return exact{value, b.apply("low bits of", Uint, value), b.apply("-", Float, value, b.apply("trunc", Float, value))}
}

// exactIf returns x where its operands are whole and the conditions hold, and elsewhere the plain float.
func (b *builder) exactIf(x exact, plain int, operands []exact, conditions ...int) exact {
	for _, operand := range operands {
		if operand.rest != b.zero() {
			conditions = append(conditions, b.apply("prefix !", Bool, b.cast(operand.rest, Bool)))
		}
	}
	for _, condition := range conditions {
		x = b.chosen(b.asItIs(plain), x, condition)
	}
	return b.settled(x.value, x.low, x.rest)
}

func (b *builder) chosen(ifFalse, ifTrue exact, condition int) exact {
	choose := func(x, y int) int {
		if x == y {
			return x
		}
		return b.apply("select", b.nodes[x].kind, x, y, condition)
	}
	return exact{choose(ifFalse.value, ifTrue.value), choose(ifFalse.low, ifTrue.low), choose(ifFalse.rest, ifTrue.rest)}
}

// termwise applies an operator that is linear.
func (b *builder) termwise(op string, operands ...exact) exact {
	var values, lows, rests []int
	for _, x := range operands {
		values, lows, rests = append(values, x.value), append(lows, x.low), append(rests, x.rest)
	}
	rest := b.zero()
	if slices.ContainsFunc(rests, func(id int) bool { return id != rest }) {
		rest = b.apply(op, Float, rests...)
	}
	return b.settled(b.apply(op, Float, values...), b.apply(op, Uint, lows...), rest)
}

// lowRounded returns the low bits of x after ceil, floor, round or trunc.
func (b *builder) lowRounded(how string, x exact) int {
	var step int
	switch {
	case x.rest == b.zero():
		return x.low
	case how == "round":
		step = b.apply("rounding step", Float, x.low, x.rest)
	case how == "trunc":
		step = b.apply("truncating step", Float, x.value, x.rest)
	default:
		step = b.apply(how, Float, x.rest)
	}
	return b.apply("+", Uint, x.low, b.apply("low bits of", Uint, step))
}

// integerOf truncates and clamps a node that isExact.
func (b *builder) integerOf(id int, kind Kind) int {
	if n := b.nodes[id]; n.op == exactOfInteger && b.nodes[n.arguments[0]].kind == kind {
		return n.arguments[0]
	}
	return b.apply("exact to", kind, id, b.lowRounded("trunc", b.exactOf(id)))
}

// beforeBF16 returns a float that has the same nearest bf16 as x.
func (b *builder) beforeBF16(x exact) int { return b.apply("off a tie", Float, x.value, x.low, x.rest) }

// keepsDigits reports whether an operation would be in floats, on values that all come from integers.
func (t *typer) keepsDigits(op operation, values []int) bool {
	inFloats := op.signature == onFloats
	for _, id := range values {
		n := &t.nodes[id]
		if n.kind == Float && !n.isExact() {
			return false
		}
		inFloats = inFloats || n.isExact()
	}
	return inFloats
}

// operateExactly returns false for an operation that has no exact results to keep, such as sin.
func (t *typer) operateExactly(name string, arguments []int) (id int, ok bool) {
	var x [3]exact
	for i, argument := range arguments {
		x[i] = t.exactOf(argument)
	}
	if operations()[name].signature == comparison {
		return t.compareExactly(name, x[0], x[1]), true
	}
	plain := t.apply(name, Float, []int{x[0].value, x[1].value, x[2].value}[:len(arguments)]...)
	zero := exact{t.zero(), t.literal(Uint, 0), t.zero()}
	var result exact
	switch name {
	case "ceil", "floor", "round", "trunc":
		if x[0].rest == t.zero() && t.nodes[x[0].value].isExact() {
			return x[0].value, true
		}
		result = exact{plain, t.lowRounded(name, x[0]), t.zero()}
	case "fract":
		return t.apply(name, Float, x[0].rest), true
	case "bf16":
		return t.apply(name, Float, t.beforeBF16(x[0])), true
	case "smoothstep":
		return t.apply(name, Float, t.zero(), t.termwise("-", x[1], x[0]).value, t.termwise("-", x[2], x[0]).value), true
	case "sign", "saturate", "exp2":
		result = t.asItIs(plain)
	case "step":
		result = exact{plain, t.cast(t.compareExactly("<=", x[0], x[1]), Uint), t.zero()}
	case "select":
		result = t.chosen(x[0], x[1], arguments[2])
	case "abs":
		result = t.chosen(x[0], t.termwise("prefix -", x[0]), t.compare("<", x[0].value, t.zero()))
	case "min", "max":
		result = t.extreme(name, x[0], x[1])
	case "relu":
		result = t.extreme("max", x[0], zero)
	case "clamp":
		result = t.extreme("min", t.extreme("max", x[0], x[1]), x[2])
	case "+", "-", "prefix -":
		result = t.termwise(name, x[:len(arguments)]...)
	case "*":
		result = t.product(x[0], x[1])
	case "fma":
		result = t.termwise("+", t.product(x[0], x[1]), x[2])
	case "mix":
		result = t.termwise("+", x[0], t.product(t.termwise("-", x[1], x[0]), x[2]))
	case "/":
		result, _ = t.divided(x[0], x[1])
	case "%":
		_, result = t.divided(x[0], x[1])
	case "pow":
		result = t.power(x[0], x[1], t.nodes[arguments[1]])
	case "ldexp":
		result = t.shifted(x[0], x[1], plain)
	default:
		return 0, false
	}
	if t.nodes[result.value].op != exactValue {
		result = t.settled(result.value, result.low, result.rest)
	}
	return result.value, true
}

func (t *typer) compareExactly(name string, x, y exact) int {
	difference := t.termwise("-", x, y).value
	return t.apply("select", Bool, t.compare(name, x.value, y.value), t.compare(name, difference, t.zero()), t.apply("is finite", Bool, difference))
}

func (t *typer) extreme(name string, x, y exact) exact {
	better := t.chosen(x, y, t.compareExactly(map[string]string{"min": ">", "max": "<"}[name], x, y))
	return t.settled(t.apply(name, Float, x.value, y.value), better.low, better.rest)
}

func (t *typer) product(x, y exact) exact {
	plain := t.apply("*", Float, x.value, y.value)
	return t.exactIf(exact{plain, t.apply("*", Uint, x.low, y.low), t.zero()}, plain, []exact{x, y})
}

// power also takes the exponent as it was written, which may show that it can't be negative.
func (t *typer) power(x, y exact, written node) exact {
	plain, ok := t.smallPower(x.value, y.value)
	if !ok {
		plain = t.apply("pow", Float, x.value, y.value)
	}
	var conditions []int
	if written.kind != Uint && (!written.isLiteral() || written.leaf.Value < 0) {
		isUnit := t.compare("==", t.apply("abs", Float, x.value), t.literal(Float, 1))
		conditions = append(conditions, t.apply("||", Bool, t.compare(">=", y.value, t.zero()), isUnit))
	}
	return t.exactIf(exact{plain, t.apply("power from", Uint, x.low, y.value, y.low), t.zero()}, plain, []exact{x, y}, conditions...)
}

// shifted is ldexp.
func (t *typer) shifted(x, y exact, plain int) exact {
	places := t.apply("abs", Float, y.value)
	scale := exact{t.apply("ldexp", Float, t.literal(Float, 1), places), 0, t.zero()}
	scale.low = t.apply("low bits of", Uint, scale.value)
	quotient, _ := t.divided(x, scale)
	result := t.chosen(t.product(x, scale), quotient, t.compare("<", y.value, t.zero()))
	return t.exactIf(result, plain, nil, t.compare("<", places, t.literal(Float, 64)))
}

// divided guesses the quotient of the sizes in floats, and divides what that leaves in integers.
func (t *typer) divided(x, y exact) (quotient, remainder exact) {
	signed := func(like, low int) int { return t.apply("signed like", Uint, like, low) }
	less := func(x, times, y int) int {
		return t.apply("-", t.nodes[x].kind, x, t.apply("*", t.nodes[x].kind, times, y))
	}
	plain, divisor := t.apply("/", Float, x.value, y.value), signed(y.value, y.low)
	guess := t.apply("round", Float, t.apply("abs", Float, plain))
	guessLow := t.apply("low bits of", Uint, guess)
	left := less(signed(x.value, x.low), guessLow, divisor)
	leftEstimate := less(t.apply("abs", Float, x.value), guess, t.apply("abs", Float, y.value))
	correction := t.apply("floor of quotient", Uint, leftEstimate, left, divisor)
	left = less(left, correction, divisor)

	leftValue := t.apply("*", Float, t.cast(left, Float), t.apply("sign", Float, x.value))
	fraction := t.apply("fraction from", Float, leftValue, y.value)
	operands, suits := []exact{x, y}, t.apply("suits long division", Bool, x.value, y.value, y.low)
	quotient = exact{plain, signed(plain, t.apply("+", Uint, guessLow, correction)), fraction}
	remainder = exact{leftValue, signed(x.value, left), t.zero()}
	quotient, remainder = t.exactIf(quotient, plain, operands, suits), t.exactIf(remainder, t.apply("%", Float, x.value, y.value), operands, suits)

	// Where f32 holds both operands, their plain quotient is rounded once, and the sum of the parts twice.
	larger := t.apply("max", Float, t.apply("abs", Float, x.value), t.apply("abs", Float, y.value))
	nearest := t.apply("select", Float, quotient.value, plain, t.compare("<", larger, t.literal(Float, 1<<24)))
	return t.marked(nearest, quotient.low, quotient.rest), remainder
}

// reduceExactly takes an integer or a node that isExact, which is wide.
func (t *typer) reduceExactly(name string, id int) exact {
	x := t.exactOf(id)
	switch name {
	case "row_sum":
		// A part may be the same all along the row, and is summed over all of it even so.
		for _, part := range []*int{&x.low, &x.rest} {
			if *part != t.zero() && !t.nodes[*part].wide {
				*part = t.apply("in the shape of", t.nodes[*part].kind, *part, x.value)
			}
		}
		return t.termwise(name, x)
	case "row_mean":
		length := t.add(node{op: scalarLeaf, kind: Uint, leaf: Scalar{Operand: RowLength}})
		mean, _ := t.divided(t.reduceExactly("row_sum", id), t.exactOf(length))
		return mean
	}
	// The elements that can be the best are so near the best float that their distances from it are exact.
	near := t.asItIs(t.reduceFloats(name, x.value))
	return t.termwise("+", near, t.asItIs(t.reduceFloats(name, t.termwise("-", x, near).value)))
}
