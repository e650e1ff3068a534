package syntax

type TokenKind uint8

const (
	EOF TokenKind = iota
	Ident
	Number
	TemplateOpen
	TemplateClose

	LParen
	RParen
	LBracket
	RBracket
	LBrace
	RBrace
	Comma
	Semicolon
	Colon
	Dot
	At
	Arrow
	Assign
	Compound // an operator and =
	Increment
	Decrement

	Plus
	Minus
	Star
	Slash
	Percent
	And
	Or
	Xor
	ShiftLeft
	ShiftRight
	Less
	Greater
	LessEqual
	GreaterEqual
	Equal
	NotEqual
	AndAnd
	OrOr
	Not
	Tilde

	Underscore
	Alias
	Break
	Case
	Const
	ConstAssert
	Continue
	Continuing
	Default
	Diagnostic
	Discard
	Else
	Enable
	False
	Fn
	For
	If
	Let
	Loop
	Override
	Requires
	Return
	Struct
	Switch
	True
	Var
	While
	TokenKinds
)

var spellings = [TokenKinds]string{
	TemplateOpen: "<", TemplateClose: ">",
	LParen: "(", RParen: ")", LBracket: "[", RBracket: "]", LBrace: "{", RBrace: "}",
	Comma: ",", Semicolon: ";", Colon: ":", Dot: ".", At: "@", Arrow: "->", Assign: "=",
	Increment: "++", Decrement: "--",
	Plus: "+", Minus: "-", Star: "*", Slash: "/", Percent: "%", And: "&", Or: "|", Xor: "^",
	ShiftLeft: "<<", ShiftRight: ">>", Less: "<", Greater: ">", LessEqual: "<=", GreaterEqual: ">=",
	Equal: "==", NotEqual: "!=", AndAnd: "&&", OrOr: "||", Not: "!", Tilde: "~",
	Underscore: "_", Alias: "alias", Break: "break", Case: "case", Const: "const",
	ConstAssert: "const_assert", Continue: "continue", Continuing: "continuing", Default: "default",
	Diagnostic: "diagnostic", Discard: "discard", Else: "else", Enable: "enable", False: "false",
	Fn: "fn", For: "for", If: "if", Let: "let", Loop: "loop", Override: "override",
	Requires: "requires", Return: "return", Struct: "struct", Switch: "switch", True: "true",
	Var: "var", While: "while",
}

func (k TokenKind) String() string { return spellings[k] }

// punctuation gives the token that each byte is on its own.
var punctuation = func() (kinds [256]TokenKind) {
	for kind := LParen; kind <= Tilde; kind++ {
		if len(spellings[kind]) == 1 {
			kinds[spellings[kind][0]] = kind
		}
	}
	return kinds
}()

type token struct {
	Kind TokenKind
	Op   TokenKind // of a Compound
	Span
	Name *Name // of an identifier or keyword
}
