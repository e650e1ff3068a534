package syntax

import "iter"

// Kind says what a node is. The comments list its children, which are in source order.
// Any that can have attributes has them first.
type Kind uint8

const (
	Module       Kind = iota // directives, declarations
	Directive                // words; op is enable, requires or diagnostic
	Attribute                // arguments
	Word                     // a name that refers to no declaration
	DeclaredName             // [type]: the name being declared
	ValueDecl                // [address space, [access]], name, [initializer]; op is const, override, let or var
	AliasDecl                // name, type
	StructDecl               // name, fields
	Field                    // name
	FunctionDecl             // name, parameters, [result], block
	Parameter                // name
	Result                   // type
	Assertion                // condition

	Block           // statements
	Empty           // a part that a for leaves out
	AssignStmt      // target, value; op is Assign or the operator of a compound assignment
	IncrementStmt   // target; op is Plus or Minus
	PhonyStmt       // value
	CallStmt        // call
	IfStmt          // condition, block, [if or block]
	SwitchStmt      // selector, attributes, cases
	CaseClause      // values and defaults, block
	DefaultSelector //
	LoopStmt        // block
	ContinuingStmt  // block
	ForStmt         // statement, condition, statement, block
	WhileStmt       // condition, block
	BreakStmt       //
	BreakIfStmt     // condition
	ContinueStmt    //
	ReturnStmt      // [value]
	DiscardStmt     //

	IdentExpr   // template arguments
	LiteralExpr // op is Number, True or False
	ParenExpr   // operand
	UnaryExpr   // operand
	BinaryExpr  // operand, operand
	CallExpr    // ident, arguments
	IndexExpr   // operand, index
	MemberExpr  // operand
)

// A Node is any piece of syntax. One shape for all lets a pass handle the kinds that it cares
// about and copy the rest. A statement's span includes its semicolon, except in the head of a for.
type Node struct {
	Kind Kind
	Op   TokenKind

	// ID numbers the nodes of a file from 0, so that a later stage can keep its own table about them.
	ID int32
	Span
	// First is its first child, and next is its next sibling.
	First, Next *Node
	// Name is set on an identifier, a word, a declared name, an attribute and a member access.
	Name *Name
}

func (n *Node) IsExpression() bool { return n.Kind >= IdentExpr }

// Second is the right operand, index, assigned value or first argument.
func (n *Node) Second() *Node { return n.First.Next }

// Child is the first child of a kind, or nil.
func (n *Node) Child(kind Kind) *Node {
	for c := n.First; c != nil; c = c.Next {
		if c.Kind == kind {
			return c
		}
	}
	return nil
}

// AfterAttributes is the first node from n on that is no attribute.
func (n *Node) AfterAttributes() *Node {
	for n != nil && n.Kind == Attribute {
		n = n.Next
	}
	return n
}

// Attribute is the attribute of that name, or nil.
func (n *Node) Attribute(name string) *Node {
	for a := n.First; a != nil && a.Kind == Attribute; a = a.Next {
		if a.Name.Text == name {
			return a
		}
	}
	return nil
}

// Onwards yields n and the siblings after it.
func (n *Node) Onwards() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for c := n; c != nil; c = c.Next {
			if !yield(c) {
				return
			}
		}
	}
}

// Count is the number of n and the siblings after it.
func (n *Node) Count() int {
	count := 0
	for ; n != nil; n = n.Next {
		count++
	}
	return count
}

func (n *Node) WithoutParens() *Node {
	for n.Kind == ParenExpr {
		n = n.First
	}
	return n
}

// Walk visits n, and then its children if visit returns true.
func (n *Node) Walk(visit func(*Node) bool) {
	if visit(n) {
		for c := n.First; c != nil; c = c.Next {
			c.Walk(visit)
		}
	}
}
