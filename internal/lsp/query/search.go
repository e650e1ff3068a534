package query

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/lsp/document"
	"github.com/prewgsl/prewgsl/internal/lsp/workspace"
	"github.com/prewgsl/prewgsl/internal/template"
	source "github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// A search sorts the words of one spelling into those that mean the same thing.
//
// It joins each word to what it means in each view that has it. One use can mean several declarations,
// in different branches or different includers, and a rename has to change all of those together. So
// the answer is everything that is joined to the word under the cursor, however indirectly.
type search struct {
	ctx      context.Context //nolint:containedctx // A search lasts for one question.
	snapshot *workspace.Snapshot
	name     string
	start    document.Location

	parents  map[any]any // a disjoint-set forest of locations and meanings
	words    map[document.Location]*word
	meanings map[meaning]*facts
	programs []*program
	visited  map[string]bool // by the path of a template
	failure  error           // why a module could not be read
	// isThorough says to look at many variants, and not only at enough of them to see each word once.
	isThorough bool
}

// A word is one occurrence of the name.
type word struct {
	isDeclaration bool
	isMember      bool // it follows a dot
	isResolved    bool // some view has said what it means
	isFree        bool // it is not a local or a member
}

// A meaning is something that the name stands for in one template.
type meaning struct {
	*program
	kind  meaningKind
	owner string       // the struct of a field, or the function of a local
	scope source.Place // the block of a local, or the #define of a parameter
}

type meaningKind uint8

const (
	// A macro and a declaration at module scope are one kind, since one often stands in for the other.
	global meaningKind = iota
	local
	field
	macroParameter
	axisWord
)

// facts are what a rename needs to know about a meaning.
type facts struct {
	neighbours []string     // code in which the new name must not be in use already
	pasted     source.Place // where the name is put together from pieces, if it is
}

func newSearch(ctx context.Context, c *cursor) *search {
	return &search{
		ctx: ctx, snapshot: c.snapshot, name: c.word.String(), start: c.word,
		parents: map[any]any{}, words: map[document.Location]*word{}, meanings: map[meaning]*facts{}, visited: map[string]bool{},
	}
}

func (s *search) find(item any) any {
	for {
		parent, ok := s.parents[item]
		if !ok {
			return item
		}
		if grandparent, ok := s.parents[parent]; ok {
			s.parents[item] = grandparent
		}
		item = parent
	}
}

func (s *search) join(a, b any) {
	if a, b = s.find(a), s.find(b); a != b {
		s.parents[a] = b
	}
}

func (s *search) isFound(item any) bool { return s.find(item) == s.find(s.start) }

func (s *search) word(at document.Location) *word {
	if s.words[at] == nil {
		s.words[at] = &word{isMember: followsDot(at.Code, at.Start)}
	}
	return s.words[at]
}

func (s *search) factsOf(m meaning) *facts {
	if s.meanings[m] == nil {
		s.meanings[m] = new(facts)
	}
	return s.meanings[m]
}

func (s *search) mean(at document.Location, m meaning) {
	w := s.word(at)
	w.isResolved, w.isFree = true, w.isFree || m.kind == global
	s.factsOf(m)
	s.join(at, m)
}

// found returns the words that are joined to the first, in order.
func (s *search) found() (all []document.Location) {
	for at := range s.words {
		if s.isFound(at) {
			all = append(all, at)
		}
	}
	slices.SortFunc(all, compareLocations)
	return all
}

func compareLocations(a, b document.Location) int {
	if a.Path != b.Path {
		return strings.Compare(a.Path, b.Path)
	}
	return a.Start - b.Start
}

func (s *search) has(kind meaningKind) bool {
	for m := range s.meanings {
		if m.kind == kind && s.isFound(m) {
			return true
		}
	}
	return false
}

// spread goes on to every template that has a file with one of the words, until isDone says otherwise.
func (s *search) spread(isDone func() bool) {
	for paths := map[string]bool{}; ; {
		var roots []string
		for _, at := range s.found() {
			if !paths[at.Path] {
				paths[at.Path], roots = true, append(roots, s.snapshot.Roots(at.Path)...)
			}
		}
		if roots == nil {
			return
		}
		for _, root := range roots {
			if s.ctx.Err() != nil || isDone() {
				return
			}
			if !s.visited[root] {
				s.visited[root] = true
				if p := newProgram(s.ctx, s.snapshot.Program(root)); p != nil {
					s.visit(p)
				}
			}
		}
	}
}

// A visit is a search in one template.
type visit struct {
	*search
	p        *program
	inFile   map[*source.File][]int // the offsets of the words in the code, in order
	inMacro  map[source.Place][]document.Location
	resolved map[document.Location]bool
}

func (s *search) visit(p *program) {
	const mostViews = 32
	s.visited[p.Root], s.programs = true, append(s.programs, p)
	v := visit{s, p, map[*source.File][]int{}, map[source.Place][]document.Location{}, map[document.Location]bool{}}
	// What an earlier template showed about a word in a dead branch holds here too, unless it depends on types.
	needsTypes := len(s.programs) == 1 || s.has(field)
	var open []document.Location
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
			if open = append(open, at); (isNew || needsTypes) && s.ctx.Err() == nil {
				p.viewAt(place, false)
			}
		}
	}
	if p.chosenView(); s.isThorough && len(open) > 0 && len(p.Template.Axes()) > 0 {
		samples, _ := p.sampled()
		for i := 0; i < len(samples); i += (len(samples) + mostViews - 1) / mostViews {
			p.addView(samples[i].sketch.Variant, nil)
		}
	}
	for _, view := range p.views {
		if view.Names[s.name] != nil && s.ctx.Err() == nil {
			v.read(view)
		}
	}
	for _, at := range open {
		w := s.word(at)
		if !v.resolved[at] && (!w.isResolved || w.isFree) && (!w.isMember || p.isMacro(s.name)) {
			s.mean(at, meaning{program: p})
		}
	}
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
	name := view.Names[v.name]
	view.eachName(source.Span{End: len(view.Source)}, func(n, parent *syntax.Node) {
		if n.Name != name {
			return
		}
		m, hasMeaning, isKnown := v.meaningOf(view, n, parent)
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
func (v *visit) meaningOf(view *view, n, parent *syntax.Node) (m meaning, hasMeaning, isKnown bool) {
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
		path := view.Path(int(n.Start))
		decl := path[max(slices.IndexFunc(path, func(n *syntax.Node) bool { return n.Kind == syntax.StructDecl }), 0)]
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
	m.kind, m.owner = local, symbol.Owner.Name.Text
	// Parameters share a scope with the function's outermost block.
	blocks := 0
	for _, outer := range view.Path(int(symbol.Start)) {
		if outer.Kind == syntax.Block || outer.Kind == syntax.ForStmt {
			if blocks++; blocks > 1 {
				m.scope = view.placeOf(outer.Start)
			}
		}
	}
	if n.Kind == syntax.DeclaredName {
		v.factsOf(m).neighbours = append(v.factsOf(m).neighbours, view.Text(symbol.Owner.Decl))
	}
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

// doubts returns the members whose struct no view could tell. If only one struct has such a member,
// they are taken to be its own.
func (s *search) doubts() (doubts []document.Location) {
	if !s.has(field) && !s.word(s.start).isMember {
		return nil
	}
	for at, w := range s.words {
		if w.isMember && !w.isResolved {
			doubts = append(doubts, at)
		}
	}
	fields := map[any]bool{}
	for m := range s.meanings {
		if m.kind == field {
			fields[s.find(m)] = true
		}
	}
	if len(fields) != 1 || len(s.name) <= 4 && types.ComponentIndex(s.name, 0) >= 0 && types.ComponentIndex(s.name, len(s.name)-1) >= 0 {
		slices.SortFunc(doubts, compareLocations)
		return doubts
	}
	for only := range fields {
		for _, at := range doubts {
			s.join(at, only)
		}
	}
	return nil
}
