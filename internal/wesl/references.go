package wesl

import (
	"cmp"
	"slices"

	"github.com/prewgsl/prewgsl/internal/diag"
	source "github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// A Reference is one word of a module that names something: a use, a declared name, or a segment of a path or an import.
type Reference struct {
	source.Span
	// Targets holds what it names under any features. It is empty for WGSL's own names, the host's constants and mistakes.
	Targets []Target
}

// A Target is the name in a declaration. For a module it is the empty range at the start of its file.
type Target struct {
	File *source.File
	source.Span
}

// References are those of one module, in the order of the source.
type References []Reference

// At returns the targets of the word that touches an offset.
func (all References) At(offset int) []Target {
	i, _ := slices.BinarySearchFunc(all, offset, func(r Reference, offset int) int { return cmp.Compare(r.End, offset) })
	if i == len(all) || all[i].Start > offset {
		return nil
	}
	return all[i].Targets
}

// Resolve finds what each name in a module refers to, for an editor. It takes the arguments of [Link], but reads only
// the modules that this one names, and carries on past mistakes in them. Members of structs need types, and are left out.
func Resolve(files Files, name string, packages []string) (all References, err *diag.Diagnostic) {
	defer catch(&err)
	l := newLinker(files, name, packages, true)
	defer l.release()
	m, whole := l.root, l.root.self.declarations[0]
	add := func(word syntax.Span, targets []Target) {
		l.charge(len(targets))
		all = append(all, Reference{spanOf(word), targets})
	}
	l.scan(m.self, whole)
	for i := range l.marks {
		if k := &l.marks[i]; k.local != nil || k.meanings != nil {
			// The mark of a path covers all of it, and its last word names the item.
			start := k.End
			for start > k.Start && source.InWord(m.file.Text[start-1]) {
				start--
			}
			add(syntax.Span{Start: start, End: k.End}, append(m.localTargets(k), targetsOf(k.meanings)...))
		}
	}
	var visitImport func(n *syntax.Node, words []*syntax.Node)
	visitImport = func(n *syntax.Node, words []*syntax.Node) {
		for child := range n.Children() {
			switch child.Kind {
			case syntax.Word:
				words = append(slices.Clip(words), child)
				add(child.Span, l.pathTargets(m, words, child.Next == nil || child.Next.Kind == syntax.DeclaredName))
			case syntax.DeclaredName:
				add(child.Span, l.pathTargets(m, words, true))
			case syntax.ImportPath, syntax.ImportList:
				visitImport(child, words)
			}
		}
	}
	m.tree.Root.Walk(func(n *syntax.Node) bool {
		switch n.Kind {
		case syntax.Import:
			visitImport(n, nil)
		case syntax.PathExpr:
			words := slices.Collect(n.Children())
			for i, word := range words[:len(words)-1] {
				add(word.Span, l.moduleTargets(m, words[:i+1]))
			}
		}
		return true
	})
	slices.SortFunc(all, func(a, b Reference) int { return cmp.Compare(a.Start, b.Start) })
	return all, nil
}

func (m *module) target(declaredName *syntax.Node) Target {
	return Target{m.file, spanOf(m.tree.NameSpan(declaredName))}
}

// localTargets lists the locals that a mark can mean, which end at the first that has no condition.
func (m *module) localTargets(k *mark) (targets []Target) {
	for own := k.local; own != nil; own = own.hidden {
		if targets = append(targets, m.target(own.declared)); !own.isConditional || own.declared.Start == k.Start {
			break
		}
	}
	return targets
}

func targetsOf(meanings []meaning) (targets []Target) {
	for _, found := range meanings {
		if found.item != nil {
			for _, d := range found.item.declarations {
				targets = append(targets, found.item.module.target(d.Child(syntax.DeclaredName)))
			}
		}
	}
	return targets
}

// pathTargets returns what the start of an import's path names: an item if it may be one, and otherwise a module.
func (l *linker) pathTargets(m *module, words []*syntax.Node, mayBeItem bool) []Target {
	if mayBeItem {
		if targets := targetsOf(l.follow(m, words)); targets != nil {
			return targets
		}
	}
	at, rest, err := l.start(m, words)
	if err != nil {
		return nil
	}
	if found := l.find(at.below(rest...)).module; found != nil {
		return []Target{{File: found.file}}
	}
	return nil
}

// moduleTargets returns the module that the start of a path in the code names.
func (l *linker) moduleTargets(m *module, words []*syntax.Node) (targets []Target) {
	imports := m.importsOf(words[0].Name)
	for _, imp := range imports {
		targets = append(targets, l.pathTargets(m, imp.last.path(words[1:]), false)...)
	}
	if imports == nil {
		return l.pathTargets(m, words, false)
	}
	return targets
}
