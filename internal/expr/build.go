package expr

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// Operand is what a name stands for.
type Operand uint8

// An Operand is Missing, or comes from OperandOf and may have the flags.
const (
	Missing Operand = 0
	// The low bits are the Kind.
	present Operand = 2 << iota
	Tensor
	// Wide is a tensor whose last axis has more than one element.
	Wide
)

// OperandOf returns a scalar of a kind.
func OperandOf(kind Kind) Operand { return present | Operand(kind) }

// maxScalars keeps the parameters well inside a uniform binding.
const maxScalars = 1024

// Build types the expression, given an Operand for each of its Names.
// given holds the names that the caller has, for a hint when one is missing.
func (e *Expr) Build(operands []Operand, given []string) (*Graph, error) {
	t := typer{Expr: e, operands: operands, given: given, bound: map[string]int{}}
	for _, b := range e.root.Bindings {
		t.bound[b.name()] = t.chain(b.Value)
	}
	root := t.chain(e.root.Result)
	t.checkLiteral(root, 0)
	if t.err != nil {
		return nil, t.err
	}
	g := t.graph(root)
	if len(g.Floats)+len(g.Ints) > maxScalars {
		return nil, e.errorAt(0, "the expression has more than the limit of %d numbers", maxScalars)
	}
	return g, nil
}

// typer keeps the first error, and goes on with a stand-in value.
type typer struct {
	*Expr
	builder
	operands []Operand
	given    []string
	bound    map[string]int // the node of each let so far
	err      error
}

func (t *typer) fail(offset int, format string, args ...any) int {
	if t.err == nil {
		t.err = t.errorAt(offset, format, args...)
	}
	return t.literal(Int, 1)
}

func (t *typer) valueOf(id int) (value float64, isLiteral bool) {
	n := &t.nodes[id]
	return n.leaf.Value, n.isLiteral()
}

func (t *typer) chain(c *chain) int {
	links := c.Links
	return t.climb(t.term(c.First), &links, 1)
}

// climb applies the operators of at least the given precedence to left.
func (t *typer) climb(left int, links *[]*link, least int) int {
	for previous := 0; len(*links) > 0 && precedence[(*links)[0].Operator] >= least; {
		l := (*links)[0]
		*links = (*links)[1:]
		level := precedence[l.Operator]
		if ordering := level == precedence["<"]; ordering && level == previous {
			t.fail(l.Pos.Offset, "comparisons don't chain: join them with &&")
		}
		unread := len(*links)
		right := t.climb(t.term(l.Term), links, level+1)
		compares := isComparison(previous) || len(*links) < unread && t.nodes[right].kind == Bool
		if isBitwise(level) && compares && max(t.nodes[left].kind, t.nodes[right].kind) != Bool {
			t.fail(l.Pos.Offset, "a comparison binds tighter than %s: add parentheses", l.Operator)
		}
		left, previous = t.operate(l.Operator, l.Pos.Offset, left, right), level
	}
	return left
}

func isComparison(level int) bool { return level == precedence["=="] || level == precedence["<"] }
func isBitwise(level int) bool    { return level >= precedence["|"] && level <= precedence["&"] }

func (t *typer) term(term *term) int {
	id := t.atom(term.Atom)
	for _, prefix := range slices.Backward(term.Prefixes) {
		if value, isLiteral := t.valueOf(id); prefix == "-" && isLiteral {
			id = t.literal(max(t.nodes[id].kind, Int), -value)
		} else if prefix != "+" {
			id = t.operate("prefix "+prefix, term.Pos.Offset, id)
		}
	}
	return id
}

func (t *typer) atom(a *atom) int {
	at := a.Pos.Offset
	switch {
	case a.Group != nil:
		return t.chain(a.Group)
	case a.Number != "":
		return t.number(a.Number, at)
	case a.Call && a.Name == indexFunction:
		if name, ok := indexName(a); ok {
			return t.operand(name, at)
		}
		return t.fail(at, "index takes the number of an axis, as in index(0), or index(-1) for the last")
	case a.Call:
		return t.call(a)
	case a.Name == "true":
		return t.literal(Bool, 1)
	case a.Name == "false":
		return t.literal(Bool, 0)
	}
	if id, ok := t.bound[a.Name]; ok {
		return id
	}
	return t.operand(a.Name, at)
}

func (t *typer) operand(name string, at int) int {
	index := slices.Index(t.Names, name)
	operand := t.operands[index]
	switch {
	case operand == Missing && name == "inf":
		return t.literal(Float, math.Inf(1))
	case operand == Missing:
		known := slices.Concat(t.given, slices.Sorted(maps.Keys(t.bound)))
		return t.fail(at, "no operand is named %s%s", diag.Clip(name), diag.Suggest(name, known))
	}
	n := node{op: scalarLeaf, kind: Kind(operand % present), leaf: Scalar{Operand: index}, wide: operand&Wide != 0, varies: operand&Wide != 0}
	if operand&Tensor != 0 {
		n.op = tensorLeaf
	}
	return t.add(n)
}

func (t *typer) number(text string, at int) int {
	kind, digits := Int, strings.TrimRight(text, "iu")
	switch hex := strings.ContainsAny(text, "xX"); {
	case hex:
		digits += "p0"
	case strings.ContainsAny(text, ".eEfh"):
		kind, digits = Float, strings.TrimRight(text, "fh")
	}
	if kind == Int && strings.HasSuffix(text, "u") {
		kind = Uint
	}
	value, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return t.fail(at, "%s is not a number that can be computed with", diag.Clip(text))
	}
	return t.literal(kind, value)
}

func (t *typer) call(a *atom) int {
	at, want := a.Pos.Offset, 1
	op, isOperation := operations()[a.Name]
	kind, isCast := casts[a.Name]
	switch {
	case isOperation:
		want = op.arguments
	case !isCast && reductions[a.Name] == "":
		return t.fail(at, "there is no function %s%s", diag.Clip(a.Name), suggestFunction(a.Name))
	}
	if len(a.Arguments) != want {
		return t.fail(at, "%s takes %s, not %d", a.Name, diag.Count(want, "argument"), len(a.Arguments))
	}
	arguments := make([]int, want)
	for i, argument := range a.Arguments {
		arguments[i] = t.chain(argument)
	}
	switch {
	case isCast:
		return t.writtenCast(arguments[0], kind, at)
	case isOperation:
		return t.operate(a.Name, at, arguments...)
	}
	return t.reduce(a.Name, at, arguments[0])
}

// writtenCast differs from convert for the floats that have more digits than an f32: literals, and those that isExact.
func (t *typer) writtenCast(id int, kind Kind, at int) int {
	value, isLiteral := t.valueOf(id)
	switch converted := t.convert(id, kind, at); {
	case kind == Float && isLiteral:
		return t.literal(Float, float64(float32(value)))
	case kind == Float && t.nodes[id].isExact():
		return t.apply("same as", Float, id)
	case kind != Bool && isLiteral && t.nodes[id].kind == Float && value == math.Trunc(value) && math.Abs(value) < 1<<32:
		x := t.exactOf(id)
		return t.apply("exact to", kind, x.value, x.low)
	default:
		return converted
	}
}

func suggestFunction(name string) string {
	if known, ok := otherNames[name]; ok {
		return ": use " + known
	}
	return diag.Suggest(name, append(Functions(), indexFunction))
}

func (t *typer) reduce(name string, at, id int) int {
	n, kind := t.nodes[id], max(t.nodes[id].kind, Int)
	if name == "row_mean" {
		kind = Float
	}
	ofIntegers := n.isExact() || kind == Float && (n.kind == Int || n.kind == Uint)
	switch {
	case !n.wide && ofIntegers:
		x := t.exactOf(id)
		return t.marked(x.value, x.low, x.rest).value
	case !n.wide:
		return t.convert(id, kind, at) // a row of one
	case ofIntegers:
		return t.reduceExactly(name, id).value
	case kind == Float:
		return t.reduceFloats(name, t.cast(id, kind))
	}
	return t.apply(name, kind, t.cast(id, kind))
}

func (t *typer) reduceFloats(name string, id int) int {
	switch name {
	case "row_max":
		return t.largest(id)
	case "row_min":
		return t.apply("prefix -", Float, t.largest(t.apply("prefix -", Float, id)))
	case "row_sum":
		return t.apply(name, Float, id)
	}
	scale := t.add(node{op: scalarLeaf, kind: Float, leaf: Scalar{Operand: RowScale}})
	length := t.add(node{op: scalarLeaf, kind: Float, leaf: Scalar{Operand: ScaledRowLength}})
	return t.apply("mean from", Float, t.apply("row_sum", Float, t.apply("*", Float, id, scale)), length)
}

// convert turns a literal straight into the kind, as WGSL does with an abstract number.
func (t *typer) convert(id int, kind Kind, at int) int {
	if value, isLiteral := t.valueOf(id); isLiteral && kind >= t.nodes[id].kind {
		id = t.literal(kind, value)
	}
	t.checkLiteral(id, at)
	return t.cast(id, kind)
}

func (t *typer) checkLiteral(id, at int) {
	bounds := [...][2]float64{
		Bool: {0, 1}, Int: {math.MinInt32, math.MaxInt32}, Uint: {0, math.MaxUint32},
		Float: {-0x1.fffffefp127, 0x1.fffffefp127},
	}
	kind := t.nodes[id].kind
	value, isLiteral := t.valueOf(id)
	if isLiteral && !math.IsInf(value, 0) && (value < bounds[kind][0] || value > bounds[kind][1]) {
		t.fail(at, "%v is outside the range of %s", value, kind)
	}
}

func (t *typer) operate(name string, at int, arguments ...int) int {
	op, values := operations()[name], arguments
	if op.signature == choice {
		values, arguments[2] = arguments[:2], t.convert(arguments[2], Bool, at)
	}
	if t.keepsDigits(op, values) {
		if id, ok := t.operateExactly(name, arguments); ok {
			return id
		}
	}
	if id, ok := t.fold(name, at, arguments); ok {
		return id
	}
	kind := Bool
	for _, id := range values {
		kind = max(kind, t.nodes[id].kind)
	}
	switch op.signature {
	case onFloats:
		kind = Float
	case logic:
		kind = Bool
	case bitwise, choice:
	default:
		kind = max(kind, Int)
	}
	if kind == Float && (op.signature == onIntegers || op.signature == bitwise) {
		hint := map[string]string{"^": ": for a power, use pow(x, y)"}[name]
		return t.fail(at, "%s takes integers, not f32%s", strings.TrimPrefix(name, "prefix "), hint)
	}
	if name == "<<" || name == ">>" {
		kind = max(t.nodes[values[0]].kind, Int)
	}
	for i, id := range values {
		if _, isLiteral := t.valueOf(id); kind == Uint && t.nodes[id].kind == Int && !isLiteral && name != "<<" && name != ">>" {
			return t.fail(at, "%s has both an i32 and a u32: cast one", name)
		}
		values[i] = t.convert(id, kind, at)
	}
	if op.signature == comparison {
		return t.compare(name, arguments[0], arguments[1])
	}
	switch name {
	case "/":
		if id, ok := t.softMax(arguments[0], arguments[1]); ok {
			return id
		}
	case "pow":
		if id, ok := t.smallPower(arguments[0], arguments[1]); ok {
			return id
		}
	case "select":
		arguments[2] = t.choosing(arguments[0], arguments[1], arguments[2])
	case "+", "*":
		slices.Sort(arguments) // so that a*b and b*a are one node
	}
	return t.apply(name, kind, arguments...)
}

// fold does arithmetic on two literals in double precision.
func (t *typer) fold(name string, at int, arguments []int) (id int, ok bool) {
	if len(arguments) != 2 {
		return 0, false
	}
	x, leftIsLiteral := t.valueOf(arguments[0])
	y, rightIsLiteral := t.valueOf(arguments[1])
	if !leftIsLiteral || !rightIsLiteral || math.IsInf(x, 0) || math.IsInf(y, 0) {
		return 0, false
	}
	result, foldable := map[string]float64{"+": x + y, "-": x - y, "*": x * y, "/": x / y, "<<": x * math.Exp2(y)}[name]
	if !foldable {
		return 0, false
	}
	kind := max(t.nodes[arguments[0]].kind, t.nodes[arguments[1]].kind, Int)
	switch {
	case name == "<<" && (kind == Float || y < 0):
		return 0, false
	case name == "<<":
		kind = max(t.nodes[arguments[0]].kind, Int)
	case name == "/" && y == 0:
		return t.fail(at, "this divides by zero"), true
	case math.IsInf(result, 0) || math.IsNaN(result):
		return t.fail(at, "this is outside the range of %s", kind), true
	case kind != Float && result != math.Trunc(result):
		return t.fail(at, "%.0f / %.0f divides integers, which drops the fraction: write %.1[1]f / %.0[2]f", x, y), true
	}
	return t.literal(kind, result), true
}
