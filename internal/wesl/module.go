package wesl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	source "github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

// A module is one parsed file, with what stands at its top level.
type module struct {
	file  *source.File
	tree  *syntax.File
	at    location
	index int // 0 for the root
	err   *diag.Diagnostic

	// self is reached when any item is. Its declarations are the assertions, or for the root the whole file.
	self       *item
	names      []scopeEntry // by the ID of a name
	directives []*declaration
	// declarationLines are its //# lines, which are kept out of the code.
	declarationLines []syntax.Span
	branches         []*branch // in the order in which they were met
}

// A scopeEntry is all that a name can mean at the top of a module, and what it has been resolved to.
type scopeEntry struct {
	latest   *declaration // the last that has the name
	*nameUse              // nil unless the name is imported or has been resolved
}

type nameUse struct {
	imports  []imported
	meanings []meaning
}

func (l *linker) useOf(m *module, name *syntax.Name) *nameUse {
	entry := &m.names[name.ID]
	if entry.nameUse == nil {
		entry.nameUse = l.uses.New()
	}
	return entry.nameUse
}

// importsOf returns what the module imports under a name.
func (m *module) importsOf(name *syntax.Name) []imported {
	if use := m.names[name.ID].nameUse; use != nil {
		return use.imports
	}
	return nil
}

// An imported is one name that an import brings into scope.
type imported struct {
	last   *segment
	branch *branch
}

// A segment is the end of a path. The paths of one import share their starts.
type segment struct {
	*syntax.Node
	previous *segment
}

// An item is a name at the top of a module, with each declaration that some features give it.
type item struct {
	module       *module // nil for a constant of the host
	name         string
	declarations []*declaration
	declared     Condition
	// isFixed says that the host knows it by name, as an entry point, a binding or an override.
	isFixed bool

	firstUse source.Place
	isFound  bool
	isNamed  bool // the branches of its declarations are known to matter
	edges    []edge
	reached  Condition
	walk     walkState

	// Its name in the code is spelling, unless another item takes that, which is when renamed holds.
	spelling, fallback string
	renamed            Condition
}

// A declaration is a node at the top of a module.
type declaration struct {
	*syntax.Node
	branch  *branch      // its own, or that of the group around it, or nil
	earlier *declaration // of the same name
	item    *item        // on the last of a name, once that is needed

	firstMark, endMark int32
}

// A branch is an @if, an @elif or an @else, with the node that it stands on.
type branch struct {
	attribute        *syntax.Node
	extent           syntax.Span // what goes when it is not taken
	previous, parent *branch     // in its chain, and around it
	owner            *item       // it is tested where that is reached

	test    Condition // as it is written
	holds   Condition // it is the one that its chain takes
	settled Condition // it or an earlier one is
	present Condition // it and all the branches around it hold

	matters bool // it can change the code
}

// when is the condition of the code in a branch. That of no branch always holds.
func (b *branch) when() Condition {
	if b == nil {
		return True
	}
	return b.present
}

// use notes that the code depends on a branch, and so on those that decide it.
func (b *branch) use() {
	for ; b != nil && !b.matters; b = b.previous {
		b.matters = true
		b.parent.use()
	}
}

func (m *module) place(offset int32) source.Place {
	return source.Place{File: m.file, Offset: int(offset)}
}

// errorf returns an error about a range of the module.
func (m *module) errorf(at syntax.Span, format string, args ...any) *diag.Diagnostic {
	d := m.place(at.Start).Errorf(format, args...)
	d.End = m.place(at.End).Position()
	return d
}

// lineOf returns file:line, for a message.
func (m *module) lineOf(n *syntax.Node) string {
	line, _ := m.place(n.Start).Line()
	return fmt.Sprintf("%s:%d", m.file.Name, line)
}

// addModule parses and indexes a file, once.
func (l *linker) addModule(file *source.File, at location) (*module, *diag.Diagnostic) {
	key := l.files.Absolute(file.Name)
	m := l.byFile[key]
	if m == nil {
		if l.size += len(file.Text); len(l.byFile) == MaxModules || l.size > MaxSourceSize {
			refuse(file.Errorf("with this module the program is over the limit of %d modules or %d MiB", MaxModules, MaxSourceSize>>20))
		}
		m = &module{file: file, at: at, index: len(l.modules)}
		l.byFile[key], m.err = m, l.parse(m)
	}
	if m.err != nil {
		return nil, m.err
	}
	return m, nil
}

func (l *linker) parse(m *module) *diag.Diagnostic {
	var err error
	if m.tree, err = treeOf(m.file); err != nil && (m.tree == nil || !l.isLenient) {
		all, _ := errors.AsType[syntax.Errors](err)
		d := m.errorf(syntax.Span{Start: int32(all[0].Offset), End: int32(all[0].End)}, "%s", all[0].Message)
		for _, next := range all[1:] {
			// A template that was given the wrong name would repeat one error on every line.
			if next.Message != d.Message || m.file.Text[next.Offset:next.End] != "#" {
				d.Related = append(d.Related, diagnostic.Related{Position: m.place(int32(next.Offset)).Position(), Message: "also: " + next.Message})
			}
		}
		return d
	}
	l.modules, l.Modules, l.trees = append(l.modules, m), append(l.Modules, m.file), append(l.trees, m.tree)
	m.self, m.names = &item{module: m, declared: True}, make([]scopeEntry, len(m.tree.Names))
	l.index(m, m.tree.Root, nil)
	if m.index == 0 {
		m.self.declarations = []*declaration{{Node: m.tree.Root}}
	}
	return nil
}

// index records the children of a module or a group.
func (l *linker) index(m *module, parent *syntax.Node, around *branch) {
	var own *branch
	for n := parent.First.AfterAttributes(); n != nil; n = n.Next {
		own = l.branchOf(m, n, own, around, m.self)
		d := l.declarations.New()
		d.Node, d.branch = n, cmp.Or(own, around)
		switch n.Kind {
		case syntax.Import:
			l.addImports(m, n.First.AfterAttributes(), nil, d.branch)
		case syntax.Directive:
			m.directives = append(m.directives, d)
		case syntax.Group:
			l.index(m, n, d.branch)
		case syntax.Assertion:
			m.self.declarations = append(m.self.declarations, d)
		default:
			entry := &m.names[n.Child(syntax.DeclaredName).Name.ID]
			d.earlier, entry.latest = entry.latest, d
		}
	}
}

func isHostVisible(n *syntax.Node) bool {
	for a := n.First; a.Kind == syntax.Attribute; a = a.Next {
		switch a.Name.Text {
		case "compute", "vertex", "fragment", "binding":
			return true
		}
	}
	return n.Op == syntax.Override
}

// addImports flattens a path or a list of an import.
func (l *linker) addImports(m *module, n *syntax.Node, last *segment, b *branch) {
	var name *syntax.Name
	for child := range n.Children() {
		switch child.Kind {
		case syntax.Word:
			next := l.segments.New()
			*next = segment{child, last}
			last, name = next, child.Name
		case syntax.DeclaredName:
			name = child.Name
		default:
			l.addImports(m, child, last, b)
			name = nil
		}
	}
	if name != nil {
		use := l.useOf(m, name)
		use.imports = append(use.imports, imported{last, b})
	}
}

// path returns the words up to s, followed by some more.
func (s *segment) path(rest []*syntax.Node) []*syntax.Node {
	words := make([]*syntax.Node, 0, 4+len(rest))
	for ; s != nil; s = s.previous {
		words = append(words, s.Node)
	}
	slices.Reverse(words)
	return append(words, rest...)
}

// item returns what a module declares under a name, or nil. The name may be nil too. Most of a library is
// never named, so an item is made on demand.
func (l *linker) item(m *module, name *syntax.Name) *item {
	if name == nil || m.names[name.ID].latest == nil {
		return nil
	}
	latest := m.names[name.ID].latest
	if latest.item == nil {
		it := l.madeItems.New()
		it.module, it.name, latest.item = m, name.Text, it
		for d := latest; d != nil; d = d.earlier {
			it.declarations = append(it.declarations, d)
		}
		slices.Reverse(it.declarations)
		for _, d := range it.declarations {
			it.declared, it.isFixed = l.or(it.declared, d.branch.when()), it.isFixed || isHostVisible(d.Node)
		}
	}
	return latest.item
}

// branchOf returns the branch that a node's attributes make, or nil. The branch of its previous sibling may be nil too.
func (l *linker) branchOf(m *module, n *syntax.Node, previous, parent *branch, owner *item) *branch {
	var attribute *syntax.Node
	for a := n.First; a != nil && a.Kind == syntax.Attribute; a = a.Next {
		if !a.IsCondition() {
			continue
		}
		if attribute != nil {
			l.mistake(m.errorf(a.Span, "there is already an @%s here: join conditions with &&", attribute.Name.Text))
		}
		attribute = a
	}
	if attribute == nil {
		return nil
	}
	if b := l.branchAt[n]; b != nil {
		return b
	}
	b := &branch{attribute: attribute, extent: m.extent(n), parent: parent, owner: owner}
	keyword, earlier, test := attribute.Name.Text, False, True
	switch {
	case keyword == "if":
	case previous == nil || previous.attribute.Name.Text == "else":
		l.mistake(m.errorf(attribute.Span, "@%s must follow directly on something that has an @if or an @elif", keyword))
	default:
		b.previous, earlier = previous, previous.settled
	}
	switch {
	case keyword == "else":
	case attribute.First.Count() != 1:
		l.mistake(m.errorf(attribute.Span, "@%s takes one condition, as in @%[1]s(fog && !flat)", keyword))
	default:
		test = l.condition(m, attribute.First)
	}
	b.test, b.holds, b.settled = test, l.and(earlier.Not(), test), l.or(earlier, test)
	b.present, l.branchAt[n], m.branches = l.and(parent.when(), b.holds), b, append(m.branches, b)
	return b
}

func (l *linker) condition(m *module, n *syntax.Node) Condition {
	switch n = n.WithoutParens(); {
	case n.Kind == syntax.IdentExpr && n.First == nil:
		return l.feature(n.Name.Text)
	case n.Op == syntax.True:
		return True
	case n.Op == syntax.False:
		return False
	case n.Op == syntax.Not:
		return l.condition(m, n.First).Not()
	case n.Op == syntax.AndAnd:
		return l.and(l.condition(m, n.First), l.condition(m, n.Second()))
	case n.Op == syntax.OrOr:
		return l.or(l.condition(m, n.First), l.condition(m, n.Second()))
	}
	d := m.errorf(n.Span, "a condition holds only features, true, false, !, && and ||, not %s", m.tree.Excerpt(n))
	if n.Op.Precedence() == syntax.Comparison {
		d.Notes = []string{"to test a value, derive a feature from it: //#derive " + m.tree.Excerpt(n) + " -> FEATURE"}
	}
	l.mistake(d)
	return l.feature(m.tree.Text(n))
}

// extent returns what goes from the text with a node: the comma after it, and its lines if it has them to itself.
func (m *module) extent(n *syntax.Node) syntax.Span {
	text, span := m.file.Text, n.Span
	if n.Kind == syntax.Field || n.Kind == syntax.Parameter {
		if next := source.SkipTrivia(text, int(span.End)); strings.HasPrefix(text[next:], ",") {
			span.End = int32(next + 1)
		}
	}
	return m.widen(span, n.Kind != syntax.Attribute)
}

func (m *module) widen(span syntax.Span, takesComment bool) syntax.Span {
	text, start, end := m.file.Text, int(span.Start), int(span.End)
	for start > 0 && (text[start-1] == ' ' || text[start-1] == '\t') {
		start--
	}
	for end < len(text) && (text[end] == ' ' || text[end] == '\t') {
		end++
	}
	lineEnd := end
	if takesComment && end+1 < len(text) && text[end:end+2] == "//" {
		lineEnd = source.LineEnd(text, end)
	}
	if (start == 0 || text[start-1] == '\n') && (lineEnd == len(text) || text[lineEnd] == '\n') {
		return syntax.Span{Start: int32(start), End: int32(min(lineEnd+1, len(text)))}
	}
	return syntax.Span{Start: span.Start, End: int32(end)}
}
