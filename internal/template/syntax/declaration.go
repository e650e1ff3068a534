package syntax

import (
	"maps"
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// The grammar of declarations. A condition arrives as one word, and goes to the grammar of #if.
type (
	// A Declaration is one //# line. Exactly one of its fields is set.
	Declaration struct {
		Axis    *AxisDeclaration   `parser:"  'variant' @@"`
		Param   *ParamDeclaration  `parser:"| 'param' @@"`
		Derive  *DeriveDeclaration `parser:"| 'derive' @@"`
		Exclude *Word              `parser:"| 'exclude' @@"`
	}
	// An AxisDeclaration is a //#variant line.
	AxisDeclaration struct {
		Name   Word   `parser:"@@"`
		Values []Word `parser:"@@+"`
		Macros []Word `parser:"( '->' @@+ )?"`
	}
	// A ParamDeclaration is a //#param line.
	ParamDeclaration struct {
		Name    Word     `parser:"@@"`
		Default string   `parser:"@Word"`
		Tune    []string `parser:"( 'tune' @Word+ )?"`
	}
	// A DeriveDeclaration is a //#derive line.
	DeriveDeclaration struct {
		Condition Word   `parser:"@@"`
		Macros    []Word `parser:"'->' @@+"`
	}
	// A Word is a name, a value, a macro or a whole condition, with its offset in the file.
	Word struct {
		Pos  lexer.Position
		Text string `parser:"@Word"`
	}
)

var declarationParser = lazyParser[Declaration]()

// DeclarationPrefix starts every declaration.
const DeclarationPrefix = "//#"

var declarationForms = map[string]string{
	"variant": "//#variant NAME VALUE... [-> MACRO...]",
	"param":   "//#param NAME DEFAULT [tune VALUE...]",
	"derive":  "//#derive CONDITION -> MACRO...",
	"exclude": "//#exclude CONDITION",
}

func declarationKeyword(line string) string {
	return line[len(DeclarationPrefix):WordEnd(line, len(DeclarationPrefix))]
}

// IsDeclaration reports whether a line that starts with DeclarationPrefix goes on with a keyword.
func IsDeclaration(line string) bool {
	keyword := declarationKeyword(line)
	rest := line[len(DeclarationPrefix)+len(keyword):]
	return declarationForms[keyword] != "" && (rest == "" || IsBlank(rest[0]) || rest[0] == '(')
}

// lexDeclaration splits a line into words. Blanks inside parentheses do not end one.
func lexDeclaration(line string, base int) tokenList {
	keyword := declarationKeyword(line)
	line = "   " + BlankComments(line[len(DeclarationPrefix):])
	var tokens tokenList
	add := func(kind lexer.TokenType, start, end int) int {
		tokens = append(tokens, lexer.Token{Type: kind, Value: line[start:end], Pos: lexer.Position{Offset: base + start}})
		return SkipBlanks(line, end)
	}
	i := add(tokenPunctuation, len(DeclarationPrefix), len(DeclarationPrefix)+len(keyword))
	if keyword == "derive" || keyword == "exclude" {
		if text, _, _ := strings.Cut(line[i:], "->"); text != "" {
			i = add(tokenWord, i, TrimmedEnd(line, i+len(text)))
		}
	}
	for i < len(line) && len(tokens) <= MaxConditionTokens {
		if strings.HasPrefix(line[i:], "->") {
			i = add(tokenPunctuation, i, i+2)
			continue
		}
		end := i
		for depth := 0; end < len(line) && (depth > 0 || !IsBlank(line[end]) && !strings.HasPrefix(line[end:], "->")); end++ {
			switch line[end] {
			case '(':
				depth++
			case ')':
				depth--
			}
		}
		i = add(tokenWord, i, end)
	}
	return tokens
}

// DeclarationKeywords returns the words that can follow //#, sorted.
func DeclarationKeywords() []string { return slices.Sorted(maps.Keys(declarationForms)) }

// DeclarationForm shows how to write the declaration with the given keyword. It is "" for any other word.
func DeclarationForm(keyword string) string { return declarationForms[keyword] }

// ParseDeclaration reads a line for which IsDeclaration holds, and also returns how many words it has.
// It gives up on a line of more than MaxConditionTokens words.
func (f *File) ParseDeclaration(span Span) (_ *Declaration, words int, _ *diag.Diagnostic) {
	line := f.Text[span.Start:span.End]
	if last := TrimmedEnd(line, len(line)) - 1; line[last] == '\\' {
		return nil, 0, Place{f, span.Start + last}.Errorf("a declaration cannot be continued: keep it on one line")
	}
	tokens := lexDeclaration(line, span.Start)
	if len(tokens) > MaxConditionTokens {
		return nil, len(tokens), Place{f, span.Start}.Errorf("the declaration is longer than the limit of %d words", MaxConditionTokens)
	}
	declaration, bad := parseTokens(declarationParser(), tokens, span.End)
	if declaration == nil {
		return nil, len(tokens), Place{f, bad}.Errorf("expected %s", declarationForms[declarationKeyword(line)])
	}
	return declaration, len(tokens), nil
}
