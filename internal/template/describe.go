package template

import (
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// Declares reports whether the template has any declarations. WESL's features declare themselves.
func (t *Template) Declares() bool { return len(t.lines) > 0 || t.IsWESL() }

// Derivation is what a //#derive line reads and what it may define.
type Derivation struct{ Reads, Defines []string }

// Derivations describes the //#derive lines.
func (t *Template) Derivations() []Derivation {
	var all []Derivation
	for _, r := range t.derives {
		var d Derivation
		for _, test := range r.condition.Tests(syntax.Place{}) {
			d.Reads = append(d.Reads, test.Name)
		}
		for _, p := range r.patterns {
			d.Reads = append(d.Reads, p.names...)
			d.Defines = append(d.Defines, p.text[:syntax.WordEnd(p.text, 0)])
		}
		all = append(all, d)
	}
	return all
}

// MacroNames returns the names that some value of the axis defines, as far as its own line tells.
func (a *Axis) MacroNames() []string {
	var names []string
	for _, macros := range a.macros {
		for _, m := range macros {
			names = append(names, m.Name)
		}
	}
	return names
}
