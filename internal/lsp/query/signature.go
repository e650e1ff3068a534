package query

import (
	"context"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/lsp/document"
	"github.com/prewgsl/prewgsl/internal/lsp/workspace"
	source "github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// Signature is one way to call a function, a macro or a struct's constructor.
type Signature struct {
	Label      string
	Parameters []source.Span // of the label
	Note       string
}

func newSignature(name string, parameters []string, result string) Signature {
	s := Signature{Label: name + "("}
	for i, parameter := range parameters {
		if i > 0 {
			s.Label += ", "
		}
		s.Parameters = append(s.Parameters, source.Span{Start: len(s.Label), End: len(s.Label) + len(parameter)})
		s.Label += parameter
	}
	if s.Label += ")"; result != "" {
		s.Label += " -> " + result
	}
	return s
}

func builtinSignatures(b *check.Builtin) (all []Signature) {
	for _, overload := range b.Signatures() {
		s := newSignature(b.Name, overload.Parameters, overload.Result)
		s.Note = overload.Where
		all = append(all, s)
	}
	return all
}

func (v *view) signatureOf(function *check.Symbol) Signature {
	var parameters []string
	for _, parameter := range function.Parameters {
		if parameter.Name != nil {
			parameters = append(parameters, v.declarationOf(parameter))
		}
	}
	result := ""
	if written := function.Decl.Child(syntax.Result); written != nil && (function.Type == nil || function.Type.IsUnknown()) {
		result = oneLine(strings.TrimPrefix(v.Text(written), "->"))
	} else if written != nil {
		result = function.Type.String()
	}
	return newSignature(function.Name.Text, parameters, result)
}

// Signatures returns those of the innermost call around an offset, and the index of the argument there.
func Signatures(ctx context.Context, snapshot *workspace.Snapshot, text *document.Text, offset int) (all []Signature, argument int) {
	c, code := newCursor(ctx, snapshot, text, offset), text.Code[:offset]
	var v *view
	if c.program != nil {
		v = c.viewAt(c.place())
		code = v.liveText(c.file, code)
	}
	callee, argument, ok := openCall(code)
	if !ok {
		return nil, 0
	}
	c.offset, c.word = callee, text.At(callee, source.WordEnd(text.Code, callee))
	name := c.word.String()
	if v != nil {
		if all = c.ownSignatures(v, name); all != nil {
			return all, argument
		}
	}
	if predeclared := check.PredeclaredNames()[name]; predeclared != nil && predeclared.Function != nil {
		all = builtinSignatures(predeclared.Function)
	}
	return all, argument
}

// liveText takes the start of a file, and blanks the directives and dead branches that end in it, whose commas part no arguments.
func (v *view) liveText(f *source.File, start string) string {
	if f.IsWESL {
		return start
	}
	code := []byte(start)
	for d := range f.Directives() {
		_, isReached := v.reached[d]
		if span := d.Span(); span.End <= len(code) && span.End < len(f.Text) && (!isReached || d.Kind() != source.Text) {
			copy(code[span.Start:], strings.Repeat(" ", span.End-span.Start))
		}
	}
	return string(code)
}

func (c *cursor) ownSignatures(v *view, name string) []Signature {
	m, _ := v.macroAt(name, c.node())
	if m != nil && m.IsFunction {
		head := strings.TrimSuffix(strings.TrimPrefix(m.Head(), name+"("), ")")
		s := newSignature(name, strings.FieldsFunc(head, func(r rune) bool { return r == ',' }), "")
		s.Note = oneLine(m.Value)
		return []Signature{s}
	}
	symbol := v.Global(name)
	if m != nil {
		symbol = v.Global(m.Value)
	} else if n := v.nameAt(c.place(), name); n != nil && v.symbolOf(n) != nil {
		symbol = v.symbolOf(n)
	}
	switch {
	case symbol == nil:
	case symbol.Kind == check.FunctionSymbol:
		s := v.signatureOf(symbol)
		var parameters []string
		for _, span := range s.Parameters {
			parameters = append(parameters, c.unmangle(s.Label[span.Start:span.End]))
		}
		_, result, _ := strings.Cut(s.Label, ") -> ")
		return []Signature{newSignature(name, parameters, c.unmangle(result))}
	case symbol.Kind == check.TypeSymbol && symbol.Type.Kind == types.Struct:
		var members []string
		for _, f := range symbol.Type.Fields {
			members = append(members, c.unmangle(f.Name+": "+f.Type.String()))
		}
		return []Signature{newSignature(name, members, "")}
	}
	return nil
}

// openCall finds the innermost call that is still open at the end of some text, and counts its commas.
func openCall(text string) (callee, commas int, ok bool) {
	tokens, _, _ := syntax.ScanWESL(text)
	depth := 0
	for i, token := range slices.Backward(tokens) {
		switch token.Kind {
		case syntax.Semicolon, syntax.LBrace, syntax.RBrace:
			return 0, 0, false
		case syntax.RParen, syntax.RBracket, syntax.TemplateClose:
			depth++
		case syntax.Comma:
			if depth == 0 {
				commas++
			}
		case syntax.LParen, syntax.LBracket, syntax.TemplateOpen:
			if depth--; depth >= 0 {
				continue
			}
			name := i - 1
			// The name may have a template list, as in bitcast<u32>(.
			for open := 0; name >= 0 && (open > 0 || tokens[name].Kind == syntax.TemplateClose); name-- {
				switch tokens[name].Kind {
				case syntax.TemplateClose:
					open++
				case syntax.TemplateOpen:
					open--
				}
			}
			if token.Kind == syntax.LParen && name >= 0 && tokens[name].Kind == syntax.Ident {
				return int(tokens[name].Start), commas, name == 0 || tokens[name-1].Kind != syntax.Fn && tokens[name-1].Kind != syntax.At
			}
			depth, commas = 0, 0
		}
	}
	return 0, 0, false
}
