package wgsl

type tokenKind uint8

const (
	tEnd tokenKind = iota
	tIdent
	tNumber
	tTemplateOpen
	tTemplateClose

	tLParen
	tRParen
	tLBracket
	tRBracket
	tLBrace
	tRBrace
	tComma
	tSemicolon
	tColon
	tDot
	tAt
	tArrow
	tAssign
	tCompound // an operator and =
	tIncrement
	tDecrement

	tPlus
	tMinus
	tStar
	tSlash
	tPercent
	tAnd
	tOr
	tXor
	tShiftLeft
	tShiftRight
	tLess
	tGreater
	tLessEqual
	tGreaterEqual
	tEqual
	tNotEqual
	tAndAnd
	tOrOr
	tNot
	tTilde

	tUnderscore
	tAlias
	tBreak
	tCase
	tConst
	tConstAssert
	tContinue
	tContinuing
	tDefault
	tDiagnostic
	tDiscard
	tElse
	tEnable
	tFalse
	tFn
	tFor
	tIf
	tLet
	tLoop
	tOverride
	tRequires
	tReturn
	tStruct
	tSwitch
	tTrue
	tVar
	tWhile
	tokenKinds
)

var spellings = [tokenKinds]string{
	tTemplateOpen: "<", tTemplateClose: ">",
	tLParen: "(", tRParen: ")", tLBracket: "[", tRBracket: "]", tLBrace: "{", tRBrace: "}",
	tComma: ",", tSemicolon: ";", tColon: ":", tDot: ".", tAt: "@", tArrow: "->", tAssign: "=",
	tIncrement: "++", tDecrement: "--",
	tPlus: "+", tMinus: "-", tStar: "*", tSlash: "/", tPercent: "%", tAnd: "&", tOr: "|", tXor: "^",
	tShiftLeft: "<<", tShiftRight: ">>", tLess: "<", tGreater: ">", tLessEqual: "<=", tGreaterEqual: ">=",
	tEqual: "==", tNotEqual: "!=", tAndAnd: "&&", tOrOr: "||", tNot: "!", tTilde: "~",
	tUnderscore: "_", tAlias: "alias", tBreak: "break", tCase: "case", tConst: "const",
	tConstAssert: "const_assert", tContinue: "continue", tContinuing: "continuing", tDefault: "default",
	tDiagnostic: "diagnostic", tDiscard: "discard", tElse: "else", tEnable: "enable", tFalse: "false",
	tFn: "fn", tFor: "for", tIf: "if", tLet: "let", tLoop: "loop", tOverride: "override",
	tRequires: "requires", tReturn: "return", tStruct: "struct", tSwitch: "switch", tTrue: "true",
	tVar: "var", tWhile: "while",
}

func (k tokenKind) String() string { return spellings[k] }

// punctuation gives the token that each byte is on its own.
var punctuation = func() (kinds [256]tokenKind) {
	for kind := tLParen; kind <= tTilde; kind++ {
		if len(spellings[kind]) == 1 {
			kinds[spellings[kind][0]] = kind
		}
	}
	return kinds
}()

type token struct {
	kind       tokenKind
	op         tokenKind // of a tCompound
	start, end int32
	name       *name // of an identifier or keyword
}
