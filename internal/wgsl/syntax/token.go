package syntax

// TokenKind says what a token is. Nodes also use it to name their operator or keyword.
type TokenKind uint8

// These are the kinds of token. Those from Underscore on are keywords.
const (
	EOF     TokenKind = iota
	Invalid           // one character that starts no token, such as #
	Ident
	Number
	TemplateOpen  // the < of a template list, which is never a comparison
	TemplateClose // its >, which is never a part of >> or >=

	LParen
	RParen
	LBracket
	RBracket
	LBrace
	RBrace
	Comma
	Semicolon
	Colon
	ColonColon // only in WESL
	Dot
	At
	Arrow
	Assign
	Compound // an operator joined to =, as in +=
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

	// TokenKinds is the number of kinds.
	TokenKinds
)

var spellings = [TokenKinds]string{
	TemplateOpen: "<", TemplateClose: ">",
	LParen: "(", RParen: ")", LBracket: "[", RBracket: "]", LBrace: "{", RBrace: "}",
	Comma: ",", Semicolon: ";", Colon: ":", ColonColon: "::", Dot: ".", At: "@", Arrow: "->", Assign: "=",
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

// String is the token's spelling. It is empty for a kind that has many.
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

// IsKeyword reports whether the token is a keyword or the lone underscore.
func (k TokenKind) IsKeyword() bool { return k >= Underscore }

// A Token is a word, number or punctuation mark. It holds no pointer, which makes scanning much cheaper.
type Token struct {
	Kind TokenKind
	// Op is the operator of a Compound token, such as Plus for +=.
	Op TokenKind
	Span

	name int32 // the ID of an identifier's or keyword's Name
}
