package inspect

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// reach is what all the variants of a template reached, together.
type reach struct {
	Trace
	given      map[string]*syntax.Macro // the macros that some variant starts with
	incomplete bool                     // some expansion stopped early
}

func (r *reach) add(v template.Variant, o *Outcome) {
	if r.given == nil {
		r.given, r.defined = map[string]*syntax.Macro{}, map[string]bool{}
	}
	for _, f := range o.Files {
		r.Enter(f)
	}
	for d, taken := range o.Taken {
		r.Branch(d, taken)
	}
	for name, defined := range o.defined {
		r.defined[name] = r.defined[name] || defined
	}
	for m := range v.AllMacros() {
		r.given[m.Name] = m
	}
	r.incomplete = r.incomplete || !o.Expanded
}

// Outline says how a file's directives nest.
type Outline struct {
	// Parent is the branch or loop that each node is in, or -1.
	Parent []int
	// Head is the #if of each #elif and #else, and for any other node its own index.
	Head []int
}

// OutlineOf returns the outline of f.
func OutlineOf(f *syntax.File) Outline {
	o := Outline{make([]int, f.Len()), make([]int, f.Len())}
	current := -1
	for d := range f.Directives() {
		i := d.Index
		o.Parent[i], o.Head[i] = current, i
		switch d.Kind() {
		case syntax.If, syntax.Ifdef, syntax.Ifndef, syntax.For:
			current = i
		case syntax.Elif, syntax.Else:
			o.Parent[i], o.Head[i], current = o.Parent[current], o.Head[current], i
		case syntax.Endif, syntax.Endfor:
			current = o.Parent[current]
			o.Parent[i] = current
		}
	}
	return o
}

// names knows what a template says about each name, in live and dead branches alike.
type names struct {
	template *template.Template
	reach    *reach
	outlines map[*syntax.File]Outline
	defines  map[string][]syntax.Directive
	macros   map[string]bool // every name that something defines

	macroList    func() []string
	declarations func() map[string][]declaration
}

// A declaration is a place where WGSL text introduces a name.
type declaration struct {
	node   syntax.Directive
	offset int
	member bool // of a struct, or a parameter
}

func newNames(t *template.Template, r *reach) *names {
	n := &names{
		template: t, reach: r,
		outlines: map[*syntax.File]Outline{}, defines: map[string][]syntax.Directive{}, macros: map[string]bool{},
	}
	for _, f := range r.Files {
		n.outlines[f] = OutlineOf(f)
		for d := range f.Directives() {
			if m := d.Macro(); m != nil {
				n.defines[m.Name], n.macros[m.Name] = append(n.defines[m.Name], d), true
			}
		}
	}
	for name := range r.given {
		n.macros[name] = true
	}
	for name, defined := range r.defined {
		n.macros[name] = n.macros[name] || defined
	}
	declared := []string{}
	for _, axis := range t.Axes() {
		declared = append(declared, axis.MacroNames()...)
	}
	for _, derivation := range t.Derivations() {
		declared = append(declared, derivation.Defines...)
	}
	for _, name := range declared {
		n.macros[name] = true
	}
	maps.DeleteFunc(n.macros, func(_ string, defined bool) bool { return !defined })
	n.macroList = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(n.macros)) })
	n.declarations = sync.OnceValue(n.findDeclarations)
	return n
}

func (n *names) isMacro(name string) bool {
	return n.macros[name] || strings.HasPrefix(name, template.DevicePrefix)
}

// findDeclarations scans the text, since that of a dead branch is never parsed.
func (n *names) findDeclarations() map[string][]declaration {
	found := map[string][]declaration{}
	for _, f := range n.reach.Files {
		for d := range f.Directives() {
			if d.Kind() != syntax.Text {
				continue
			}
			text, expecting := d.Text(), false
			for word, offset := range syntax.Identifiers(text) {
				switch word {
				case "fn", "var", "let", "const", "override", "struct", "alias":
					expecting = true
				case "storage", "uniform", "workgroup", "private", "function", "read", "read_write":
				default:
					if expecting || strings.HasPrefix(strings.TrimLeft(text[offset+len(word):], " \t"), ":") {
						found[word] = append(found[word], declaration{d, d.Place().Offset + offset, !expecting})
					}
					expecting = false
				}
			}
		}
	}
	return found
}

// guard names the branch that a node is in, or returns "".
func (n *names) guard(node syntax.Directive) string {
	outline := n.outlines[node.File]
	parent := outline.Parent[node.Index]
	if parent < 0 {
		return ""
	}
	branch := syntax.Directive{File: node.File, Index: parent}
	if branch.Kind() == syntax.Else {
		return "the #else of " + diag.Clip(syntax.Directive{File: node.File, Index: outline.Head[parent]}.String())
	}
	return diag.Clip(branch.String())
}

func lineOf(p syntax.Place) string {
	line, _ := p.Line()
	return fmt.Sprintf("%s:%d", p.File.Name, line)
}

// addHints says why a name might be undeclared.
func (n *names) addHints(d *diag.Diagnostic, name string) {
	const most = 3
	hints := n.elsewhere(name)
	switch near := diag.Nearest(name, n.macroList()); {
	case hints != nil:
		d.Message, _, _ = strings.Cut(d.Message, " (did you mean") // The name is spelt right.
	case strings.HasPrefix(name, template.DevicePrefix):
		hints = []string{"a device defines the DEVICE_ macros: give this one a default under #ifndef, or a value with -D"}
	case near != "":
		hints = []string{"did you mean the macro " + near + "?"}
	case looksLikeMacro(name):
		hints = []string{fmt.Sprintf("if %s is a macro, define it with -D %[1]s=VALUE, or declare it with //#param %[1]s VALUE", name)}
	}
	d.Notes = append(d.Notes, hints[:min(len(hints), most)]...)
}

// elsewhere lists where a name has a meaning for other variants.
func (n *names) elsewhere(name string) []string {
	var hints []string
	for _, d := range n.defines[name] {
		if guard := n.guard(d); guard != "" {
			hints = append(hints, fmt.Sprintf("%s is a macro, defined at %s only under %s", name, lineOf(d.Place()), guard))
		} else {
			hints = append(hints, fmt.Sprintf("%s is a macro, defined at %s, but not in force here", name, lineOf(d.Place())))
		}
	}
	for _, d := range n.declarations()[name] {
		if guard := n.guard(d.node); guard != "" {
			at := syntax.Place{File: d.node.File, Offset: d.offset}
			hints = append(hints, fmt.Sprintf("%s is declared at %s only under %s", name, lineOf(at), guard))
		}
	}
	if m := n.reach.given[name]; m != nil && m.Place.File != nil {
		hints = append(hints, fmt.Sprintf("%s is a macro that %s defines only for other variants", name, lineOf(m.Place)))
	}
	return hints
}

func looksLikeMacro(name string) bool {
	return name == strings.ToUpper(name) && name != strings.ToLower(name)
}
