package program

import (
	_ "embed" // for GoMachine
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// GoMachine is the machine's source, for generated Go. Each name that it declares starts with "machine".
//
//go:embed machine.go
var GoMachine string

// longestText is within the 65,535 bytes that MSVC allows a string.
const longestText = 60_000

// A Unit is what one template puts in a program.
type Unit struct {
	// The first registers hold the index of each axis's value, and then the Value and the Given of each input.
	Axes    []*Register
	Inputs  []*Input
	Entries []*Node // the statements that a host can run
}

// A Program is assembled code. Its units share their texts and subroutines.
type Program struct {
	Code  []int32
	Texts []string
	Units map[*Unit]Placement
}

// A Placement says how to run a unit.
type Placement struct {
	Entries   []int // their addresses
	Registers int   // how many a run needs, the stack of calls included
}

// Run returns what an entry of a unit produces. The registers may stop short of those that start at 0.
func (p *Program) Run(unit *Unit, entry int, registers []int64, words []string) (string, error) {
	all := make([]int64, p.Units[unit].Registers)
	copy(all, registers)
	return (&machineProgram{p.Code, p.Texts}).run(p.Units[unit].Entries[entry], all, words)
}

// Assemble turns statements into one program. It leaves out registers that nothing reads.
func Assemble(units ...*Unit) *Program {
	a := assembler{texts: map[string]int{}, addresses: map[string]int{}, heights: map[int]int{}}
	a.Units = map[*Unit]Placement{}
	for _, unit := range units {
		a.registers, a.called = map[*Register]int{}, map[*Node]int{}
		for _, r := range unit.Axes {
			a.register(r)
		}
		for _, in := range unit.Inputs {
			a.register(in.Value)
			a.register(in.Given)
		}
		var p Placement
		for _, entry := range withoutDeadStores(unit.Entries) {
			address := a.subroutine(entry)
			p.Entries, p.Registers = append(p.Entries, address), max(p.Registers, len(a.registers)+a.heights[address])
		}
		a.Units[unit] = p
	}
	return &a.Program
}

// withoutDeadStores repeats until nothing changes, since a store that goes may take a test's load with it.
func withoutDeadStores(entries []*Node) []*Node {
	for previous := -1; ; {
		read, pruned := map[*Register]bool{}, map[*Node]*Node{}
		seen := map[*Node]bool{nil: true}
		var find func(*Node)
		find = func(n *Node) {
			if !seen[n] {
				seen[n], read[n.register] = true, read[n.register] || n.op != machineStore
				for _, arg := range n.args {
					find(arg)
				}
			}
		}
		for _, entry := range entries {
			find(entry)
		}
		if len(seen) == previous {
			return entries
		}
		previous, entries = len(seen), pruneAll(entries, read, pruned)
	}
}

func pruneAll(nodes []*Node, read map[*Register]bool, pruned map[*Node]*Node) []*Node {
	nodes = slices.Clone(nodes)
	for i, n := range nodes {
		if n == nil || len(n.args) == 0 {
			continue
		}
		if _, done := pruned[n]; !done {
			switch args := pruneAll(n.args, read, pruned); {
			case n.op == machineStore && !read[n.register] && !n.mayFail:
				pruned[n] = nil
			case n.op == opSequence:
				pruned[n] = Sequence(args...)
			case n.op == opIf:
				pruned[n] = If(args[0], args[1], args[2])
			default:
				clone := *n
				clone.args, pruned[n] = args, &clone
			}
		}
		nodes[i] = pruned[n]
	}
	return nodes
}

type assembler struct {
	Program
	registers map[*Register]int
	texts     map[string]int
	addresses map[string]int // of each distinct subroutine, by its code
	heights   map[int]int    // how deep the calls from each address go, itself included
	called    map[*Node]int
	operands  []*Register // for the left side of a binary operation, at each depth
	depth     int
}

func (a *assembler) register(r *Register) int {
	if _, ok := a.registers[r]; !ok {
		a.registers[r] = len(a.registers)
	}
	return a.registers[r]
}

func (a *assembler) text(text string) int {
	if _, ok := a.texts[text]; !ok {
		a.texts[text], a.Texts = len(a.Texts), append(a.Texts, text)
	}
	return a.texts[text]
}

// subroutine returns the address of a node's code. Jumps are relative, so equal nodes have equal code.
func (a *assembler) subroutine(n *Node) int {
	if address, ok := a.called[n]; ok {
		return address
	}
	b := block{assembler: a}
	b.node(n)
	b.emit(machineReturn, 0)
	key := fmt.Sprint(b.code)
	if _, ok := a.addresses[key]; !ok {
		a.addresses[key], a.Code = len(a.Code), append(a.Code, b.code...)
		a.heights[a.addresses[key]] = b.height + 1
	}
	a.called[n] = a.addresses[key]
	return a.called[n]
}

// A block is the code of one subroutine.
type block struct {
	*assembler
	code    []int32
	height  int             // of the deepest subroutine that it calls
	pending strings.Builder // text that is joined to whatever text follows
}

func (b *block) flush() {
	text := b.pending.String()
	for b.pending.Reset(); text != ""; {
		end := min(len(text), longestText)
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end--
		}
		b.code, text = append(b.code, instruction(machineText, b.text(text[:end]))), text[end:]
	}
}

func instruction(op Op, operand int) int32 { return int32(op) | int32(operand)<<machineOpBits }

// emit returns the instruction's index.
func (b *block) emit(op Op, operand int) int {
	b.flush()
	b.code = append(b.code, instruction(op, operand))
	return len(b.code) - 1
}

// land makes the jump at the given index lead to the next instruction.
func (b *block) land(jump int) {
	b.flush()
	b.code[jump] |= instruction(0, len(b.code)-jump-1)
}

func (b *block) node(n *Node) {
	if n == nil {
		return
	}
	switch n.op {
	case machineText:
		b.pending.WriteString(n.text)
	case opSequence:
		for _, arg := range n.args {
			b.node(arg)
		}
	case opIf:
		b.node(n.args[0])
		jump := b.emit(machineJumpIfZero, 0)
		b.node(n.args[1])
		// After a test that fails, the accumulator already holds 0.
		if otherwise := n.args[2]; otherwise != nil && !otherwise.is(0) {
			end := b.emit(machineJump, 0)
			b.land(jump)
			b.node(otherwise)
			jump = end
		}
		b.land(jump)
	case opWhile:
		b.flush()
		start := len(b.code)
		b.node(n.args[0])
		exit := b.emit(machineJumpIfZero, 0)
		b.node(n.args[1])
		b.flush()
		b.emit(machineRepeat, len(b.code)+1-start)
		b.node(Fail(n.text))
		b.land(exit)
	case machineCall:
		address := b.subroutine(n.args[0])
		b.height = max(b.height, b.heights[address])
		b.emit(machineCall, address)
	case machineConstant:
		b.constant(n.number)
	case machineEquals:
		if value := n.args[0]; value.op == machineLoad && n.number < 1<<machineHoldsBits && isOperand(int64(b.register(value.register)+1)<<machineHoldsBits) {
			b.emit(machineHolds, b.register(value.register)<<machineHoldsBits|int(n.number))
		} else {
			b.simple(n)
		}
	default:
		if n.op >= Same {
			b.binary(n)
		} else {
			b.simple(n)
		}
	}
}

// simple emits a node that is one instruction, after the value that it takes.
func (b *block) simple(n *Node) {
	for _, arg := range n.args {
		b.node(arg)
	}
	switch {
	case n.register != nil:
		b.emit(n.op, b.register(n.register))
	case n.text != "":
		b.emit(n.op, b.text(n.text))
	default:
		b.emit(n.op, int(n.number))
	}
}

// constant computes a number that does not fit in an instruction.
func (b *block) constant(n int64) {
	const bits, unreachable = 24, "a constant overflows"
	switch {
	case isOperand(n):
		b.emit(machineConstant, int(n))
	case n < 0:
		b.node(Binary(BitXor, Binary(Subtract, Constant(0), Constant(1), unreachable), Constant(^n), ""))
	default:
		b.node(Binary(BitOr, Binary(ShiftLeft, Constant(n>>bits), Constant(bits), unreachable), Constant(n&(1<<bits-1)), ""))
	}
}

func (b *block) binary(n *Node) {
	if b.depth == len(b.operands) {
		b.operands = append(b.operands, new(Register))
	}
	left := b.operands[b.depth]
	b.node(Store(left, n.args[0]))
	b.depth++
	b.node(n.args[1])
	b.depth--
	if b.emit(n.op, b.register(left)); n.op >= Add {
		b.node(Fail(n.text))
	}
}
