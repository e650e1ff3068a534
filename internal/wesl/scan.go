package wesl

import (
	"slices"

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
	// rivals are the locals of the function around a use, by name. One could hide what the use is rewritten to.
	rivals map[string]*localName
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
	spelling string
	scope    syntax.Span // from the start of the first one's scope to the end of the last one's
}

// A scanner marks one declaration.
type scanner struct {
	*linker
	module *module
	owner  *item
	branch *branch

	isLocal    bool
	locals     map[string]*localName // of the function at hand
	parameters []*local
	inScope    []*local // by the ID of a name
	stack      []*local
}

func (l *linker) scan(owner *item, d *declaration) {
	m := owner.module
	if m.inScope == nil {
		m.inScope = make([]*local, len(m.names))
	}
	s := scanner{linker: l, module: m, owner: owner, branch: d.branch, inScope: m.inScope}
	d.branch.use()
	// Real code has a mark for about every 12 bytes. The declarations share a few large arrays.
	if expected := int(d.End-d.Start) / 12; cap(l.marks) < expected {
		l.marks = make([]mark, 0, max(expected, 64))
	}
	s.node(d.Node, True)
	d.marks, l.marks = slices.Clip(l.marks), l.marks[len(l.marks):]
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
		own = &local{localName: s.localName(name.Name, n.End), declared: name, visible: holds, isConditional: holds != True}
		s.mark(mark{Span: span, local: own})
	} else {
		s.mark(mark{Span: span, meanings: []meaning{{when: True, item: s.module.names[name.Name.ID].item}}})
	}
	s.siblings(name.First, nil)
	s.isLocal = s.isLocal || n.Kind == syntax.FunctionDecl
	s.siblings(name.Next, end)
	return own
}

func (s *scanner) localName(name *syntax.Name, from int32) *localName {
	known := s.locals[name.Text]
	if known == nil {
		known = &localName{name.Text, syntax.Point(from)}
		s.locals[name.Text] = known
	}
	return known
}

// function scans a function. Its parameters are in scope only in its body.
func (s *scanner) function(n *syntax.Node) {
	body := n.Child(syntax.Block)
	s.locals, s.parameters = map[string]*localName{}, s.parameters[:0]
	s.named(n, body, True)
	for _, parameter := range s.parameters {
		s.enter(parameter)
	}
	s.node(body, True)
	s.leave(0, n.End)
	s.isLocal, s.locals = false, nil
}

func (s *scanner) enter(own *local) {
	slot := &s.inScope[own.declared.Name.ID]
	if own.hidden = *slot; own.hidden != nil {
		own.visible = s.or(own.hidden.visible, own.visible)
	}
	*slot, s.stack = own, append(s.stack, own)
}

func (s *scanner) leave(depth int, end int32) {
	for _, own := range slices.Backward(s.stack[depth:]) {
		s.inScope[own.declared.Name.ID], own.scope.End = own.hidden, end
	}
	s.stack = s.stack[:depth]
}

func (s *scanner) identifier(n *syntax.Node) {
	k := mark{Span: s.module.tree.NameSpan(n), local: s.inScope[n.Name.ID]}
	if (k.local == nil || k.local.visible != True) && s.isLive() {
		k.meanings = s.resolveName(s.module, n.Name)
	}
	s.use(k)
}

func (s *scanner) path(n *syntax.Node) {
	words := slices.Collect(n.Children())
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
	k.rivals = s.locals
	s.mark(k)
}
