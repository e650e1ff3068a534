package wesl

import (
	"cmp"
	"iter"
	"slices"

	source "github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// outline lists the branches that can change the code. It also lays them over each module's text as the
// directives of a template, so that what explains and reports on templates needs to know nothing of WESL.
func (l *linker) outline() {
	for _, m := range l.modules {
		all := slices.DeleteFunc(m.branches, func(b *branch) bool { return !b.matters })
		slices.SortFunc(all, func(a, b *branch) int { return cmp.Compare(a.attribute.Start, b.attribute.Start) })
		o := source.NewOutliner(m.file, len(all))
		var open []*branch
		closeUntil := func(kept ...*branch) {
			for ; len(open) > 0 && !slices.Contains(kept, open[len(open)-1]); open = open[:len(open)-1] {
				o.End(int(open[len(open)-1].extent.End))
			}
		}
		for _, b := range all {
			closeUntil(b.parent, b.previous)
			tested := l.and(b.owner.reached, b.parent.when())
			if b.previous != nil {
				open, tested = open[:len(open)-1], l.and(tested, b.previous.settled.Not())
			}
			open = append(open, b)
			d := o.Branch(b.kind(), spanOf(b.attribute.Span), spanOf(conditionOf(b.attribute)))
			l.Branches = append(l.Branches, Branch{d, featuresOf(m.file, b.attribute), tested, l.and(b.owner.reached, b.present), b.test})
		}
		closeUntil()
		o.Finish()
	}
}

func spanOf(s syntax.Span) source.Span { return source.Span{Start: int(s.Start), End: int(s.End)} }

// kind is If for an @elif or @else that follows no @if, which a lenient link lets pass.
func (b *branch) kind() source.Kind {
	if b.previous == nil {
		return source.If
	}
	return source.KindOf(b.attribute.Name.Text)
}

func conditionOf(attribute *syntax.Node) syntax.Span {
	if attribute.First == nil {
		return syntax.Point(attribute.End)
	}
	return attribute.First.Span
}

func featuresOf(file *source.File, attribute *syntax.Node) (features []source.Test) {
	attribute.Walk(func(n *syntax.Node) bool {
		if n.Kind == syntax.IdentExpr {
			features = append(features, source.Test{Name: n.Name.Text, Place: source.Place{File: file, Offset: int(n.Start)}})
		}
		return true
	})
	return features
}

// Declaring lists the modules that declare a name at their top level, under any features.
func (p *Program) Declaring(name string) (modules []*source.File) {
	for i, tree := range p.trees {
		wanted, isFound := tree.NameOf(name), false
		tree.Root.Walk(func(n *syntax.Node) bool {
			if declared := n.Child(syntax.DeclaredName); declared != nil && declared.Name == wanted {
				isFound = true
			}
			return wanted != nil && (n.Kind == syntax.Module || n.Kind == syntax.Group)
		})
		if isFound {
			modules = append(modules, p.Modules[i])
		}
	}
	return modules
}

// Imports yields each name that an import of some module brings into scope, under any features, and where it stands.
func (p *Program) Imports() iter.Seq2[string, source.Place] {
	return func(yield func(string, source.Place) bool) {
		goesOn := true
		for i, tree := range p.trees {
			tree.Root.Walk(func(n *syntax.Node) bool {
				switch n.Kind {
				case syntax.Module, syntax.Group, syntax.Import, syntax.ImportPath, syntax.ImportList:
					return true
				case syntax.Word, syntax.DeclaredName:
					// A path ends in its name, its alias or a list.
					goesOn = goesOn && (n.Next != nil || yield(n.Name.Text, source.Place{File: p.Modules[i], Offset: int(n.Start)}))
				}
				return false
			})
		}
	}
}

// OtherFeatures lists what the modules test anywhere, even in code that the root can't reach.
func (p *Program) OtherFeatures() (features []source.Test) {
	for i, tree := range p.trees {
		tree.Root.Walk(func(n *syntax.Node) bool {
			if n.IsCondition() {
				features = append(features, featuresOf(p.Modules[i], n)...)
			}
			return !n.IsExpression()
		})
	}
	return features
}
