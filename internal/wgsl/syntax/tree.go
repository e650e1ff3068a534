package syntax

import "iter"

// Kind says what a node is.
type Kind uint8

// These are the kinds of node. The comment beside each lists its children, in the order of the source,
// with the optional ones in brackets. A "name" is a DeclaredName. A node that has attributes has them
// as its first children. Types are expressions, as in WGSL's grammar. An empty statement has no node.
//
// Imports, Group and PathExpr occur only in WESL. There a PathExpr may stand wherever an identifier may, and the
// attributes @if, @elif and @else may also lead an import, a directive, a case or any statement.
const (
	Module       Kind = iota // imports, directives, declarations
	Import                   // import path or import list
	ImportPath               // words, [import list, or the name after as]
	ImportList               // import paths
	Group                    // declarations: they are in braces under one condition, and stay in the module's scope
	Directive                // words; Op is Enable, Requires or Diagnostic
	Attribute                // arguments
	Word                     // none: it is a name that refers to no declaration, such as an extension's
	DeclaredName             // [type], which its range includes
	ValueDecl                // [address space, [access]], name, [initializer]; Op is Const, Override, Let or Var
	AliasDecl                // name, type
	StructDecl               // name, fields
	Field                    // name
	FunctionDecl             // name, parameters, [result], block
	Parameter                // name
	Result                   // type
	Assertion                // condition

	Block           // statements
	Empty           // none: it is a part that a for leaves out, and its range is empty
	AssignStmt      // target, value; Op is Assign or the operator of a compound assignment
	IncrementStmt   // target; Op is Plus or Minus
	PhonyStmt       // value
	CallStmt        // call
	IfStmt          // condition, block, [if or block]
	SwitchStmt      // selector, attributes, cases
	CaseClause      // values and defaults, block
	DefaultSelector // none
	LoopStmt        // block
	ContinuingStmt  // block
	ForStmt         // statement, condition, statement, block
	WhileStmt       // condition, block
	BreakStmt       // none
	BreakIfStmt     // condition
	ContinueStmt    // none
	ReturnStmt      // [value]
	DiscardStmt     // none
	BadStmt         // [expression]: it has a syntax error, and is no other kind of statement

	IdentExpr   // template arguments
	LiteralExpr // none; Op is Number, True or False
	ParenExpr   // operand
	UnaryExpr   // operand; Op is the operator
	BinaryExpr  // operand, operand; Op is the operator
	CallExpr    // identifier, arguments
	IndexExpr   // operand, index
	MemberExpr  // operand; Name is the member
	BadExpr     // none: it stands in for an expression or a type that is missing
	PathExpr    // words, identifier
)

var kindNames = [...]string{
	Module: "Module", Directive: "Directive", Attribute: "Attribute", Word: "Word",
	DeclaredName: "DeclaredName", ValueDecl: "ValueDecl", AliasDecl: "AliasDecl", StructDecl: "StructDecl",
	Field: "Field", FunctionDecl: "FunctionDecl", Parameter: "Parameter", Result: "Result",
	Assertion: "Assertion", Block: "Block", Empty: "Empty", AssignStmt: "AssignStmt",
	IncrementStmt: "IncrementStmt", PhonyStmt: "PhonyStmt", CallStmt: "CallStmt", IfStmt: "IfStmt",
	SwitchStmt: "SwitchStmt", CaseClause: "CaseClause", DefaultSelector: "DefaultSelector", LoopStmt: "LoopStmt",
	ContinuingStmt: "ContinuingStmt", ForStmt: "ForStmt", WhileStmt: "WhileStmt", BreakStmt: "BreakStmt",
	BreakIfStmt: "BreakIfStmt", ContinueStmt: "ContinueStmt", ReturnStmt: "ReturnStmt", DiscardStmt: "DiscardStmt",
	IdentExpr: "IdentExpr", LiteralExpr: "LiteralExpr", ParenExpr: "ParenExpr", UnaryExpr: "UnaryExpr",
	BinaryExpr: "BinaryExpr", CallExpr: "CallExpr", IndexExpr: "IndexExpr", MemberExpr: "MemberExpr",
	BadStmt: "BadStmt", BadExpr: "BadExpr",
	Group: "Group", Import: "Import", ImportPath: "ImportPath", ImportList: "ImportList", PathExpr: "PathExpr",
}

// String is the name of the kind's constant.
func (k Kind) String() string { return kindNames[k] }

// A Node is any piece of syntax. One shape for all lets a pass handle the kinds that it cares
// about and copy the rest. A statement's span includes its semicolon, except in the head of a for.
type Node struct {
	Kind Kind
	// Op tells apart the nodes of one kind, as the list of kinds says.
	Op TokenKind

	// ID numbers the nodes of a file from 0, so that a later stage can keep its own table about them.
	ID int32
	// Span runs from the start of its first token to the end of its last. The root spans the whole source.
	Span
	// First is its first child, and Next is its next sibling.
	First, Next *Node
	// Name is set on an identifier, a word, a declared name, an attribute and a member access.
	Name *Name
}

// IsExpression reports whether the node is an expression or a type.
func (n *Node) IsExpression() bool { return n.Kind >= IdentExpr }

// Second is the node's second child: a right operand, an index, an assigned value or a call's first argument.
func (n *Node) Second() *Node { return n.First.Next }

// Children yields the node's children in the order of the source.
func (n *Node) Children() iter.Seq[*Node] { return n.First.Onwards() }

// Child is the first child of a kind, or nil.
func (n *Node) Child(kind Kind) *Node {
	for c := n.First; c != nil; c = c.Next {
		if c.Kind == kind {
			return c
		}
	}
	return nil
}

// AfterAttributes is the first of n and the siblings after it that is not an attribute, or nil.
func (n *Node) AfterAttributes() *Node {
	for n != nil && n.Kind == Attribute {
		n = n.Next
	}
	return n
}

// Attribute is the node's attribute of that name, or nil.
func (n *Node) Attribute(name string) *Node {
	for a := n.First; a != nil && a.Kind == Attribute; a = a.Next {
		if a.Name.Text == name {
			return a
		}
	}
	return nil
}

// Onwards yields n and the siblings after it. It yields nothing if n is nil.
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

// WithoutParens is the expression inside any parentheses around n.
func (n *Node) WithoutParens() *Node {
	for n.Kind == ParenExpr {
		n = n.First
	}
	return n
}

// Walk calls visit on n and then, if that returns true, walks each of its children in the order of the source. The
// parser's limits bound the depth, so a pass may also recurse on its own.
func (n *Node) Walk(visit func(*Node) bool) {
	if visit(n) {
		for c := n.First; c != nil; c = c.Next {
			c.Walk(visit)
		}
	}
}
