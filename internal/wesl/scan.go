package wesl

import (
	"slices"
	"sync"

	"github.com/prewgsl/prewgsl/internal/slab"
	source "github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// A mark is a range of a declaration that is not simply copied, or a point at which the condition changes.
// With none of its other fields set, the range is left out.
type mark struct {
	syntax.Span
	// when is the condition of the text from here on, given that the declaration's item is reached.
	when Condition

	// local is the innermost local of that name, if the mark is a name that has one in scope.
	local *local
	// meanings are what the name means where no local is visible.
	meanings []meaning
}

// A local is a parameter, or a declaration in a function.
type local struct {
	*localName
	declared *syntax.Node
	visible  Condition // it or one that it hides is declared
	hidden   *local

	isConditional bool
}

// A localName stands for all the locals of a declaration that have one name. They are renamed together.
type localName struct {
	name     *syntax.Name
	spelling string
	scope    syntax.Span // from the start of the first one's scope to the end of the last one's
}

// A scanner marks one declaration.
type scanner struct {
	*linker
	module *module
	owner  *item
	branch *branch

	isLocal bool
}

// scratch is the memory of a link that nothing needs afterwards. It is most of what a link would allocate.
type scratch struct {
	marks      []mark
	locals     slab.Slab[local]
	localNames slab.Slab[localName]

	// These describe the function at hand, and are empty between functions.
	byName     []localsOfName // by the ID of a name
	inFunction []*localName
	parameters []*local
	stack      []*local
}

type localsOfName struct {
	all     *localName
	inScope *local
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// release lets another link have the scratch.
func (l *linker) release() {
	const mostMarksKept = 1 << 16
	// After an error inside a function, the tables still describe that.
	if s := l.scratch; cap(s.marks) <= mostMarksKept && len(s.inFunction) == 0 {
		clear(s.marks)
		s.marks = s.marks[:0]
		s.locals.Reset()
		s.localNames.Reset()
		scratches.Put(s)
	}
}

func (l *linker) marksOf(d *declaration) []mark { return l.marks[d.firstMark:d.endMark] }

func (l *linker) scan(owner *item, d *declaration) {
	m := owner.module
	if len(l.byName) < len(m.names) {
		l.byName = make([]localsOfName, max(len(m.names), 2*len(l.byName)))
	}
	s := scanner{linker: l, module: m, owner: owner, branch: d.branch}
	d.branch.use()
	d.firstMark = int32(len(l.marks))
	s.node(d.Node, True)
	d.endMark = int32(len(l.marks))
}

func (s *scanner) mark(k mark) {
	k.when = s.branch.when()
	s.marks = append(s.marks, k)
}

// siblings scans n and what follows it, up to end.
func (s *scanner) siblings(n, end *syntax.Node) {
	var own *branch
	for around := s.branch; n != end; n = n.Next {
		if n.First == nil || n.First.Kind != syntax.Attribute {
			own = nil
		} else {
			own = s.branchOf(s.module, n, own, around, s.owner)
		}
		if own == nil {
			s.node(n, True)
			continue
		}
		own.use()
		s.branch = own
		s.mark(mark{Span: syntax.Point(own.extent.Start)})
		s.node(n, own.holds)
		s.branch = around
		s.mark(mark{Span: syntax.Point(own.extent.End)})
	}
}

// node scans n, whose own condition is given.
func (s *scanner) node(n *syntax.Node, holds Condition) {
	switch n.Kind {
	case syntax.Import:
		s.mark(mark{Span: s.module.extent(n)})
	case syntax.Group:
		s.group(n)
	case syntax.Attribute:
		if n.IsCondition() {
			s.mark(mark{Span: s.module.extent(n)})
		} else {
			s.siblings(n.First, nil)
		}
	case syntax.IdentExpr:
		s.identifier(n)
		s.siblings(n.First, nil)
	case syntax.PathExpr:
		s.path(n)
	case syntax.FunctionDecl:
		s.function(n)
	case syntax.ValueDecl, syntax.AliasDecl, syntax.StructDecl:
		if own := s.named(n, nil, holds); own != nil {
			s.enter(own)
		}
	case syntax.Block, syntax.ForStmt:
		depth := len(s.stack)
		s.siblings(n.First, nil)
		s.leave(depth, n.End)
	case syntax.Parameter:
		s.parameters = append(s.parameters, s.named(n, nil, holds))
	default:
		s.siblings(n.First, nil)
	}
}

// group leaves out the braces around declarations, which WGSL has no place for.
func (s *scanner) group(n *syntax.Node) {
	opening := int32(source.SkipTrivia(s.module.file.Text, int(n.First.End))) + 1
	s.mark(mark{Span: s.module.widen(syntax.Span{Start: n.Start, End: opening}, false)})
	s.siblings(n.First.Next, nil)
	s.mark(mark{Span: s.module.widen(syntax.Span{Start: n.End - 1, End: n.End}, false)})
}

// named scans the children of a node that declares a name, up to end. It returns the local, if that is one.
func (s *scanner) named(n, end *syntax.Node, holds Condition) (own *local) {
	name := n.Child(syntax.DeclaredName)
	s.siblings(n.First, name)
	span := s.module.tree.NameSpan(name)
	if s.isLocal {
		own = s.locals.New()
		*own = local{localName: s.localName(name.Name, n.End), declared: name, visible: holds, isConditional: holds != True}
		s.mark(mark{Span: span, local: own})
	} else {
		s.use(mark{Span: span, meanings: []meaning{{when: True, item: s.item(s.module, name.Name)}}})
	}
	s.siblings(name.First, nil)
	s.isLocal = s.isLocal || n.Kind == syntax.FunctionDecl
	s.siblings(name.Next, end)
	return own
}

func (s *scanner) localName(name *syntax.Name, from int32) *localName {
	known := s.byName[name.ID].all
	if known == nil {
		known = s.localNames.New()
		*known = localName{name, name.Text, syntax.Point(from)}
		s.byName[name.ID].all, s.inFunction = known, append(s.inFunction, known)
	}
	return known
}

// function scans a function. Its parameters are in scope only in its body.
func (s *scanner) function(n *syntax.Node) {
	body := n.Child(syntax.Block)
	first := len(s.marks)
	s.named(n, body, True)
	for _, parameter := range s.parameters {
		s.enter(parameter)
	}
	s.node(body, True)
	s.leave(0, n.End)
	s.findHiding(s.marks[first:])
	for _, known := range s.inFunction {
		s.byName[known.name.ID].all = nil
	}
	s.isLocal, s.inFunction, s.parameters = false, s.inFunction[:0], s.parameters[:0]
}

// findHiding lists the locals that would hide what a mark is rewritten to, as a local view would hide bindings::view.
func (s *scanner) findHiding(marks []mark) {
	for i := range marks {
		k := &marks[i]
		for _, found := range k.meanings {
			if found.item == nil || !found.item.isFound || found.item.spelling == s.module.file.Text[k.Start:k.End] {
				continue
			}
			if name := s.module.tree.NameOf(found.item.spelling); name != nil {
				if known := s.byName[name.ID].all; known != nil && known.scope.Touches(int(k.Start)) {
					s.hiding = append(s.hiding, known)
				}
			}
		}
	}
}

func (s *scanner) enter(own *local) {
	slot := &s.byName[own.declared.Name.ID].inScope
	if own.hidden = *slot; own.hidden != nil {
		own.visible = s.or(own.hidden.visible, own.visible)
	}
	*slot, s.stack = own, append(s.stack, own)
}

func (s *scanner) leave(depth int, end int32) {
	for _, own := range slices.Backward(s.stack[depth:]) {
		s.byName[own.declared.Name.ID].inScope, own.scope.End = own.hidden, end
	}
	s.stack = s.stack[:depth]
}

func (s *scanner) identifier(n *syntax.Node) {
	k := mark{Span: s.module.tree.NameSpan(n), local: s.byName[n.Name.ID].inScope}
	if (k.local == nil || k.local.visible != True) && s.isLive() {
		k.meanings = s.resolveName(s.module, n.Name)
	}
	s.use(k)
}

func (s *scanner) path(n *syntax.Node) {
	words := slices.AppendSeq(make([]*syntax.Node, 0, 4), n.Children())
	last := words[len(words)-1]
	if last.Kind == syntax.BadExpr {
		return
	}
	k := mark{Span: syntax.Span{Start: n.Start, End: s.module.tree.NameSpan(last).End}}
	if s.isLive() {
		k.meanings = s.resolvePath(s.module, words)
	}
	s.use(k)
	s.siblings(last.First, nil)
}

// isLive keeps code that no features turn on from loading modules.
func (s *scanner) isLive() bool { return s.branch.when() != False }

func (s *scanner) use(k mark) {
	s.mark(k)
	s.followMark(s.owner, &s.marks[len(s.marks)-1])
}
