// Package program is the small form that gen reduces a template to, and that each emitter prints.
//
// A program appends pieces of text, chosen by integer registers that hold the axes and the values
// given at run time. It knows nothing of macros. It is built as a tree of [Node], and assembled into
// a list of instructions for a machine with one accumulator, which machine.go defines. The runtime
// of each other language is that machine again, in about a page.
package program

import "math"

// A Register is one of the machine's variables, which start at 0. [Assemble] numbers them.
type Register struct{ _ byte } // The field gives each one an address of its own.

// A Node is a statement or an expression, and never changes. A nil statement does nothing.
type Node struct {
	op       Op
	number   int64
	text     string
	register *Register
	args     []*Node

	mayFail, isBoolean bool
}

// An Op is an operation on two integers, or another kind of node.
type Op int32

// The operations for [Binary]. Those from Add on fail on overflow and on division by zero.
const (
	Same       Op = machineSame
	Less       Op = machineLess
	BitAnd     Op = machineAnd
	BitOr      Op = machineOr
	BitXor     Op = machineXor
	Add        Op = machineAdd
	Subtract   Op = machineSubtract
	Multiply   Op = machineMultiply
	Divide     Op = machineDivide
	Remainder  Op = machineRemainder
	ShiftLeft  Op = machineShiftLeft
	ShiftRight Op = machineShiftRight
)

// These nodes have no instruction of their own.
const (
	opSequence Op = -1 - iota
	opIf
	opWhile
)

// Apply returns the result of an operation, and false if it fails.
func (op Op) Apply(a, b int64) (int64, bool) { return machineApply(int32(op), a, b) }

// MayFail reports whether running the node could end in an error.
func (n *Node) MayFail() bool { return n != nil && n.mayFail }

// IsBoolean reports whether an expression is always 0 or 1.
func (n *Node) IsBoolean() bool { return n.isBoolean }

func newNode(n Node) *Node {
	for _, arg := range n.args {
		n.mayFail = n.mayFail || arg.MayFail()
	}
	return &n
}

// Text appends text to the output.
func Text(text string) *Node {
	if text == "" {
		return nil
	}
	return &Node{op: machineText, text: text}
}

// Number appends a register's value, in decimal.
func Number(r *Register) *Node { return &Node{op: machineNumber, register: r} }

// Word appends the text that the host gave for an input.
func Word(in *Input) *Node { return &Node{op: machineWord, number: int64(in.Index)} }

// Fail ends the run with an error.
func Fail(message string) *Node { return &Node{op: machineFail, text: message, mayFail: true} }

// EndHead makes all the output so far the head, to which [InHead] adds.
func EndHead() *Node { return &Node{op: machineEndHead} }

// InHead sends a statement's output to the end of the head.
func InHead(n *Node) *Node { return Sequence(&Node{op: machineSwap}, n, &Node{op: machineSwap}) }

// Store sets a register.
func Store(r *Register, value *Node) *Node {
	return newNode(Node{op: machineStore, register: r, args: []*Node{value}})
}

// Sequence runs statements in order.
func Sequence(nodes ...*Node) *Node {
	var args []*Node
	for _, n := range nodes {
		if n != nil {
			args = append(args, n)
		}
	}
	switch len(args) {
	case 0:
		return nil
	case 1:
		return args[0]
	}
	return newNode(Node{op: opSequence, args: args})
}

// If chooses between two statements or two expressions. Any test but 0 holds.
func If(test, then, otherwise *Node) *Node {
	switch {
	case test.op == machineConstant && test.number != 0, then == otherwise && !test.mayFail:
		return then
	case test.op == machineConstant:
		return otherwise
	case test.isBoolean && then.is(1) && otherwise.is(0):
		return test
	}
	isBoolean := then != nil && otherwise != nil && then.isBoolean && otherwise.isBoolean
	return newNode(Node{op: opIf, args: []*Node{test, then, otherwise}, isBoolean: isBoolean})
}

func (n *Node) is(number int64) bool {
	return n != nil && n.op == machineConstant && n.number == number
}

// While repeats a statement. It fails with the message once a run has taken too many turns or grown too large.
func While(test, body *Node, message string) *Node {
	return &Node{op: opWhile, text: message, args: []*Node{test, body}, mayFail: true}
}

// Shared marks a node that may occur many times, so that equal ones are stored once.
func Shared(n *Node) *Node {
	if n == nil || len(n.args) == 0 || n.op == machineEquals {
		return n
	}
	return newNode(Node{op: machineCall, args: []*Node{n}, isBoolean: n.isBoolean})
}

// Constant is an integer.
func Constant(n int64) *Node {
	return &Node{op: machineConstant, number: n, isBoolean: n == 0 || n == 1}
}

// Load is a register's value.
func Load(r *Register) *Node { return &Node{op: machineLoad, register: r} }

// Equals is 1 if a value is the given number, and otherwise 0.
func Equals(value *Node, number int64) *Node { return Binary(Same, value, Constant(number), "") }

// And holds if both tests do. A nil test always holds.
func And(a, b *Node) *Node {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return If(a, b, Constant(0))
}

// Binary combines two values. The message is the error of an operation that fails.
func Binary(op Op, a, b *Node, message string) *Node {
	if op == Same && b.op == machineConstant && isOperand(b.number) {
		return newNode(Node{op: machineEquals, number: b.number, args: []*Node{a}, isBoolean: true})
	}
	return newNode(Node{op: op, text: message, args: []*Node{a, b}, mayFail: op >= Add, isBoolean: op <= Less})
}

// WordIs is 1 if the host gave this text for an input, and otherwise 0.
func WordIs(in *Input, text string) *Node {
	return &Node{op: machineWordIs, text: text, args: []*Node{Constant(int64(in.Index))}, isBoolean: true}
}

// WordIsPlain is 1 if the text of an input is a name, a type or a number that holds none of the
// reserved words. Each of those has a space on both sides.
func WordIsPlain(in *Input, reserved string) *Node {
	return &Node{op: machineWordIsPlain, text: reserved, args: []*Node{Constant(int64(in.Index))}, isBoolean: true}
}

// isOperand reports whether a number fits in an instruction.
func isOperand(n int64) bool { return 0 <= n && n <= math.MaxInt32>>machineOpBits }

// An Input is a value that the host can give at run time: a param, or a macro of the device.
type Input struct {
	Name    string
	Kind    Kind
	Default string // as the template spells it, or "" for a macro of the device

	Index        int       // among the program's inputs
	Value, Given *Register // Given is 1 if the host gave a value
}

// Kind is the type of an input.
type Kind string

// The kinds of input.
const (
	Integer Kind = "integer"
	Boolean Kind = "boolean"
	String  Kind = "string"
)
