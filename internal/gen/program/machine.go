package program

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// An instruction has its operation in the low bits, and an operand n above them.
const (
	machineReturn      = iota
	machineText        // Append text n.
	machineNumber      // Append register n.
	machineWord        // Append word n.
	machineCall        // Run the instructions at n.
	machineJump        // Skip n instructions.
	machineJumpIfZero  // Skip n instructions if the accumulator is 0.
	machineRepeat      // Go back n instructions, unless the run is over a limit.
	machineConstant    // Set the accumulator to n.
	machineLoad        // Set the accumulator to register n.
	machineStore       // Set register n to the accumulator.
	machineEquals      // Compare the accumulator with n.
	machineWordIs      // Compare the word that the accumulator names with text n.
	machineWordIsPlain // Test that word against the reserved words in text n.
	machineFail        // Stop, with text n as the error.
	machineEndHead     // Move the output to the head.
	machineSwap        // Exchange the output and the head.

	// These combine register n with the accumulator.
	machineSame
	machineLess
	machineAnd
	machineOr
	machineXor

	// These do so too, and skip the next instruction unless they fail.
	machineAdd
	machineSubtract
	machineMultiply
	machineDivide
	machineRemainder
	machineShiftLeft
	machineShiftRight

	machineHolds // Compare the register that n's high bits name with its low bits. Most tests are of this kind.

	machineHoldsBits = 6
	machineOpBits    = 5
	machineMaxTurns  = 4 << 20
	machineMaxSize   = 64 << 20
)

// A machineProgram builds a variant's code from shared pieces.
type machineProgram struct {
	code  []int32
	texts []string
}

// run returns what the instructions from pc produce. It changes the registers, the last of which are the stack of calls.
func (p *machineProgram) run(pc int, registers []int64, words []string) (string, error) {
	head, out := []byte(nil), make([]byte, 0, 8192)
	top := len(registers)
	var a int64
	for turns := 0; ; {
		op, n := p.code[pc]&(1<<machineOpBits-1), int(p.code[pc]>>machineOpBits)
		pc++
		switch op {
		case machineReturn:
			if top == len(registers) {
				return string(head) + string(out), nil
			}
			pc = int(registers[top])
			top++
		case machineText:
			out = append(out, p.texts[n]...)
		case machineNumber:
			out = strconv.AppendInt(out, registers[n], 10)
		case machineWord:
			out = append(out, words[n]...)
		case machineCall:
			top--
			registers[top], pc = int64(pc), n
		case machineJump:
			pc += n
		case machineJumpIfZero:
			if a == 0 {
				pc += n
			}
		case machineRepeat:
			if turns++; turns < machineMaxTurns && len(head)+len(out) < machineMaxSize {
				pc -= n
			}
		case machineConstant:
			a = int64(n)
		case machineLoad:
			a = registers[n]
		case machineStore:
			registers[n] = a
		case machineEquals:
			a = machineTruth(a == int64(n))
		case machineHolds:
			a = machineTruth(registers[n>>machineHoldsBits] == int64(n&(1<<machineHoldsBits-1)))
		case machineWordIs:
			a = machineTruth(words[a] == p.texts[n])
		case machineWordIsPlain:
			a = machineTruth(machineIsPlain(words[a], p.texts[n]))
		case machineFail:
			return "", errors.New(p.texts[n])
		case machineEndHead:
			head, out = append(head, out...), out[:0]
		case machineSwap:
			head, out = out, head
		default:
			var ok bool
			if a, ok = machineApply(op, registers[n], a); ok && op >= machineAdd {
				pc++
			}
		}
	}
}

func machineTruth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func machineApply(op int32, a, b int64) (result int64, ok bool) {
	switch op {
	case machineSame:
		return machineTruth(a == b), true
	case machineLess:
		return machineTruth(a < b), true
	case machineAnd:
		return a & b, true
	case machineOr:
		return a | b, true
	case machineXor:
		return a ^ b, true
	case machineAdd:
		return a + b, (a+b > a) == (b > 0)
	case machineSubtract:
		return a - b, (a-b < a) == (b > 0)
	case machineMultiply:
		return a * b, a == 0 || a*b/a == b && (a != -1 || b != math.MinInt64)
	}
	switch {
	case op == machineDivide && b != 0:
		return a / b, a != math.MinInt64 || b != -1
	case op == machineRemainder && b != 0:
		return a % b, true
	case op == machineShiftLeft && uint64(b) < 64:
		return a << b, a<<b>>b == a
	case op == machineShiftRight && uint64(b) < 64:
		return a >> b, true
	}
	return 0, false
}

// machineIsPlain reports whether a word is a name, a type or a number that names no macro.
func machineIsPlain(word, reserved string) bool {
	const letters = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
	for rest := word; ; rest = rest[1:] {
		name := rest[:len(rest)-len(strings.TrimLeft(rest, letters))]
		switch rest = rest[len(name):]; {
		case strings.Contains(reserved, " "+name+" "):
			return false
		case rest == "":
			return word != ""
		case !strings.ContainsAny(rest[:1], "<>(),.+- "):
			return false
		}
	}
}
