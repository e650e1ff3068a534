package query

import (
	"slices"
	"strings"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/prewgsl/prewgsl/internal/lsp/document"
	source "github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wesl"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// Structure is what one file declares, in all its branches, and how it folds.
type Structure struct {
	Symbols []Symbol
	Folds   []Fold
}

// Symbol is a declaration, a macro, an axis or a param.
type Symbol struct {
	Name, Whole document.Location
	Kind        protocol.SymbolKind
	Detail      string
	Children    []Symbol
}

// Fold is a range of lines, of which the first stays in sight.
type Fold struct {
	First, Last int
	Kind        protocol.FoldingRangeKind // empty for code
}

type outliner struct {
	Structure
	text *document.Text
	code []byte // with all that is not WGSL blanked
}

// Outline reads a file on its own, without expanding it.
func Outline(text *document.Text) Structure {
	o := &outliner{text: text, code: []byte(text.Code)}
	if !wesl.IsFileName(text.Path) {
		o.readDirectives()
	}
	if tree, _ := syntax.ParseWESL(string(o.code)); tree != nil {
		o.readTree(tree)
	}
	slices.SortStableFunc(o.Symbols, func(a, b Symbol) int { return a.Whole.Start - b.Whole.Start })
	slices.SortStableFunc(o.Folds, func(a, b Fold) int { return a.First - b.First })
	o.Folds = slices.CompactFunc(o.Folds, func(a, b Fold) bool { return a.First == b.First })
	return o.Structure
}

func (o *outliner) blank(start, end int) {
	for i := start; i < end; i++ {
		if o.code[i] != '\n' {
			o.code[i] = ' '
		}
	}
}

func (o *outliner) fold(first, last int, kind protocol.FoldingRangeKind) {
	if last > first {
		o.Folds = append(o.Folds, Fold{first, last, kind})
	}
}

func (o *outliner) wordAt(offset int) document.Location {
	return o.text.At(offset, source.WordEnd(o.text.Code, offset))
}

func (o *outliner) readDirectives() {
	f, err := source.NewFile(o.text.Path, o.text.Code)
	if err != nil {
		// The branches do not match up, so the lines are all that can be told.
		start := 0
		for line := range strings.Lines(o.text.Code) {
			if strings.HasPrefix(strings.TrimLeft(line, " \t"), "#") {
				o.blank(start, start+len(line))
			}
			start += len(line)
		}
		return
	}
	for d := range f.Directives() {
		span := d.Span()
		if d.Kind() == source.Text {
			continue
		}
		if o.blank(span.Start, span.End); d.IsBranch() || d.Kind() == source.For {
			o.fold(o.text.Line(span.Start), o.text.Line(d.Next().Span().Start)-1, protocol.FoldingRangeKindRegion)
		}
		if m := d.Macro(); m != nil && d.Kind() == source.Define {
			o.Symbols = append(o.Symbols, Symbol{
				Name: o.wordAt(int(d.Node().Start)), Whole: o.text.At(span.Start, int(d.Node().End)), Kind: protocol.SymbolKindConstant, Detail: "#define " + oneLine(m.Value),
			})
		}
	}
	// Where each branch opens the same bracket, as with two heads for one loop, the first stands for all.
	for i := f.Len() - 1; i >= 0; i-- {
		if d := (source.Directive{File: f, Index: i}); d.Kind() == source.Elif || d.Kind() == source.Else {
			start, end := d.Span().End, d.Next().Span().Start
			body := source.BlankComments(string(o.code[start:end]))
			if strings.Count(body, "{") != strings.Count(body, "}") || strings.Count(body, "(") != strings.Count(body, ")") {
				o.blank(start, end)
			}
		}
	}
}

func oneLine(text string) string {
	const most = 120
	if text = strings.Join(strings.Fields(text), " "); len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}

func (o *outliner) readTree(tree *syntax.File) {
	tree.Root.Walk(func(n *syntax.Node) bool {
		if symbol, ok := o.symbolOf(tree, n); ok {
			o.Symbols = append(o.Symbols, symbol)
		}
		return n.Kind == syntax.Module || n.Kind == syntax.Group
	})
	tree.Root.Walk(func(n *syntax.Node) bool {
		switch n.Kind {
		case syntax.Block, syntax.StructDecl, syntax.SwitchStmt, syntax.Group, syntax.ImportList, syntax.CallExpr:
			o.fold(o.text.Line(int(n.Start)), o.text.Line(int(n.End))-1, "")
		}
		return true
	})
	first, last := 0, -2
	for _, comment := range tree.Comments {
		start, end := int(comment.Start), int(comment.End)
		if source.SkipBlanks(o.text.Code, o.text.LineStart(start)) != start {
			continue
		}
		if o.text.Line(start) != last+1 {
			o.fold(first, last, protocol.FoldingRangeKindComment)
			first = o.text.Line(start)
		}
		last = o.text.Line(end)
		o.readDeclaration(o.text.At(start, end))
	}
	o.fold(first, last, protocol.FoldingRangeKindComment)
}

func (o *outliner) readDeclaration(line document.Location) {
	for prefix, kind := range map[string]protocol.SymbolKind{"//#variant ": protocol.SymbolKindEnum, "//#param ": protocol.SymbolKindConstant} {
		if !strings.HasPrefix(line.String(), prefix) {
			continue
		}
		if name := o.wordAt(source.SkipBlanks(line.Code, line.Start+len(prefix))); name.End > name.Start && name.End <= line.End {
			o.Symbols = append(o.Symbols, Symbol{Name: name, Whole: line, Kind: kind, Detail: oneLine(line.Code[name.End:line.End])})
		}
	}
}

func (o *outliner) symbolOf(tree *syntax.File, n *syntax.Node) (symbol Symbol, ok bool) {
	name := n.Child(syntax.DeclaredName)
	if name == nil || name.Name.Text == "" {
		return symbol, false
	}
	symbol.Name, symbol.Whole = o.wordAt(int(name.Start)), o.text.At(int(n.Start), int(n.End))
	symbol.Name.End = min(symbol.Name.End, symbol.Whole.End)
	detailEnd := n.End
	switch {
	case n.Kind == syntax.FunctionDecl:
		if symbol.Kind = protocol.SymbolKindFunction; n.Child(syntax.Block) != nil {
			detailEnd = n.Child(syntax.Block).Start
		}
	case n.Kind == syntax.StructDecl:
		symbol.Kind, detailEnd = protocol.SymbolKindStruct, name.End
		for member := range n.Children() {
			if child, ok := o.symbolOf(tree, member); ok {
				symbol.Children = append(symbol.Children, child)
			}
		}
	case n.Kind == syntax.Field:
		symbol.Kind = protocol.SymbolKindField
	case n.Kind == syntax.AliasDecl:
		symbol.Kind = protocol.SymbolKindTypeParameter
	case n.Op == syntax.Var:
		symbol.Kind = protocol.SymbolKindVariable
	default:
		symbol.Kind = protocol.SymbolKindConstant
	}
	detail := source.BlankComments(tree.Source[symbol.Name.End:max(int(detailEnd), symbol.Name.End)])
	symbol.Detail = oneLine(strings.Trim(detail, ":; \n"))
	return symbol, true
}
