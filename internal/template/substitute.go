package template

import (
	"strings"
	"unsafe"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// A cursor is a text on its way to the output.
type cursor struct {
	text   string
	tokens []syntax.Token
	next   int // the first token not yet looked at
	done   int // how much of the text is written
}

// atToken reports whether the next token starts where the written text ends.
func (c *cursor) atToken() bool {
	return c.next < len(c.tokens) && int(c.tokens[c.next].Start) == c.done
}

// expandText writes text with its macros replaced.
func (x *expander) expandText(text string, tokens []syntax.Token) {
	var c cursor
	c.text, c.tokens = text, tokens // A struct literal would be built aside and then copied, which stalls the CPU.
	operand := len(x.out)           // where the output of the latest replacement starts
	for {
		if c.next += x.firstCandidate(tokens[c.next:]); c.next == len(tokens) {
			break
		}
		tok := tokens[c.next]
		c.next++
		if tok.IsPaste() {
			if int(tok.Start) > c.done {
				literal := int(tok.Start) - c.done
				x.copyUpTo(&c, int(tok.Start))
				operand = x.wordStart(len(x.out) - literal)
				x.beginReplacement(int(tok.Start)-(len(x.out)-operand), operand)
			}
			x.paste(&c, tok, operand)
		} else {
			s := x.replaceable(&c, tok)
			if s == nil {
				continue
			}
			x.copyUpTo(&c, int(tok.Start))
			operand = len(x.out)
			x.beginReplacement(int(tok.Start), operand)
			c.done = int(tok.End)
			x.replace(&c, s)
		}
		if x.hasFunctions {
			x.callTrailingName(&c, operand)
		}
	}
	x.copyUpTo(&c, len(text))
}

// firstCandidate skips the identifiers that cannot be macros, which is nearly all of them.
func (t *table) firstCandidate(tokens []syntax.Token) int {
	buckets := t.buckets
	mask := uint32(len(buckets) - 1)
	for i := range tokens {
		if buckets[tokens[i].Hash&mask] != 0 {
			return i
		}
	}
	return len(tokens)
}

// replaceable returns the symbol of an identifier that is to be replaced, or nil.
func (x *expander) replaceable(c *cursor, tok syntax.Token) *symbol {
	s := x.find(c.text[tok.Start:tok.End], tok.Hash)
	switch {
	case s == nil:
		return nil
	case s.macro == nil:
		if s.hoisted {
			x.keywords++
		}
		return nil
	case s.macro.IsFunction && syntax.ArgumentsAt(c.text, int(tok.End)) < 0:
		return nil
	}
	return s
}

func (x *expander) copyUpTo(c *cursor, end int) {
	if end == c.done {
		return
	}
	x.write(c.text[c.done:end])
	if x.origins != nil && x.depth == 0 {
		x.origins.add(segment{out: len(x.out) - (end - c.done), source: x.base + c.done, frame: x.frame})
	}
	c.done = end
}

// beginReplacement blames what is written from out onwards on the given offset of the file's text.
func (x *expander) beginReplacement(offset, out int) {
	if x.depth > 0 {
		return
	}
	x.at = x.base + offset
	if x.origins != nil {
		x.origins.add(segment{out: out, source: x.at, frame: x.frame, replaced: true})
	}
}

// write appends s, after a space if it would otherwise fuse with what is there: x-N with N=-1.
func (x *expander) write(s string) {
	if len(x.out)+len(s) >= cap(x.out) {
		x.grow(len(x.out) + len(s))
	}
	out, n := x.out[:cap(x.out)], len(x.out)
	if n > 0 && s != "" && fuses(out[n-1], s[0]) && n != x.joint {
		out[n] = ' '
		n++
	}
	x.out = x.out[:n+len(s)] // Unlike append, this stores no pointer for the collector to watch.
	copy(out[n:], s)
}

// grow makes room in the output. It takes large steps, since each one leaves a dead copy behind.
func (x *expander) grow(size int) {
	if size > MaxOutputSize {
		x.failBecause(ErrLimit, "the expansion is larger than the limit of %d MiB", MaxOutputSize>>20)
	}
	x.out = append(make([]byte, 0, min(4*size+4096, MaxOutputSize+1)), x.out...)
}

// fuses reports whether two bytes would join into a word, a comment, -- or ++. Other pairs are left
// to join, since templates rely on that in x OP= y and in N.0.
func fuses(a, b byte) bool { return fusesBefore[a]&fusesAfter[b] != 0 }

// Each bit stands for one kind of pair.
var fusesBefore, fusesAfter = func() (before, after [256]uint8) {
	const word, comment, minus, plus = 1, 2, 4, 8
	for c := range before {
		if syntax.InWord(byte(c)) {
			before[c], after[c] = word, word
		}
	}
	before['/'], before['-'], before['+'] = comment, minus, plus
	after['/'], after['*'], after['-'], after['+'] = comment, comment, minus, plus
	return before, after
}()

// wordStart returns the start of the word that ends the output, but no less than floor.
func (x *expander) wordStart(floor int) int {
	i := len(x.out)
	for i > floor && syntax.InWord(x.out[i-1]) {
		i--
	}
	x.charge(len(x.out) - i)
	return i
}

// written views the output from start, until the next write.
func (x *expander) written(start int) string {
	tail := x.out[start:]
	return unsafe.String(unsafe.SliceData(tail), len(tail))
}

// cut removes the output from start and returns it.
func (x *expander) cut(start int) string {
	x.charge(len(x.out) - start)
	s := string(x.out[start:])
	x.out = x.out[:start]
	return s
}

// replace writes the value of a macro whose name the cursor has just passed.
func (x *expander) replace(c *cursor, s *symbol) {
	m := s.macro
	x.charge(workMacro + len(m.Name)/4)
	if m.IsFunction {
		x.call(c, s)
		return
	}
	x.charge(len(m.Tokens) * workToken)
	if m.Tokens == nil || x.depth < syntax.MaxNesting && x.firstCandidate(m.Tokens) == len(m.Tokens) {
		x.write(m.Value)
		return
	}
	x.enter(s)
	x.expandText(m.Value, m.Tokens)
	x.leave(s)
}

func (x *expander) enter(s *symbol) {
	if s.active {
		x.failCycle(s.name)
	}
	s.active = true
	x.stack = append(x.stack, s.name)
	x.descend()
}

func (x *expander) leave(s *symbol) {
	s.active = false
	x.stack = x.stack[:len(x.stack)-1]
	x.depth--
}

func (x *expander) descend() {
	if x.depth++; x.depth > syntax.MaxNesting {
		x.failf("macros are nested deeper than the limit of %d", syntax.MaxNesting)
	}
}

func (x *expander) failCycle(name string) {
	first := len(x.stack) - 1
	for x.stack[first] != name {
		first--
	}
	x.failf("macro %s is recursive: %s -> %s", name, strings.Join(x.stack[first:], " -> "), name)
}

// rescan expands text that was put together during the expansion.
func (x *expander) rescan(text string) {
	x.charge(len(text) * workScanByte)
	x.requireRoom(len(text))
	x.pending += len(text)
	mark := len(x.scratch)
	x.scratch = syntax.Lex(x.scratch, text)
	x.expandText(text, x.scratch[mark:])
	x.scratch = x.scratch[:mark]
	x.pending -= len(text)
}

func (x *expander) requireRoom(size int) {
	if x.pending+size > maxPending {
		x.failBecause(ErrLimit, "macro calls and pastes are building more text than the limit of %d MiB", maxPending>>20)
	}
}

// expanded returns text with its macros replaced, and leaves the output as it was.
func (x *expander) expanded(text string) string {
	start, joint := len(x.out), x.joint
	x.joint = start
	x.descend()
	x.rescan(text)
	x.depth--
	x.joint = joint
	return strings.TrimSpace(x.cut(start))
}

// call expands the arguments, puts them in the macro's value, and expands the result, as C does.
func (x *expander) call(c *cursor, s *symbol) {
	var room [8]string
	args, end := x.arguments(room[:0], s.macro, c.text, syntax.ArgumentsAt(c.text, c.done))
	c.done = end
	for c.next < len(c.tokens) && int(c.tokens[c.next].Start) < end {
		c.next++
	}
	for i, arg := range args {
		args[i] = x.expanded(syntax.BlankComments(arg))
	}
	x.enter(s)
	x.rescan(x.fill(s.macro, s.macro.Parameters, args))
	x.leave(s)
}

// arguments returns one argument for each of m's parameters, and the end of the list.
func (x *expander) arguments(room []string, m *syntax.Macro, text string, open int) ([]string, int) {
	args, end := syntax.SplitArguments(room, text, open)
	if end < 0 {
		x.failf("the arguments of macro %s have no closing ) (a directive cannot come between them)", m.Name)
	}
	x.charge(workCall + (end-open)*workScanByte)
	want := len(m.Parameters)
	switch {
	case want == 0 && len(args) == 1 && syntax.SkipTrivia(args[0], 0) == len(args[0]):
		args = args[:0]
	case m.IsVariadic && len(args) >= want:
		args = append(args[:want-1], strings.Join(args[want-1:], ","))
	case m.IsVariadic && len(args) == want-1:
		args = append(args, "")
	}
	if len(args) != want {
		hint := ""
		if len(args) > want && strings.Contains(text[open:end], "<") {
			hint = " (only parentheses protect a comma: give a type such as array<f32, 4> an alias)"
		}
		x.failf("macro %s takes %s, not %d%s", diag.Clip(m.Head()), diag.Count(want, "argument"), len(args), hint)
	}
	return args, end
}

// fill returns m's value with the named identifiers replaced by args.
func (x *expander) fill(m *syntax.Macro, names map[string]int, args []string) string {
	x.charge(len(m.Tokens)*workOperand + len(m.Value))
	start, joint, done := len(x.out), x.joint, 0
	x.joint = start
	pasting := false // a ## is waiting for its right side
	hasLeft := false // and its left side was not empty
	put := func(s string) {
		if s != "" && pasting && hasLeft {
			x.write("##")
		}
		x.write(s)
		x.requireRoom(len(x.out) - start)
		hasLeft, pasting = s != "" || pasting && hasLeft, false
	}
	for _, tok := range m.Tokens {
		i, named := names[m.Value[tok.Start:tok.End]]
		if !named && !tok.IsPaste() {
			continue
		}
		if int(tok.Start) > done {
			put(m.Value[done:tok.Start])
		}
		if done = int(tok.End); named {
			put(args[i])
		} else {
			x.requireOperands(m.Value, tok)
			pasting = true
		}
	}
	put(m.Value[done:])
	x.joint = joint
	return x.cut(start)
}

// callTrailingName handles a replacement that ends in the name of a function-like macro whose
// arguments follow it: G(1) after #define G F.
func (x *expander) callTrailingName(c *cursor, floor int) {
	for syntax.ArgumentsAt(c.text, c.done) >= 0 {
		start := x.wordStart(min(floor, len(x.out)))
		name := x.written(start)
		s := x.find(name, syntax.HashName(name))
		if s == nil || s.macro == nil || !s.macro.IsFunction {
			return
		}
		x.out = x.out[:start]
		x.replace(c, s)
	}
}

func (x *expander) requireOperands(text string, paste syntax.Token) {
	if paste.Start == 0 || int(paste.End) == len(text) || text[paste.End] == '#' {
		x.failf("## needs something to join on both sides")
	}
}

// paste joins a chain of operands, the first of which is already written from the offset left.
func (x *expander) paste(c *cursor, tok syntax.Token, left int) {
	outer := x.joint
	start, leftEmpty := -1, false
	for {
		if x.depth == 0 && tok.Start == 0 {
			x.at = x.base + syntax.SkipTrivia(c.text, 0)
		}
		x.requireOperands(c.text, tok)
		x.charge(workMacro)
		x.out = x.out[:left+syntax.TrimmedEnd(x.written(left), len(x.out)-left)]
		if start < 0 {
			start, leftEmpty = x.wordStart(left), left == len(x.out)
		}
		x.joint, c.done = len(x.out), int(tok.End)
		x.writeOperand(c)
		if !c.atToken() || !c.tokens[c.next].IsPaste() {
			break
		}
		tok = c.tokens[c.next]
		c.next++
	}
	x.joint = outer
	joined := x.written(start)
	if !leftEmpty && syntax.WordEnd(joined, 0) == len(joined) && x.find(joined, syntax.HashName(joined)) == nil {
		return // a plain word, such as acc0
	}
	x.descend()
	x.rescan(x.cut(start))
	x.depth--
}

// writeOperand writes the right side of a ##: a macro's value, a word, a number or one character.
func (x *expander) writeOperand(c *cursor) {
	start := c.done
	switch {
	case c.atToken() && !c.tokens[c.next].IsPaste():
		tok := c.tokens[c.next]
		c.next, c.done = c.next+1, int(tok.End)
		if s := x.replaceable(c, tok); s != nil {
			x.replace(c, s)
			return
		}
	case syntax.IsDigit(c.text[start]):
		c.done = syntax.NumberEnd(c.text, start)
	case !syntax.InWord(c.text[start]):
		c.done++
	}
	x.write(c.text[start:c.done])
}

// pastedName returns what a chain such as ROW##I spells, without expanding the result.
func (x *expander) pastedName(chain string) string {
	if !strings.Contains(chain, "##") {
		return chain
	}
	var name strings.Builder
	for i := 0; i < len(chain); {
		end := syntax.OperandEnd(chain, i)
		x.charge(workCall)
		name.WriteString(x.expanded(chain[i:end]))
		i = syntax.SkipBlanks(chain, syntax.SkipBlanks(chain, end)+len("##"))
	}
	return name.String()
}
