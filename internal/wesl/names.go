package wesl

import (
	"slices"
	"strconv"

	"github.com/prewgsl/prewgsl/internal/diag"
	source "github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// A contest is for one spelling. An item loses it, and takes a numbered name, only under the features
// for which something with a better claim is in the code too.
type contest struct {
	items []*item
	// outside holds where some module uses the spelling and means no item by it, as with WGSL's own min.
	outside Condition
}

func (l *linker) emitted(it *item) Condition { return l.and(it.reached, it.declared) }

// chooseNames gives each item and local a name under which it means the same in one scope as it did in its module.
func (l *linker) chooseNames() {
	contests := make(map[string]*contest, len(l.items))
	inOrder := make([]contest, 0, len(l.items))
	for i, it := range l.items {
		switch c := contests[it.spelling]; {
		case it.name == "":
		case c == nil:
			inOrder = append(inOrder, contest{items: l.items[i : i+1 : i+1]})
			contests[it.spelling] = &inOrder[len(inOrder)-1]
		default:
			c.items = append(c.items, it)
		}
	}
	for _, from := range l.items {
		for _, d := range from.declarations {
			marks := l.marksOf(d)
			for i := range marks {
				l.noteUnresolved(from, &marks[i], contests)
			}
		}
	}
	for _, known := range l.hiding {
		if known.spelling == known.name.Text {
			known.spelling = l.freshName(known.spelling, known.spelling)
		}
	}
	for i := range inOrder {
		l.decide(&inOrder[i])
	}
}

// noteUnresolved deals with the meanings of a mark that are no item.
func (l *linker) noteUnresolved(from *item, k *mark, contests map[string]*contest) {
	for i := range k.meanings {
		switch found := &k.meanings[i]; {
		case found.err != nil:
			span := k.Span
			l.fail(l.where(from, k, found), func() *diag.Diagnostic { return found.err(span) })
		case found.item == nil:
			if c := contests[from.module.file.Text[k.Start:k.End]]; c != nil {
				l.claimFromOutside(c, from.module, k.Span, l.where(from, k, found))
			}
		}
	}
}

// where is the condition under which a mark is in the code with the given meaning.
func (l *linker) where(from *item, k *mark, found *meaning) Condition {
	return l.and(from.reached, l.and(l.global(k), found.when))
}

// claimFromOutside keeps the items of other modules from capturing a name that m does not declare or import.
func (l *linker) claimFromOutside(c *contest, m *module, use syntax.Span, when Condition) {
	for _, it := range c.items {
		if l.charge(1); it.module == m && it.name == it.spelling {
			continue
		}
		if !it.isFixed {
			c.outside = l.or(c.outside, when)
			continue
		}
		l.fail(l.and(when, l.emitted(it)), func() *diag.Diagnostic {
			if check.PredeclaredNames()[it.name] != nil {
				return m.errorf(use, "WGSL's own %s would be hidden by the %s, which keeps its name: rename that", it.name, it.describe())
			}
			return undeclaredName(m, use, it.name, "undeclared name "+it.name+": this module does not import the "+it.describe())
		})
	}
}

func (l *linker) decide(c *contest) {
	rank := func(it *item) int {
		switch {
		case it.isFixed:
			return 0
		case it.module == l.root:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(c.items, func(a, b *item) int { return rank(a) - rank(b) })
	taken := c.outside
	for i, it := range c.items {
		emitted := l.emitted(it)
		if it.isFixed {
			for _, other := range c.items[:i] {
				l.fail(l.and(l.emitted(other), emitted), func() *diag.Diagnostic { return clash(it, other) })
			}
		} else if l.and(taken, emitted) != False {
			it.renamed, it.fallback = taken, l.freshName(it.spelling, it.path())
		}
		taken = l.or(taken, emitted)
	}
}

// freshName returns a numbered name that no module has. Messages will say original for it.
func (l *linker) freshName(stem, original string) string {
	if l.numbered == nil {
		l.numbered = map[string]bool{}
		for _, m := range l.modules {
			for _, name := range m.tree.Names {
				if name.Text != "" && source.IsDigit(name.Text[len(name.Text)-1]) {
					l.numbered[name.Text] = true
				}
			}
		}
	}
	for {
		name := stem + strconv.Itoa(l.counters[stem])
		if l.counters[stem]++; !l.numbered[name] {
			l.numbered[name], l.originals[name] = true, original
			return name
		}
	}
}

// hostDeclaration returns the declaration by which the host knows a fixed item, and what sort it is.
func (it *item) hostDeclaration() (name *syntax.Node, noun string) {
	d := it.declarations[slices.IndexFunc(it.declarations, func(d *declaration) bool { return isHostVisible(d.Node) })]
	switch name = d.Child(syntax.DeclaredName); {
	case d.Kind == syntax.FunctionDecl:
		return name, "entry point"
	case d.Op == syntax.Override:
		return name, "override"
	}
	return name, "binding"
}

func (it *item) describe() string {
	name, noun := it.hostDeclaration()
	return noun + " at " + it.module.lineOf(name)
}

func clash(it, other *item) *diag.Diagnostic {
	name, noun := it.hostDeclaration()
	d := it.module.place(name.Start).Errorf("the %s %s clashes with the %s", noun, it.name, other.describe())
	d.Notes = []string{"entry points, bindings and overrides keep their names for the host, so rename one of the two"}
	return d
}
