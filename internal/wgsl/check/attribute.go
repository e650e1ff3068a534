package check

import (
	"maps"
	"math"
	"slices"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// A place is a set of the kinds of thing that can carry attributes.
type place uint8

const (
	onFunction place = 1 << iota
	onVar
	onOverride
	onField
	onSignature // a parameter or result
	onStatement
)

var attributeRules = map[string]struct {
	places       place
	fewest, most int
}{
	"compute": {onFunction, 0, 0}, "vertex": {onFunction, 0, 0}, "fragment": {onFunction, 0, 0},
	"workgroup_size": {onFunction, 1, 3}, "subgroup_size": {onFunction, 1, 1}, "must_use": {onFunction, 0, 0},
	"group": {onVar, 1, 1}, "binding": {onVar, 1, 1}, "id": {onOverride, 1, 1},
	"align": {onField, 1, 1}, "size": {onField, 1, 1}, "blend_src": {onField, 1, 1},
	"builtin": {onField | onSignature, 1, 2}, "location": {onField | onSignature, 1, 1},
	"interpolate": {onField | onSignature, 1, 2}, "invariant": {onField | onSignature, 0, 0},
	"diagnostic": {onFunction | onStatement, 2, 2},
}

func placeOf(n *syntax.Node) place {
	switch {
	case n.Kind == syntax.FunctionDecl:
		return onFunction
	case n.Kind == syntax.ValueDecl && n.Op == syntax.Var:
		return onVar
	case n.Kind == syntax.ValueDecl && n.Op == syntax.Override:
		return onOverride
	case n.Kind == syntax.Field:
		return onField
	case n.Kind == syntax.Parameter || n.Kind == syntax.Result:
		return onSignature
	case n.Kind >= syntax.Block:
		return onStatement
	}
	return 0
}

// attributes checks which attributes a node has, and leaves their arguments to whoever needs them.
func (c *checker) attributes(n *syntax.Node) { c.attributeList(n, n.First) }

func (c *checker) attributeList(n, first *syntax.Node) {
	var filters map[string]syntax.Severity
	for a := first; a != nil && a.Kind == syntax.Attribute; a = a.Next {
		name := a.Name.Text
		rule, isKnown := attributeRules[name]
		switch count := a.First.Count(); {
		case !isKnown && c.hasVendorExtension:
			c.unmodelled(a.First)
		case !isKnown:
			c.errorf(a, "there is no attribute @%s%s", name, diag.Suggest(name, slices.Sorted(maps.Keys(attributeRules))))
		case rule.places&placeOf(n) == 0:
			c.errorf(a, "@%s doesn't belong here", name)
		case count < rule.fewest || count > rule.most:
			c.errorf(a, "@%s takes %s, not %d", name, countBetween(rule.fewest, rule.most, "argument"), count)
		case rule.most == 0 && c.Source[a.End-1] == ')':
			c.errorf(a, "@%s takes no parentheses", name)
		case name == "diagnostic":
			if filters == nil {
				filters = map[string]syntax.Severity{}
			}
			c.filter(a, filters)
		case n.Attribute(name) != a:
			c.errorf(a, "@%s comes twice", name)
		}
	}
}

// attributeNumber checks an attribute's constant integer, and returns it, or -1 after an error.
func (c *checker) attributeNumber(a *syntax.Node, least int64) int {
	if a.First == nil {
		return -1
	}
	number := c.integerArgument(a.First, "@"+a.Name.Text, least, ConstPhase)
	if number > math.MaxInt32 {
		c.concretize(a.First)
	}
	return number
}
