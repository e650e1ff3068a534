package wgsl

import (
	"maps"
	"math"
	"slices"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// A place is a set of things that can carry attributes.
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

func placeOf(n *node) place {
	switch {
	case n.kind == nFunction:
		return onFunction
	case n.kind == nValue && n.op == tVar:
		return onVar
	case n.kind == nValue && n.op == tOverride:
		return onOverride
	case n.kind == nField:
		return onField
	case n.kind == nParameter || n.kind == nResult:
		return onSignature
	case n.kind >= nBlock:
		return onStatement
	}
	return 0
}

// attributes checks which attributes a node has, and leaves their arguments to whoever needs them.
func (c *checker) attributes(n *node) { c.attributeList(n, n.first) }

func (c *checker) attributeList(n, first *node) {
	for a := first; a != nil && a.kind == nAttribute; a = a.next {
		name := a.name.text
		if endsInComma(c.m.text(a)) {
			c.note(RareSyntax)
		}
		rule, isKnown := attributeRules[name]
		switch count := a.first.count(); {
		case !isKnown && c.hasVendorExtension:
			c.unmodelled(a.first)
		case !isKnown:
			c.errorf(a, "there is no attribute @%s%s", name, diag.Suggest(name, slices.Sorted(maps.Keys(attributeRules))))
		case rule.places&placeOf(n) == 0:
			c.errorf(a, "@%s doesn't belong here", name)
		case count < rule.fewest || count > rule.most:
			// What reads the arguments relies on their number.
			panic(errorAt(a.start, "@%s takes %s, not %d", name, plural(rule.fewest, rule.most, "argument"), count))
		case name == "diagnostic":
			c.note(Diagnostics)
			c.diagnostic(a)
		case n.attribute(name) != a:
			c.errorf(a, "@%s comes twice", name)
		case name == "must_use":
			c.note(Requirements)
		}
	}
}

// attributeNumber is -1 after an error.
func (c *checker) attributeNumber(a *node, least int64) int {
	if a.first.kind != nLiteral {
		c.note(Constants)
	}
	number := c.integerArgument(a.first, "@"+a.name.text, least, constPhase)
	if number > math.MaxInt32 {
		c.concretize(a.first)
	}
	return number
}
