package query

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/prewgsl/prewgsl/internal/lsp/document"
	"github.com/prewgsl/prewgsl/internal/lsp/workspace"
	source "github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wesl"
	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// Item is something that could be typed.
type Item struct {
	Label  string
	Kind   protocol.CompletionItemKind
	Detail string
}

type completer struct {
	*cursor
	items []Item
	seen  map[string]bool
}

func (c *completer) add(kind protocol.CompletionItemKind, label, detail string) {
	if label != "" && !c.seen[label] {
		c.seen[label], c.items = true, append(c.items, Item{label, kind, detail})
	}
}

func (c *completer) addAll(kind protocol.CompletionItemKind, labels ...string) {
	for _, label := range labels {
		c.add(kind, label, "")
	}
}

// A situation is a pattern for the line up to the word that is being typed, and what to offer there.
type situation struct {
	pattern *regexp.Regexp
	offer   func(c *completer, groups []string)
}

func words(kind protocol.CompletionItemKind, list func() []string) func(*completer, []string) {
	return func(c *completer, _ []string) { c.addAll(kind, list()...) }
}

// situations are tried in order. They are built on first use, so that other commands never pay for them.
var situations = sync.OnceValue(func() []situation {
	re := regexp.MustCompile
	return []situation{
		{re(`^\s*//#$`), words(protocol.CompletionItemKindKeyword, source.DeclarationKeywords)},
		{re(`^\s*(?://#|#\s*(?:el)?if\b).*?(\w+)\s*[=!]=\s*$`), (*completer).addValues},
		{re(`^\s*//#`), (*completer).addDeclared},
		{re(`^\s*#\s*$`), words(protocol.CompletionItemKindKeyword, source.DirectiveNames)},
		{re(`^\s*#\s*include\s*["<]([^">]*)$`), (*completer).addFiles},
		{re(`^\s*#\s*(?:include|error|warning|pragma)\b|^\s*#\s*(?:define|for)\s+$`), func(*completer, []string) {}},
		{re(`^\s*#\s*(?:if|elif|ifdef|ifndef|undef|for)\b|@(?:el)?if\s*\([^)]*$`), (*completer).addTested},
		{re(`@$`), (*completer).addAttributes},
		{re(`@builtin\s*\(\s*$`), words(protocol.CompletionItemKindEnumMember, check.BuiltinValues)},
		{re(`^\s*enable\s[^;]*$`), words(protocol.CompletionItemKindEnumMember, check.Extensions)},
		{re(`^\s*requires\s[^;]*$`), words(protocol.CompletionItemKindEnumMember, check.LanguageFeatures)},
		{re(`\b(?:var|ptr|texture_storage_\w+)\s*<\s*$|\b(?:var|texture_storage_\w+)\s*<\s*\w+\s*,\s*$`), words(protocol.CompletionItemKindEnumMember, check.Enumerants)},
		{re(`(\w+(?:::\w+)*)::(?:\{[^{}]*)?$`), (*completer).addModuleItems},
		{re(`\bimport\s+$`), (*completer).addPackages},
		{re(`\b(?:let|var|const|override|fn|struct|alias|as)\s+$`), func(*completer, []string) {}},
	}
})

// Complete returns what could be typed at an offset, the likeliest first, and the text that an item replaces.
func Complete(ctx context.Context, snapshot *workspace.Snapshot, text *document.Text, offset int) ([]Item, document.Location) {
	c := &completer{cursor: newCursor(ctx, snapshot, text, offset), seen: map[string]bool{}}
	c.word.End = offset
	line := text.Code[text.LineStart(offset):c.word.Start]
	isDeclaration := strings.HasPrefix(strings.TrimLeft(line, " \t"), source.DeclarationPrefix)
	if !isDeclaration && isInComment(text.Code, offset) || c.word.End > c.word.Start && source.IsDigit(text.Code[c.word.Start]) {
		return nil, c.word
	}
	for _, s := range situations() {
		if groups := s.pattern.FindStringSubmatch(line); groups != nil {
			s.offer(c, groups)
			return c.items, c.word
		}
	}
	switch {
	case followsDot(text.Code, c.word.Start):
		c.addMembers()
	case c.word.Start == offset && (strings.HasSuffix(line, ":") || strings.HasSuffix(line, "/")):
		// The editor asked because of a character that starts a path elsewhere.
	default:
		c.addNames()
	}
	return c.items, c.word
}

func (c *completer) addAttributes([]string) {
	if c.addAll(protocol.CompletionItemKindProperty, check.Attributes()...); c.isWESL() {
		c.addAll(protocol.CompletionItemKindKeyword, "if", "elif", "else")
	}
}

func (c *completer) addMacros() {
	if c.program == nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(c.declared)) {
		detail := "macro"
		if line, ok := c.declaration(name); ok {
			detail = oneLine(line)
		}
		c.add(protocol.CompletionItemKindConstant, name, detail)
	}
	for _, name := range slices.Sorted(maps.Keys(c.defines)) {
		if m := c.defines[name][0].Macro(); !m.HasPastedName {
			c.add(protocol.CompletionItemKindConstant, name, oneLine(spellMacro(name, m)))
		}
	}
}

// declaration returns the //# line that defines a macro.
func (p *program) declaration(name string) (string, bool) {
	place := p.declared[name]
	if place.File == nil {
		return "", false
	}
	line, ok := declarationAt(place)
	return place.File.Text[line.Start:line.End], ok
}

// addTested offers the macros, and the names that other conditions test and leave to the host.
func (c *completer) addTested([]string) {
	if c.addMacros(); c.program == nil {
		return
	}
	for _, f := range c.files {
		for d := range f.Directives() {
			for _, test := range d.Tests() {
				if !test.Right && test.Place != c.place() {
					c.add(protocol.CompletionItemKindConstant, test.Name, "tested at "+where(f, test.Place.Offset))
				}
			}
		}
	}
	if c.isWESL() {
		// The feature that is being typed has already become an axis.
		c.items = slices.DeleteFunc(c.items, func(item Item) bool { return c.declared[item.Label] == c.place() })
	} else {
		c.add(protocol.CompletionItemKindKeyword, "defined", "")
	}
}

func (c *completer) addDeclared([]string) {
	if c.program != nil {
		for _, axis := range c.Template.Axes() {
			c.add(protocol.CompletionItemKindEnum, axis.Name, oneLine(strings.Join(axis.Values, " ")))
		}
	}
	c.addTested(nil)
}

func (c *completer) addValues(groups []string) {
	if c.program == nil || c.axis(groups[1]) == nil {
		c.addTested(nil)
		return
	}
	c.addAll(protocol.CompletionItemKindEnumMember, c.axis(groups[1]).Values...)
}

func (c *completer) addFiles(groups []string) {
	folder := groups[1][:strings.LastIndexByte(groups[1], '/')+1]
	c.word.Start -= len(groups[1]) - len(folder)
	for _, dir := range append([]string{filepath.Dir(c.text.Path)}, c.snapshot.SearchDirs(c.text.Path)...) {
		entries, _ := os.ReadDir(filepath.Join(dir, folder)) // A folder that is not there has nothing to offer.
		for _, entry := range entries {
			switch name := entry.Name(); {
			case strings.HasPrefix(name, "."), filepath.Join(dir, folder, name) == c.text.Path:
			case entry.IsDir():
				c.add(protocol.CompletionItemKindFolder, name+"/", "")
			case workspace.IsShader(name):
				c.add(protocol.CompletionItemKindFile, name, "")
			}
		}
	}
}

func (c *completer) addMembers() {
	if c.program == nil {
		return
	}
	dot := source.Place{File: c.file, Offset: len(before(c.text.Code, c.word.Start)) - 1}
	v := c.viewAt(dot)
	offset, stretch := v.offsetOf(dot)
	code := source.Span{Start: offset, End: offset + 1}
	if stretch.File == nil {
		return
	} else if stretch.IsReplaced {
		code = stretch.Code
	}
	var operand *types.Type
	v.eachName(code, func(n *syntax.Node, _ []*syntax.Node) {
		if n.Kind != syntax.MemberExpr {
			return
		}
		isHere := int(n.First.End) <= offset && offset < int(n.End)
		if stretch.IsReplaced {
			isHere = n.Name.Text == c.text.Code[c.word.Start:source.WordEnd(c.text.Code, c.word.Start)]
		}
		if isHere && operand == nil {
			operand = v.TypeOf(n.First)
		}
	})
	if operand == nil || operand.Kind == types.Unknown {
		operand = v.typeOfChain(c.text.Code[c.text.LineStart(dot.Offset):dot.Offset], offset)
	}
	if operand == nil {
		return
	}
	t := types.Pointee(operand)
	for _, f := range t.Fields {
		c.add(protocol.CompletionItemKindField, f.Name, c.unmangle(f.Type.String()))
	}
	if t.Kind != types.Vector {
		return
	}
	for _, letters := range []string{"xyzw", "rgba"} {
		for _, letter := range letters[:t.Count] {
			c.add(protocol.CompletionItemKindField, string(letter), t.Elem.String())
		}
		for n := 2; n <= t.Count; n++ {
			c.add(protocol.CompletionItemKindField, letters[:n], types.VectorOf(t.Elem, n).String())
		}
	}
}

// chain matches a name and the members and elements after it, at the end of a line.
var chain = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^.:\pL\pN_])([\pL_][\pL\pN_]*)((?:\.[\pL\pN_]+|\[[^][.]*\])*)$`)
})

// typeOfChain gives the type of an operand such as a.b[i] from its text alone, or nil. The tree lacks
// the operand if the parser skipped it, as it does after a mistake earlier in the statement.
func (v *view) typeOfChain(line string, offset int) *types.Type {
	groups := chain().FindStringSubmatch(line)
	if groups == nil {
		return nil
	}
	visible := v.InScope(offset)
	i := slices.IndexFunc(visible, func(s *check.Symbol) bool { return s.Name.Text == groups[1] })
	if i < 0 || visible[i].Kind == check.FunctionSymbol || visible[i].Kind == check.TypeSymbol {
		return nil
	}
	t := visible[i].Type
	for step := range strings.FieldsFuncSeq(groups[2], func(r rune) bool { return r == '.' || r == '[' }) {
		switch t = types.Pointee(t); {
		case strings.HasSuffix(step, "]") && t.IsIndexable():
			t = t.Elem
		case t.Field(step) >= 0:
			t = t.Fields[t.Field(step)].Type
		default:
			return nil
		}
	}
	return t
}

var itemKinds = [...]protocol.CompletionItemKind{
	check.ConstSymbol: protocol.CompletionItemKindConstant, check.OverrideSymbol: protocol.CompletionItemKindConstant,
	check.LetSymbol: protocol.CompletionItemKindVariable, check.VarSymbol: protocol.CompletionItemKindVariable,
	check.ParameterSymbol: protocol.CompletionItemKindVariable, check.FunctionSymbol: protocol.CompletionItemKindFunction,
	check.TypeSymbol: protocol.CompletionItemKindStruct,
}

func (c *completer) addNames() {
	if c.program != nil {
		c.addInScope()
	}
	if c.isWESL() {
		c.addImported()
		c.addPackages(nil)
	} else {
		c.addMacros()
	}
	predeclared := check.PredeclaredNames()
	for _, name := range slices.Sorted(maps.Keys(predeclared)) {
		if f := predeclared[name].Function; f != nil && len(f.Signatures()) > 0 {
			c.add(protocol.CompletionItemKindFunction, name, builtinSignatures(f)[0].Label)
		} else if predeclared[name].IsType() {
			c.add(protocol.CompletionItemKindStruct, name, "")
		}
	}
	for keyword := syntax.Underscore + 1; keyword < syntax.TokenKinds; keyword++ {
		c.add(protocol.CompletionItemKindKeyword, keyword.String(), "")
	}
}

func (c *completer) addInScope() {
	place := source.Place{File: c.file, Offset: max(min(c.word.Start, len(c.file.Text)-1), 0)}
	v := c.viewAt(place)
	visible := v.Globals
	if offset, stretch := v.offsetOf(place); stretch.File != nil {
		visible = v.InScope(offset)
	}
	if d, ok := nodeAt(place); ok && d.Kind() == source.Define && d.Macro() != nil {
		c.addAll(protocol.CompletionItemKindVariable, slices.Sorted(maps.Keys(d.Macro().Parameters))...)
	}
	for _, s := range visible {
		// A module of WESL sees the declarations of another only by importing them.
		if s.Name != nil && (!c.file.IsWESL || v.placeOf(s.Start).File == c.file && c.unmangle(s.Name.Text) == s.Name.Text) {
			c.add(itemKinds[s.Kind], s.Name.Text, c.unmangle(v.declarationOf(s)))
		}
	}
}

func (c *completer) addSymbolsOf(text *document.Text) {
	kinds := map[protocol.SymbolKind]protocol.CompletionItemKind{
		protocol.SymbolKindFunction: protocol.CompletionItemKindFunction, protocol.SymbolKindStruct: protocol.CompletionItemKindStruct,
		protocol.SymbolKindTypeParameter: protocol.CompletionItemKindStruct, protocol.SymbolKindVariable: protocol.CompletionItemKindVariable,
		protocol.SymbolKindConstant: protocol.CompletionItemKindConstant,
	}
	for _, s := range Outline(text).Symbols {
		if !strings.HasPrefix(s.Whole.String(), source.DeclarationPrefix) {
			c.add(kinds[s.Kind], s.Name.String(), s.Detail)
		}
	}
}

// addImported offers a module's own declarations, under any features, and the names that its imports bring in.
func (c *completer) addImported() {
	c.addSymbolsOf(c.text)
	if tree, _ := syntax.ParseWESL(c.text.Code); tree != nil {
		tree.Root.Walk(func(n *syntax.Node) bool {
			if n.Next == nil && (n.Kind == syntax.Word || n.Kind == syntax.DeclaredName) {
				c.add(protocol.CompletionItemKindReference, n.Name.Text, "imported")
			}
			return n.Kind <= syntax.ImportList
		})
	}
}

func (c *completer) addPackages([]string) {
	c.addAll(protocol.CompletionItemKindModule, "package", "super", "constants")
	for _, dir := range c.snapshot.SearchDirs(c.text.Path) {
		if name, _, ok := strings.Cut(dir, "="); ok && source.IsIdentifier(name) {
			c.add(protocol.CompletionItemKindModule, name, "")
		}
	}
}

// addModuleItems offers what can follow a path. The linker is asked about a name that cannot exist
// there, since the files that it tries show where the module and its children are.
func (c *completer) addModuleItems(groups []string) {
	const probe = "prewgslProbe"
	if groups[1] == "constants" {
		c.addMacros()
		return
	}
	var imports []string
	if tree, _ := syntax.ParseWESL(c.text.Code); tree != nil {
		for n := range tree.Root.Children() {
			if n.Kind == syntax.Import && !n.Touches(c.offset) {
				imports = append(imports, tree.Text(n))
			}
		}
	}
	code := strings.Join(imports, "\n") + "\nconst a = " + groups[1] + "::" + probe + "::b;"
	var dirs []string
	references, _ := resolve(c.snapshot, c.text.Path, func(path string) (string, error) {
		if path == c.text.Path {
			return code, nil
		} else if filepath.Base(path) == probe+".wesl" {
			dirs = append(dirs, filepath.Dir(path))
		}
		return c.snapshot.Read(path)
	})
	for _, target := range references.At(strings.LastIndex(code, "::"+probe)) {
		c.addSymbolsOf(c.snapshot.Text(target.File.Name))
	}
	for _, dir := range dirs {
		for _, path := range c.snapshot.Shaders() {
			rel, err := filepath.Rel(dir, path)
			name, _, _ := strings.Cut(filepath.ToSlash(rel), "/")
			name = strings.TrimSuffix(name, filepath.Ext(name))
			if err == nil && path != c.text.Path && source.IsIdentifier(name) && (wesl.IsFileName(path) || filepath.Ext(path) == ".wgsl") {
				c.add(protocol.CompletionItemKindModule, name, "")
			}
		}
	}
}
