package instrument

import (
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl/lower"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// checkIndices passes each index through a function that compares it with the length.
func (p *pass) checkIndices() lower.Rule {
	containers := map[*syntax.Node]*syntax.Node{}
	for _, s := range p.Kept() {
		s.Decl.Walk(func(n *syntax.Node) bool {
			// The checker has compared a constant index with any length that is constant.
			if n.Kind == syntax.IndexExpr && (!p.IsConstant(n.Second()) || p.container(n).Count == 0) && !p.isWaived(n, "bounds") {
				containers[n.Second()] = n
			}
			return p.options.Bounds && !p.IsConstant(n)
		})
	}
	return func(index *syntax.Node) bool {
		n := containers[index]
		if n == nil {
			return false
		}
		var length any = p.container(n).Count
		if p.container(n).Count == 0 {
			length = []any{"arrayLength(&", p.pathOf(n.First).reference(), ")"}
		}
		p.Print(p.runtime("index"), "(u32(")
		p.Plain(index)
		p.Print("), ", length, ", ", p.addSite(n, site{kind: indexSite, text: p.spell(n.First)}), ")")
		return true
	}
}

// spell names what an expression indexes. It leaves out the & and * of pointers, most of which lowering wrote.
func (p *pass) spell(n *syntax.Node) string {
	switch {
	case n.Kind == syntax.ParenExpr && n.First.Kind != syntax.BinaryExpr,
		n.Kind == syntax.UnaryExpr && strings.ContainsAny(n.Op.String(), "&*"):
		return p.spell(n.First)
	case n.Kind == syntax.MemberExpr:
		return p.spell(n.First) + "." + n.Name.Text
	case n.Kind == syntax.IndexExpr:
		return p.spell(n.First) + "[" + p.Excerpt(n.Second()) + "]"
	}
	return p.Excerpt(n)
}

// container is the type that an expression indexes.
func (p *pass) container(n *syntax.Node) *types.Type { return types.Pointee(p.TypeOf(n.First)) }
