package query

import (
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/lsp/document"
	"github.com/prewgsl/prewgsl/internal/template"
	source "github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wesl"
	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// A visit is a search in one template.
type visit struct {
	*search
	p        *program
	inFile   map[*source.File][]int // the offsets of the words in the code, in order
	inMacro  map[source.Place][]document.Location
	resolved map[document.Location]bool
	locals   map[*check.Symbol]meaning // of the view at hand
}

func (s *search) visit(p *program) {
	s.visited[p.Root], s.programs = true, append(s.programs, p)
	v := visit{search: s, p: p, inFile: map[*source.File][]int{}, inMacro: map[source.Place][]document.Location{}, resolved: map[document.Location]bool{}}
	// What an earlier template showed about a word in a dead branch holds here too, unless it depends on types.
	needsTypes := len(s.programs) == 1 || s.has(field)
	var open []document.Location
	var unseen [][]source.Directive
	for _, f := range p.files {
		for offset := range wordsIn(f, s.name) {
			place := source.Place{File: f, Offset: offset}
			at, ok := p.Locate(f, offset, offset+len(s.name))
			if !ok {
				continue
			}
			isNew := s.words[at] == nil
			if !v.classify(place, at) {
				continue
			}
			if f.IsWESL && !wesl.IsFileName(f.Name) {
				s.word(at).isImported = true
			}
			if open = append(open, at); isNew || needsTypes {
				unseen = append(unseen, p.pathTo(place))
			}
		}
	}
	v.readViews(unseen, open)
	for _, at := range open {
		w := s.word(at)
		if !v.resolved[at] && (!w.isResolved || w.isFree) && (!w.isMember || p.isMacro(s.name)) {
			s.mean(at, meaning{program: p})
		}
	}
}

// readViews reads the chosen variant, and a view into each of the paths. It keeps none, since there can be many.
func (v *visit) readViews(paths [][]source.Directive, words []document.Location) {
	// The work is counted in bytes of code, and the limit takes a second or two.
	const mostWork, workPerNode = 32 << 20, 8
	work, taken := 0, map[source.Directive]bool{}
	read := func(view *view) {
		v.read(view)
		paths = slices.DeleteFunc(paths, view.takes)
		for d, isTaken := range view.Taken {
			taken[d] = taken[d] || isTaken
		}
		work += len(view.Source) + workPerNode*(len(view.reached)+len(paths))
	}
	for read(v.p.chosenView()); len(paths) > 0 && v.ctx.Err() == nil; {
		if work > mostWork {
			v.failure = fmt.Errorf("%s is in too many branches of %s to follow them all", v.name, filepath.Base(v.p.Root))
			return
		}
		path := paths[0]
		paths = paths[1:]
		read(v.p.viewInto(path))
	}
	if v.isThorough && len(words) > 0 {
		for view := range v.furtherViews(words, taken) {
			if read(view); work > mostWork || v.ctx.Err() != nil {
				break
			}
		}
	}
	v.p.views, v.p.samples = nil, nil
}

// furtherViews yields those in which the words may mean something else, or meet the new name. The host may
// define flags that no variant declares, so a sample of the variants is not enough.
func (v *visit) furtherViews(words []document.Location, taken map[source.Directive]bool) iter.Seq[*view] {
	const mostVariants = 32
	return func(yield func(*view) bool) {
		if len(v.p.Template.Axes()) > 0 {
			samples, _ := v.p.sampled()
			for i := 0; i < len(samples); i += (len(samples) + mostVariants - 1) / mostVariants {
				if !yield(newView(samples[i].sketch.Variant, nil)) {
					return
				}
			}
		}
		if v.p.Template.IsWESL() {
			return // Every feature is an axis.
		}
		for _, flag := range v.flagsAround(words) {
			if variant, err := v.p.Variant.With(flag); err == nil && !yield(newView(variant, nil)) {
				return
			}
		}
		for _, place := range v.placesThatMatter() {
			path := v.p.pathTo(place)
			if slices.ContainsFunc(path, func(d source.Directive) bool { return !taken[d] }) && !yield(v.p.viewInto(path)) {
				return
			}
		}
	}
}

// flagsAround returns the host's flags that can take away a declaration among the words, and so uncover another.
func (v *visit) flagsAround(words []document.Location) (flags []string) {
	for _, at := range words {
		if !v.word(at).isDeclaration {
			continue
		}
		for _, branch := range v.p.pathTo(source.Place{File: v.p.file(at.Path), Offset: at.Start}) {
			head := source.Directive{File: branch.File, Index: v.p.outline(branch.File).Head[branch.Index]}
			for d := head; d.Index <= branch.Index; d = d.Next() {
				for _, test := range d.Tests() {
					if test.Defined && !v.p.isMacro(test.Name) && (d != branch || d.Kind() == source.Ifndef || strings.Contains(d.Text(), "!")) {
						flags = append(flags, test.Name)
					}
				}
			}
		}
	}
	slices.Sort(flags)
	return slices.Compact(flags)
}

// placesThatMatter returns the uses of the new name. If several structs have the member, any branch may
// change which of them an operand is, so it returns each branch too.
func (v *visit) placesThatMatter() (places []source.Place) {
	structs := 0
	for m := range v.meanings {
		if m.program == v.p && m.kind == field {
			structs++
		}
	}
	for _, f := range v.p.files {
		for offset := range wordsIn(f, v.newName) {
			places = append(places, source.Place{File: f, Offset: offset})
		}
	}
	for _, f := range v.p.files {
		for d := range f.Directives() {
			if structs > 1 && d.IsBranch() {
				places = append(places, source.Place{File: f, Offset: d.Span().End})
			}
		}
	}
	return places
}

// wordsIn yields the offsets at which a file has a name, outside comments but inside declarations.
func wordsIn(f *source.File, name string) iter.Seq[int] {
	return func(yield func(int) bool) {
		scan := func(start, end int) bool {
			if !strings.Contains(f.Text[start:end], name) {
				return true
			}
			for word, offset := range source.Identifiers(f.Text[start:end]) {
				if word == name && !yield(start+offset) {
					return false
				}
			}
			return true
		}
		for _, line := range f.DeclarationLines {
			if source.IsDeclaration(f.Text[line.Start:line.End]) && !scan(source.WordEnd(f.Text, line.Start+len(source.DeclarationPrefix)), line.End) {
				return
			}
		}
		scan(0, len(f.Text))
	}
}

// classify settles the meaning of a word in a directive or a declaration. It reports true for one that needs a view.
func (v *visit) classify(place source.Place, at document.Location) bool {
	if line, ok := declarationAt(place); ok {
		v.classifyDeclared(source.Place{File: place.File, Offset: line.Start}, at)
		return false
	}
	isPasted := strings.HasSuffix(at.Code[:at.Start], "##") || strings.HasPrefix(at.Code[at.End:], "##")
	d, ok := nodeAt(place)
	if !ok || strings.HasSuffix(before(at.Code, at.Start), "@") {
		return false
	}
	m := d.Macro()
	kind := d.Kind()
	if (kind == source.Assert || kind == source.Print) && slices.ContainsFunc(d.File.Parse(d.Node()).Operands, func(o source.Operand) bool {
		start := int(d.Node().Start) + o.Offset
		return start <= at.Start && at.End <= start+len(o.Text)
	}) {
		kind = source.Text
	}
	switch {
	case kind != source.Text && at.Start < int(d.Node().Start), kind >= source.Include:
	case m != nil && kind == source.Define && m.IsParameter(v.name) && at.Start > int(d.Node().Start):
		parameter := meaning{program: v.p, kind: macroParameter, scope: d.Place()}
		v.word(at).isDeclaration = v.meanings[parameter] == nil
		v.mean(at, parameter)
		v.factsOf(parameter).neighbours = []string{d.Text()}
	case isPasted && !v.p.isMacro(v.name):
	case kind == source.Text:
		v.word(at)
		v.inFile[place.File] = append(v.inFile[place.File], at.Start)
		return true
	case kind == source.Define && at.Start > int(d.Node().Start):
		v.word(at)
		v.inMacro[d.Place()] = append(v.inMacro[d.Place()], at)
		return true
	default:
		v.mean(at, meaning{program: v.p})
		v.word(at).isDeclaration = m != nil && at.Start == int(d.Node().Start)
	}
	return false
}

func (v *visit) classifyDeclared(line source.Place, at document.Location) {
	axis := v.p.axis(v.name)
	isFirst := source.SkipBlanks(at.Code, source.WordEnd(at.Code, line.Offset+len(source.DeclarationPrefix))) == at.Start
	switch {
	case v.p.isMacro(v.name):
		v.mean(at, meaning{program: v.p})
		isDefined := strings.Contains(at.Code[line.Offset:at.Start], "->") && source.IsBlank(at.Code[at.Start-1])
		v.word(at).isDeclaration = isDefined || isFirst && v.p.declared[v.name] == line
	case axis != nil:
		v.mean(at, meaning{program: v.p, kind: axisWord})
		v.word(at).isDeclaration = isFirst && axis.Place == line
	default:
		// It is a value, which may end up in the code and may be compared in conditions.
		v.mean(at, meaning{program: v.p, kind: axisWord})
		v.inMacro[line] = append(v.inMacro[line], at)
	}
}

// read joins the words to what they mean in one view.
func (v *visit) read(view *view) {
	name := view.NameOf(v.name)
	if v.locals = map[*check.Symbol]meaning{}; name == nil {
		return
	}
	view.eachName(source.Span{End: len(view.Source)}, func(n *syntax.Node, outer []*syntax.Node) {
		if n.Name != name {
			return
		}
		m, hasMeaning, isKnown := v.meaningOf(view, n, outer)
		if !isKnown {
			return
		}
		start := int(view.NameSpan(n).Start)
		stretch := view.origins.StretchAt(start)
		words := v.wordsOf(view, stretch, start, n.Kind == syntax.MemberExpr)
		if len(words) == 0 && hasMeaning {
			v.factsOf(m).pasted = source.Place{File: stretch.File, Offset: stretch.Source.Start}
		}
		for _, at := range words {
			if v.resolved[at], v.word(at).isResolved = true, true; hasMeaning {
				v.mean(at, m)
				v.word(at).isDeclaration = v.word(at).isDeclaration || n.Kind == syntax.DeclaredName
			}
		}
	})
}

// meaningOf says what a node means. A word such as a swizzle is known to mean nothing that is declared.
func (v *visit) meaningOf(view *view, n *syntax.Node, outer []*syntax.Node) (m meaning, hasMeaning, isKnown bool) {
	parent := outer[len(outer)-1]
	m.program = v.p
	switch {
	case n.Kind == syntax.MemberExpr:
		t := view.TypeOf(n.First)
		if t == nil || types.Pointee(t).Kind == types.Unknown {
			return m, false, false
		}
		t = types.Pointee(t)
		m.kind, m.owner = field, t.Name
		return m, t.Kind == types.Struct && !t.IsBuiltinStruct(), true
	case parent.Kind == syntax.Field && n.Kind == syntax.DeclaredName:
		decl := outer[len(outer)-2]
		name := decl.Child(syntax.DeclaredName)
		if name == nil {
			return m, false, false
		}
		m.kind, m.owner = field, name.Name.Text
		for member := range decl.Children() {
			if member.Kind == syntax.Field && member.Child(syntax.DeclaredName) != nil {
				v.factsOf(m).neighbours = append(v.factsOf(m).neighbours, member.Child(syntax.DeclaredName).Name.Text)
			}
		}
		return m, true, true
	case n.Kind == syntax.Word, n.Kind == syntax.Attribute, view.Of(n).IsEnumerant,
		parent.Kind == syntax.Attribute && slices.Contains([]string{"builtin", "interpolate", "diagnostic"}, parent.Name.Text):
		return m, false, true
	}
	symbol := view.symbolOf(n)
	if symbol == nil || symbol.Owner == nil || symbol.Owner.Name == nil {
		return m, true, symbol != nil
	}
	if n.Kind != syntax.DeclaredName {
		m, isKnown = v.locals[symbol]
		return m, isKnown, isKnown
	}
	m.kind, m.owner = local, symbol.Owner.Name.Text
	// Parameters share a scope with the function's outermost block.
	blocks := 0
	for _, block := range outer {
		if block.Kind == syntax.Block || block.Kind == syntax.ForStmt {
			if blocks++; blocks > 1 {
				m.scope = view.placeOf(block.Start)
			}
		}
	}
	v.locals[symbol], v.factsOf(m).neighbours = m, append(v.factsOf(m).neighbours, view.Text(symbol.Owner.Decl))
	return m, true, true
}

// wordsOf returns the words that a name in the code may have been made from. For what a macro produced,
// those are in its arguments and in the macros that it leads to.
func (v *visit) wordsOf(view *view, stretch template.Stretch, start int, isMember bool) (words []document.Location) {
	span := stretch.Source
	if !stretch.IsReplaced {
		span.Start += start - stretch.Code.Start
		span.End = span.Start + 1
	}
	offsets := v.inFile[stretch.File]
	first, _ := slices.BinarySearch(offsets, span.Start)
	for i := first; i < len(offsets) && offsets[i] < span.End; i++ {
		at, _ := v.p.Locate(stretch.File, offsets[i], offsets[i]+len(v.name))
		words = append(words, at)
	}
	if !stretch.IsReplaced {
		return words
	}
	// In LOAD(a.x + b.x), the word before each dot tells the two apart, unless a macro may have replaced it.
	isOthers := func(at document.Location, m *source.Macro) bool {
		operand := operandOf(at.Code, at.Start)
		return isMember && v.word(at).isMember && operand != "" && operand != operandOf(view.Source, start) &&
			!v.p.isMacro(operand) && (m == nil || !m.IsParameter(operand))
	}
	words = slices.DeleteFunc(words, func(at document.Location) bool { return isOthers(at, nil) })
	for _, m := range view.macrosBehind(stretch.File.Text[span.Start:span.End]) {
		for _, at := range v.inMacro[m.Place] {
			if !isOthers(at, m) {
				words = append(words, at)
			}
		}
	}
	// A member may also have been passed as a bare argument.
	if isMember && !slices.ContainsFunc(words, func(at document.Location) bool { return v.word(at).isMember }) {
		return words
	}
	return slices.DeleteFunc(words, func(at document.Location) bool { return v.word(at).isMember != isMember })
}

// operandOf returns the word that a member at an offset directly follows, or "" if there is none or it is pasted.
func operandOf(text string, member int) string {
	dot := max(member-1, 0)
	start := wordStart(text, dot)
	if text[dot] != '.' || strings.HasSuffix(text[:start], "##") {
		return ""
	}
	return text[start:dot]
}

// macrosBehind returns the macros that some text can lead to, in any of their definitions.
func (v *view) macrosBehind(text string) (macros []*source.Macro) {
	if v.macros == nil {
		v.macros = map[string][]*source.Macro{}
		for _, e := range v.events {
			if e.macro != nil {
				v.macros[e.name] = append(v.macros[e.name], e.macro)
			}
		}
	}
	seen := map[string]bool{}
	for queue := []string{text}; len(queue) > 0; queue = queue[1:] {
		for name := range source.Identifiers(queue[0]) {
			if !seen[name] {
				seen[name] = true
				for _, m := range v.macros[name] {
					macros, queue = append(macros, m), append(queue, m.Value)
				}
			}
		}
	}
	return macros
}
