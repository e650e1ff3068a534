package lower

import (
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// outlineConditions moves the right side of && and || into a function of its own, behind an if,
// where it has an effect. A call can stand wherever the operator stood, even in the head of a
// loop, and it keeps the order of evaluation.
func outlineConditions(w *writer, _ Target) rule {
	o := &outliner{writer: w}
	return o.rewrite
}

type outliner struct {
	*writer
	// isInside says that the writer has come to the new functions, where a local var is a pointer.
	isInside bool
}

func (o *outliner) rewrite(n *syntax.Node) bool {
	switch {
	case o.isInside && o.IsConstant(n):
		// It may name a local const.
		o.write(o.literal(o.ValueOf(n)))
	case n.Kind == syntax.BinaryExpr && n.Op.Precedence() == syntax.Logical && o.hasEffect(n.Second()):
		o.outline(n)
	case o.isInside && o.isLocal(n) && o.SymbolOf(n).Kind == check.VarSymbol:
		o.print("(*", o.name(o.SymbolOf(n)), ")")
	case o.isInside && o.isBuiltinMember(n):
		o.write(o.memberName(n))
	default:
		return false
	}
	return true
}

func (m *Module) isLocal(n *syntax.Node) bool {
	return n.Kind == syntax.IdentExpr && m.SymbolOf(n) != nil && m.SymbolOf(n).Owner != nil
}

// isBuiltinMember finds r.exp and the like. The type of r has no name, so only the member can be passed.
func (m *Module) isBuiltinMember(n *syntax.Node) bool {
	return n.Kind == syntax.MemberExpr && m.TypeOf(n.First).IsBuiltinStruct() && m.isLocal(n.First.WithoutParens())
}

func (o *outliner) memberName(n *syntax.Node) string {
	return o.local(o.name(o.SymbolOf(n.First.WithoutParens())) + "_" + n.Name.Text)
}

func (o *outliner) outline(n *syntax.Node) {
	base, test, decided := "and_then", "!", "false"
	if n.Op == syntax.OrOr {
		base, test, decided = "or_else", "", "true"
	}
	name, left := o.fresh(base), o.local("left")
	parameters, arguments := o.captures(n.Second())
	o.print(name, "(", n.First, arguments, ")")
	o.later(func() {
		o.isInside = true
		o.print(o.filtersAround(n), "fn ", name, "(", left, ": bool", parameters, ") -> bool {\n",
			"    if ", test, left, " { return ", decided, "; }\n",
			"    return ", n.Second(), ";\n}\n")
	})
}

// captures lists the locals that an expression uses, as parameters and as the arguments for them.
func (o *outliner) captures(expression *syntax.Node) (parameters, arguments []any) {
	seen := map[string]bool{}
	capture := func(name string, declared, passed []any) {
		if !seen[name] {
			seen[name] = true
			parameters = append(parameters, ", ", name, ": ", declared)
			arguments = append(arguments, ", ", passed)
		}
	}
	expression.Walk(func(n *syntax.Node) bool {
		switch {
		case o.IsConstant(n):
		case o.isBuiltinMember(n):
			capture(o.memberName(n), []any{o.TypeOf(n)}, []any{n})
		case o.isLocal(n) && o.SymbolOf(n).Kind == check.VarSymbol:
			capture(o.name(o.SymbolOf(n)), []any{"ptr<function, ", o.SymbolOf(n).Type, ">"}, []any{"&", n})
		case o.isLocal(n):
			capture(o.name(o.SymbolOf(n)), []any{o.SymbolOf(n).Type}, []any{n})
		default:
			return true
		}
		return false
	})
	return parameters, arguments
}

// filtersAround lists the @diagnostic attributes that apply to a node, for a new function that takes
// over its code. A function can have only one for each rule, so the innermost wins.
func (w *writer) filtersAround(n *syntax.Node) []any {
	if w.has&Diagnostics == 0 {
		return nil
	}
	var filters []any
	places := map[string]int{}
	w.Root.Walk(func(outer *syntax.Node) bool {
		if outer.Start > n.Start || outer.End < n.End {
			return false
		}
		for a := range outer.First.Onwards() {
			if a.Kind != syntax.Attribute || a.Name.Text != "diagnostic" {
				continue
			}
			_, rule, _ := strings.Cut(w.Text(a), ",")
			rule = strings.Trim(rule, " \t\r\n,)")
			if _, isSeen := places[rule]; !isSeen {
				places[rule], filters = len(filters), append(filters, nil)
			}
			filters[places[rule]] = []any{a, " "}
		}
		return true
	})
	return filters
}
