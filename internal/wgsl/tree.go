package wgsl

import "iter"

// nodeKind says what a node is. The comments list its children, which are in source order.
// Any that can have attributes has them first.
type nodeKind uint8

const (
	nModule    nodeKind = iota // directives, declarations
	nDirective                 // words; op is enable, requires or diagnostic
	nAttribute                 // arguments
	nWord                      // a name that refers to no declaration
	nName                      // [type]: the name being declared
	nValue                     // [address space, [access]], name, [initializer]; op is const, override, let or var
	nAlias                     // name, type
	nStruct                    // name, fields
	nField                     // name
	nFunction                  // name, parameters, [result], block
	nParameter                 // name
	nResult                    // type
	nAssert                    // condition

	nBlock      // statements
	nEmpty      // a part that a for leaves out
	nAssign     // target, value; op is tAssign or the operator of a compound assignment
	nIncrement  // target; op is tPlus or tMinus
	nPhony      // value
	nCallOnly   // call
	nIf         // condition, block, [if or block]
	nSwitch     // selector, attributes, cases
	nCase       // values and defaults, block
	nDefault    //
	nLoop       // block
	nContinuing // block
	nFor        // statement, condition, statement, block
	nWhile      // condition, block
	nBreak      //
	nBreakIf    // condition
	nContinue   //
	nReturn     // [value]
	nDiscard    //

	nIdent   // template arguments
	nLiteral // op is tNumber, tTrue or tFalse
	nParen   // operand
	nUnary   // operand
	nBinary  // operand, operand
	nCall    // ident, arguments
	nIndex   // operand, index
	nMember  // operand
)

// phase is the earliest time at which an expression can be evaluated.
type phase uint8

const (
	constPhase phase = iota
	overridePhase
	runtimePhase
)

// A node is any piece of syntax. One shape for all lets a pass handle the kinds that it cares
// about and copy the rest. A statement's span includes its semicolon, except in the head of a for.
type node struct {
	kind nodeKind
	op   tokenKind

	phase    phase
	space    addressSpace // set if the expression is a reference to memory
	access   accessMode
	isType   bool // it names a type, typ, and is no value
	isLoaded bool // a reference whose value is read here
	isDead   bool // a statement that control never reaches

	start, end  int32
	first, next *node
	name        *name

	// sym is what an identifier refers to, or what a declaration declares.
	sym *symbol
	// typ and val are an expression's type and constant value, after any automatic conversion.
	// A reference has the type of what it refers to.
	typ *Type
	val *value
}

func (n *node) isExpression() bool { return n.kind >= nIdent }
func (n *node) isReference() bool  { return n.space != noSpace }

// second is the right operand, index, assigned value or first argument.
func (n *node) second() *node { return n.first.next }

// child is the first child of a kind, or nil.
func (n *node) child(kind nodeKind) *node {
	for c := n.first; c != nil; c = c.next {
		if c.kind == kind {
			return c
		}
	}
	return nil
}

// afterAttributes is the first node from n on that is no attribute.
func (n *node) afterAttributes() *node {
	for n != nil && n.kind == nAttribute {
		n = n.next
	}
	return n
}

// attribute is the attribute of that name, or nil.
func (n *node) attribute(name string) *node {
	for a := n.first; a != nil && a.kind == nAttribute; a = a.next {
		if a.name.text == name {
			return a
		}
	}
	return nil
}

// onwards yields n and the siblings after it.
func (n *node) onwards() iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for c := n; c != nil; c = c.next {
			if !yield(c) {
				return
			}
		}
	}
}

// count is the number of n and the siblings after it.
func (n *node) count() int {
	count := 0
	for ; n != nil; n = n.next {
		count++
	}
	return count
}

func (n *node) withoutParens() *node {
	for n.kind == nParen {
		n = n.first
	}
	return n
}

// walk visits n, and then its children if visit returns true.
func (n *node) walk(visit func(*node) bool) {
	if visit(n) {
		for c := n.first; c != nil; c = c.next {
			c.walk(visit)
		}
	}
}

// A slab hands out zeroed values from a few large allocations.
type slab[T any] struct{ free []T }

func (s *slab[T]) new() *T {
	if len(s.free) == 0 {
		s.free = make([]T, 64)
	}
	item := &s.free[0]
	s.free = s.free[1:]
	return item
}
