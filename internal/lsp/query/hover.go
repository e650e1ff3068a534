package query

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/prewgsl/prewgsl/internal/lsp/document"
	"github.com/prewgsl/prewgsl/internal/lsp/workspace"
	"github.com/prewgsl/prewgsl/internal/space"
	source "github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/constant"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// Hover describes the word at an offset, in Markdown. The text is empty if there is nothing to say.
func Hover(ctx context.Context, snapshot *workspace.Snapshot, text *document.Text, offset int) (string, document.Location) {
	c := newCursor(ctx, snapshot, text, offset)
	if c.program == nil || !source.IsIdentifier(c.word.String()) {
		return "", c.word
	}
	_, isDeclaration := declarationAt(c.place())
	if !isDeclaration && isInComment(text.Code, c.word.Start) {
		return "", c.word
	}
	name, v := c.word.String(), c.viewAt(c.place())
	n := v.nameAt(c.place(), name)
	if d := c.node(); d.File != nil && d.Kind() == source.Define && d.Macro() != nil && d.Macro().IsParameter(name) {
		return "", c.word
	}
	var parts []string
	switch m, _ := v.macroAt(name, c.node()); {
	case isDeclaration && c.axis(name) != nil && !c.isMacro(name):
		chosen, _ := c.Variant.AxisValue(name)
		return fenced(fmt.Sprintf("//#variant %s %s\n// chosen: %s", name, strings.Join(c.axis(name).Values, " "), chosen)), c.word
	case c.isMacro(name) && (n == nil || m != nil && !c.file.IsWESL || n.Kind == syntax.IdentExpr && v.symbolOf(n) == nil):
		parts = c.describeMacro(v)
	case n != nil:
		parts = c.describeNode(v, n)
	case v.Global(name) != nil && !followsDot(text.Code, c.word.Start):
		parts = c.describeSymbol(v, v.Global(name))
	}
	if parts == nil {
		return c.describeAsWritten(ctx), c.word
	}
	if label := c.Describe(v.sketch.Variant); len(v.sketch.Forced) > 0 {
		parts = append(parts, "No declared variant takes this branch, so it is shown as if one did.")
	} else if label != "" {
		parts = append(parts, "In the variant "+inline(label)+".")
	}
	return c.unmangle(strings.Join(parts, "\n\n")), c.word
}

// describeAsWritten quotes the declarations of a name that the view lacks, since only other variants declare it or use it.
func (c *cursor) describeAsWritten(ctx context.Context) string {
	const mostDeclarations = 8
	s := c.search(ctx, thisTemplate)
	if s == nil {
		return ""
	}
	var parts []string
	all := slices.DeleteFunc(s.declarations(), func(at document.Location) bool { return !source.IsIdentifier(at.String()) })
	for _, at := range all[:min(len(all), mostDeclarations)] {
		whole := asWritten(at)
		code := commentBefore(at.Code, at.LineStart(whole.Start)) + strings.TrimSpace(whole.String())
		parts = append(parts, fenced(code), "As written at "+inline(whereIs(at))+".")
	}
	return strings.Join(parts, "\n\n")
}

// asWritten returns the declaration of a name without a function's body, or just the line of a local.
func asWritten(name document.Location) document.Location {
	for _, outer := range Outline(name.Text).Symbols {
		for _, s := range append(outer.Children, outer) {
			if s.Name != name {
				continue
			}
			if body := strings.IndexByte(source.BlankComments(s.Whole.String()), '{'); body >= 0 && s.Kind == protocol.SymbolKindFunction {
				s.Whole.End = s.Whole.Start + body
			}
			return s.Whole
		}
	}
	return name.At(name.LineStart(name.Start), source.LineEnd(name.Code, name.Start))
}

func isInComment(text string, offset int) bool {
	for i := source.IndexFrom(text, 0, '/'); i < offset; i = source.IndexFrom(text, i, '/') {
		end := source.CommentEnd(text, i)
		if end > offset || end == offset && strings.HasPrefix(text[i:], "//") {
			return true
		}
		i = max(end, i+1)
	}
	return false
}

// A template's text goes only between more backticks than it has itself, so that it stays text.
func backticksAround(text string, fewest int) string {
	ticks := strings.Repeat("`", fewest)
	for strings.Contains(text, ticks) {
		ticks += ticks
	}
	return ticks
}

func fenced(code string) string {
	const most = 8000
	if len(code) > most {
		code = strings.ToValidUTF8(code[:most], "") + "…"
	}
	ticks := backticksAround(code, 3)
	return ticks + "wgsl\n" + code + "\n" + ticks
}

func inline(code string) string {
	if ticks := backticksAround(code, 1); ticks != "`" {
		return ticks + " " + code + " " + ticks
	}
	return "`" + code + "`"
}

// commentAbove returns the // lines just above a place, which document what is declared there.
func commentAbove(place source.Place) string {
	if place.File == nil {
		return ""
	}
	_, start := place.Line()
	return commentBefore(place.File.Text, start)
}

func commentBefore(text string, lineStart int) (comment string) {
	for rest := text[:lineStart]; rest != "" && len(comment) < 2000; {
		rest = rest[:len(rest)-1]
		line := strings.TrimSpace(rest[strings.LastIndexByte(rest, '\n')+1:])
		if !strings.HasPrefix(line, "//") || strings.HasPrefix(line, source.DeclarationPrefix) {
			break
		}
		comment, rest = line+"\n"+comment, rest[:strings.LastIndexByte(rest, '\n')+1]
	}
	return comment
}

func (c *cursor) describeNode(v *view, n *syntax.Node) []string {
	if s := v.symbolOf(n); s != nil {
		return c.describeSymbol(v, s)
	}
	switch predeclared := v.Predeclared(n.Name); {
	case n.Kind == syntax.MemberExpr && v.TypeOf(n.First) != nil && types.Pointee(v.TypeOf(n.First)).Kind == types.Struct:
		return describeField(v, types.Pointee(v.TypeOf(n.First)), n)
	case n.Kind == syntax.MemberExpr && v.TypeOf(n) != nil && !v.TypeOf(n).IsUnknown():
		return []string{fenced(n.Name.Text + ": " + v.TypeOf(n).String())}
	case n.Kind == syntax.DeclaredName:
		for _, outer := range v.Path(int(n.Start)) {
			if outer.Kind == syntax.StructDecl && v.SymbolOf(outer) != nil {
				return describeField(v, v.SymbolOf(outer).Type, n)
			}
		}
	case n.Kind != syntax.IdentExpr || predeclared == nil:
	case predeclared.Function != nil:
		var lines []string
		for _, s := range builtinSignatures(predeclared.Function) {
			lines = append(lines, strings.TrimSuffix(s.Label+" // "+s.Note, " // "))
		}
		if lines != nil {
			return []string{fenced(strings.Join(lines, "\n"))}
		}
	case v.TypeOf(n) != nil && !v.TypeOf(n).IsUnknown():
		return []string{fenced(v.TypeOf(n).String() + layoutOf(v.TypeOf(n)))}
	}
	return nil
}

func describeField(v *view, owner *types.Type, n *syntax.Node) []string {
	i := owner.Field(n.Name.Text)
	if i < 0 {
		return nil
	}
	f, comment := owner.Fields[i], ""
	if declared := v.DeclaredNameOf(n); declared != nil {
		comment = commentAbove(v.placeOf(declared.Start))
	}
	line := fmt.Sprintf("%s%s.%s: %s", comment, owner.Name, f.Name, f.Type)
	if !owner.IsUnknown() {
		line += fmt.Sprintf(" // offset %d, %s", f.Offset, sizeOf(f.Type))
	}
	return []string{fenced(line)}
}

func sizeOf(t *types.Type) string {
	switch {
	case t.Kind == types.Array && t.Count == 0:
		return fmt.Sprintf("stride %d", t.Stride())
	case t.Has(types.RuntimeSized):
		return fmt.Sprintf("size %d or more", t.Size())
	case t.Kind == types.Array:
		return fmt.Sprintf("size %d, stride %d", t.Size(), t.Stride())
	}
	return fmt.Sprintf("size %d", t.Size())
}

// layoutOf returns a comment on a type's place in memory, if it has one.
func layoutOf(t *types.Type) string {
	if t == nil || t.IsUnknown() || t.Has(types.Opaque|types.HoldsAbstract|types.HoldsSubgroupMatrix) {
		return ""
	}
	return fmt.Sprintf(" // %s, align %d", sizeOf(t), t.Align())
}

func (c *cursor) describeSymbol(v *view, s *check.Symbol) []string {
	code := commentAbove(v.placeOf(s.Decl.Start)) + v.declarationOf(s)
	t := s.Type
	if s.Kind == check.VarSymbol && s.Global != nil || s.Kind == check.TypeSymbol && s.Decl.Kind == syntax.AliasDecl {
		code += layoutOf(t)
	}
	for t != nil && t.Elem != nil && (s.Kind == check.TypeSymbol || s.Global != nil && s.Binding != nil) {
		t = t.Elem
	}
	if t != nil && t.Kind == types.Struct && (s.Kind == check.TypeSymbol || s.Global != nil && s.Binding != nil) {
		if s.Decl.Kind == syntax.StructDecl {
			code = strings.TrimSuffix(code, v.declarationOf(s))
		} else {
			code += "\n\n"
		}
		code += structLayout(t)
	}
	return []string{fenced(code)}
}

func structLayout(t *types.Type) string {
	var b strings.Builder
	fmt.Fprintf(&b, "struct %s {%s\n", t.Name, layoutOf(t))
	for i, f := range t.Fields {
		if fmt.Fprintf(&b, "    %s: %s,", f.Name, f.Type); !t.IsUnknown() {
			next := t.Size()
			if i+1 < len(t.Fields) {
				next = t.Fields[i+1].Offset
			}
			fmt.Fprintf(&b, " // offset %d, %s", f.Offset, sizeOf(f.Type))
			if padding := next - f.Offset - f.Type.Size(); padding > 0 && !f.Type.Has(types.RuntimeSized) {
				fmt.Fprintf(&b, ", then %d of padding", padding)
			}
		}
		b.WriteByte('\n')
	}
	return b.String() + "}"
}

// declarationOf spells a declaration on one line, with its type and any constant value.
func (v *view) declarationOf(s *check.Symbol) string {
	name := s.Name.Text
	switch s.Kind {
	case check.FunctionSymbol:
		return "fn " + v.signatureOf(s).Label
	case check.TypeSymbol:
		if s.Decl.Kind == syntax.StructDecl {
			return "struct " + name
		}
		return "alias " + name + " = " + s.Type.String()
	case check.ParameterSymbol:
		return name + ": " + v.typeOf(s)
	}
	// The attributes, the keyword and the address space stand as they were expanded.
	code := oneLine(source.BlankComments(v.Source[s.Decl.Start:s.End])) + ": " + v.typeOf(s)
	value := s.Value
	if initializer := s.Decl.Child(syntax.DeclaredName).Next; s.Kind == check.LetSymbol && initializer != nil && v.IsConstant(initializer) {
		value = v.ValueOf(initializer)
	}
	if value != nil {
		budget := 64
		code += " = " + spellValue(value, &budget)
	}
	return code
}

// typeOf spells a symbol's type, or repeats what was written if the checker could not tell.
func (v *view) typeOf(s *check.Symbol) string {
	if written := s.Decl.Child(syntax.DeclaredName).First; written != nil && (s.Type == nil || s.Type.IsUnknown()) {
		return oneLine(v.Text(written))
	}
	return fmt.Sprint(s.Type)
}

// spellValue writes a constant as WGSL, with no more scalars than the budget.
func spellValue(v *constant.Value, budget *int) string {
	t := v.Type
	if *budget--; !t.IsScalar() {
		var parts []string
		for i := range t.Parts() {
			if *budget <= 0 {
				parts = append(parts, "…")
				break
			}
			parts = append(parts, spellValue(v.Part(i), budget))
		}
		name := t.String()
		if t.Has(types.HoldsAbstract) {
			name, _, _ = strings.Cut(name, "<")
		}
		return name + "(" + strings.Join(parts, ", ") + ")"
	}
	suffix := map[types.Kind]string{types.I32: "i", types.U32: "u", types.F32: "f", types.F16: "h"}[t.Kind]
	switch {
	case t.Kind == types.Bool:
		return strconv.FormatBool(v.Int != 0)
	case t.IsInteger():
		return strconv.FormatInt(v.Int, 10) + suffix
	case v.Float == math.Trunc(v.Float) && math.Abs(v.Float) < 1e15:
		return strconv.FormatFloat(v.Float, 'f', 1, 64) + suffix
	case t.Kind == types.AbstractFloat:
		return strconv.FormatFloat(v.Float, 'g', -1, 64)
	}
	return strconv.FormatFloat(v.Float, 'g', -1, 32) + suffix
}

func spellMacro(name string, m *source.Macro) string {
	if m == nil {
		return "// " + name + " is not defined"
	}
	return strings.TrimSpace("#define " + strings.ReplaceAll(m.Head(), ",", ", ") + " " + m.Value)
}

func (c *cursor) describeMacro(v *view) []string {
	name := c.word.String()
	if loop := c.enclosingLoop(); loop.File != nil {
		return []string{fenced(loop.String())}
	}
	m, _ := v.macroAt(name, c.node())
	code := spellMacro(name, m)
	if m != nil {
		code = commentAbove(m.Place) + code
		if _, s := v.offsetOf(c.place()); s.IsReplaced && s.Source.Start == c.word.Start && !c.file.IsWESL {
			if expansion := strings.TrimSpace(v.origins.Code()[s.Code.Start:s.Code.End]); expansion != m.Value {
				code += "\n// Here it expands to:\n" + expansion
			}
		}
	}
	if table := c.macroByVariant(); table != "" {
		return []string{fenced(code), table}
	}
	// No declared variant tells the definitions apart, so all that can be said is where they are.
	var others []string
	for _, d := range c.defines[name] {
		if d.Kind() == source.Define && (m == nil || d.Place() != m.Place) && len(others) < mostRows {
			under := ""
			if path := c.branchesTo(d); path != nil {
				under = ", under " + oneLine(path[0].String())
			}
			others = append(others, fmt.Sprintf("%s // %s%s", oneLine(spellMacro(name, d.Macro())), where(d.File, d.Place().Offset), under))
		}
	}
	if others == nil {
		return []string{fenced(code)}
	}
	return []string{fenced(code), "Elsewhere:", fenced(strings.Join(others, "\n"))}
}

const mostRows = 32

// macroByVariant lists each value that the macro has at the cursor, with the variants that give it. It is "" if there is only one.
func (c *cursor) macroByVariant() string {
	var axes []space.Axis
	for _, a := range c.Template.Axes() {
		axes = append(axes, space.Axis{Name: a.Name, Values: a.Values})
	}
	table, name := space.NewTable(axes), c.word.String()
	var values []string
	var rows []space.Rows
	samples, isAll := c.sampled()
	for _, r := range samples {
		m, isReached := r.macroAt(name, c.node())
		if !isReached {
			continue
		}
		value := "not defined"
		if m != nil && m.Value == "" {
			value = "defined"
		} else if m != nil {
			value = inline(oneLine(m.Value))
		}
		i := slices.Index(values, value)
		if i < 0 {
			i, values, rows = len(values), append(values, value), append(rows, nil)
		}
		rows[i].Add(table.Add(space.Cell(r.sketch.Variant.Point())))
	}
	if len(values) < 2 {
		return ""
	}
	var lines []string
	for i, value := range values[:min(len(values), mostRows)] {
		condition := table.Separate(rows[i], table.All().Without(rows[i]), nil)
		lines = append(lines, "- "+inline(table.Describe(condition, func(r space.Rows) string { return strconv.Itoa(r.Len()) }))+": "+value)
	}
	if len(values) > mostRows {
		lines = append(lines, fmt.Sprintf("- and %d more values", len(values)-mostRows))
	}
	if !isAll {
		lines = append(lines, fmt.Sprintf("\nThose conditions fit a sample of %d variants.", table.Len()))
	}
	return strings.Join(lines, "\n")
}
