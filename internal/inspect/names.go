package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// reach is what all the variants of a template reached, together.
type reach struct {
	Trace
	given      map[string]*syntax.Macro  // the macros that some variant starts with
	skipped    map[syntax.Directive]bool // the branches that some variant tested and did not take
	validated  map[syntax.Directive]bool // those taken by a variant that expanded to its end
	incomplete bool                      // some expansion stopped early
}

func (r *reach) add(v template.Variant, o *Outcome) {
	if r.given == nil {
		r.given, r.defined = map[string]*syntax.Macro{}, map[string]bool{}
		r.skipped, r.validated = map[syntax.Directive]bool{}, map[syntax.Directive]bool{}
	}
	for _, f := range o.Files {
		r.Enter(f)
	}
	for d, taken := range o.Taken {
		switch {
		case !taken && !r.skipped[d]:
			r.Branch(d, false)
			r.skipped[d] = true
		case taken && !r.validated[d]:
			r.Branch(d, true)
			r.validated[d] = o.Expanded
		}
	}
	for name, defined := range o.defined {
		r.defined[name] = r.defined[name] || defined
	}
	for m := range v.AllMacros() {
		r.given[m.Name] = m
	}
	r.incomplete = r.incomplete || !o.Expanded
}

// names knows what a template says about each name, in live and dead branches alike.
type names struct {
	template *template.Template
	reach    *reach
	*structure
	defines map[string][]syntax.Directive
	macros  map[string]bool // every name that something defines

	macroList    func() []string
	unusedMacros func() []string
	declarations func() map[string][]declaration
	scopes       map[string][]scope // of each file, once declarations has been called
}

// A declaration is a place where WGSL text introduces a name.
type declaration struct {
	node     syntax.Directive
	offset   int
	member   bool // of a struct, or a parameter
	isImport bool
	within   string // the function or struct outside which it means nothing, if that is known
}

// A scope is a function or a struct. It is taken to last until the next, since branches need not balance their braces.
type scope struct {
	name string
	line int
}

func newNames(t *template.Template, r *reach) *names {
	n := &names{
		template: t, reach: r,
		structure: newStructure(t, r.Files), defines: map[string][]syntax.Directive{}, macros: map[string]bool{},
	}
	for _, f := range r.Files {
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
	n.unusedMacros = sync.OnceValue(n.findUnusedMacros)
	n.declarations = sync.OnceValue(n.findDeclarations)
	return n
}

func (n *names) isMacro(name string) bool {
	return n.macros[name] || strings.HasPrefix(name, template.DevicePrefix)
}

// findDeclarations scans the text, since that of a dead branch is never parsed.
func (n *names) findDeclarations() map[string][]declaration {
	found := map[string][]declaration{}
	n.scopes = map[string][]scope{}
	if program := n.template.Linked(); program != nil {
		for name, at := range program.Imports() {
			found[name] = append(found[name], declaration{node: at.File.DirectiveAt(at.Offset), offset: at.Offset, isImport: true})
		}
	}
	for _, f := range n.reach.Files {
		latest := ""
		for d := range f.Directives() {
			if d.Kind() != syntax.Text {
				continue
			}
			text, keyword, isLocal := d.Text(), "", true
			for word, offset := range syntax.Identifiers(text) {
				after := strings.TrimLeft(text[offset+len(word):], " \t")
				switch word {
				case "fn", "let", "const", "override", "struct", "alias":
					keyword, isLocal = word, word == "let"
				case "var": // That of a module has an address space or attributes.
					keyword, isLocal = word, !strings.HasPrefix(after, "<") && !strings.HasSuffix(strings.TrimSpace(text[:offset]), ")")
				case "storage", "uniform", "workgroup", "private", "function", "read", "read_write":
				default:
					declared := declaration{node: d, offset: d.Place().Offset + offset, member: keyword == ""}
					if isLocal {
						declared.within = latest
					} else if keyword == "fn" || keyword == "struct" {
						line, _ := syntax.Place{File: f, Offset: declared.offset}.Line()
						latest, n.scopes[f.Name] = word, append(n.scopes[f.Name], scope{word, line})
					}
					if keyword != "" || strings.HasPrefix(after, ":") && !strings.HasPrefix(after, "::") {
						found[word] = append(found[word], declared)
					}
					keyword, isLocal = "", true
				}
			}
		}
	}
	return found
}

// isOutOfScope reports whether a declaration is plainly local to another function than that of a use.
func (n *names) isOutOfScope(d declaration, use diag.Position) bool {
	scopes := n.scopes[use.File]
	i := sort.Search(len(scopes), func(i int) bool { return scopes[i].line > use.Line })
	first := sort.Search(i, func(i int) bool { return scopes[i].line == use.Line })
	return d.within != "" && i > 0 && scopes[i-1].name != d.within && !slices.Contains(scopes[first:i], scope{d.within, use.Line})
}

// endsWithBraces reports whether a local stands in @if(x) { ... } and is used after that. Unlike #if, that is a scope.
func (n *names) endsWithBraces(d declaration, use diag.Position) bool {
	f := d.node.File
	branch, nested := n.parent(d.node)
	if !f.IsWESL || !nested || d.within == "" || !strings.HasPrefix(f.Text[syntax.SkipTrivia(f.Text, branch.Span().End):], "{") {
		return false
	}
	end := branch.Next().Place().Position()
	return cmp.Or(use.Line-end.Line, use.Column-end.Column) >= 0
}

// guard names the branch that a node is directly in, or returns "".
func (n *names) guard(node syntax.Directive) string {
	if branch, nested := n.parent(node); nested {
		return n.nameBranch(branch)
	}
	return ""
}

func (n *names) nameBranch(branch syntax.Directive) string {
	if branch.Kind() == syntax.Else {
		mark := "#"
		if n.template.IsWESL() {
			mark = "@"
		}
		return "the " + mark + "else of " + diag.Clip(n.head(branch).String())
	}
	return diag.Clip(branch.String())
}

// failedGuard names the branch that kept an expansion from a node, or returns "" if none did.
// That is the outermost one that it did not take, since it never tested those inside.
func (n *names) failedGuard(node syntax.Directive, trace *Trace) string {
	for depth := 0; !trace.Has(node.File) && depth < template.MaxIncludeDepth; depth++ {
		if includers := n.includers[node.File]; includers != nil {
			node = includers[0]
		}
	}
	var failed syntax.Directive
	for branch, nested := n.parent(node); nested && !trace.Taken[branch]; branch, nested = n.parent(branch) {
		failed = branch
	}
	if failed.File == nil {
		return ""
	}
	name := n.nameBranch(failed)
	for earlier := n.head(failed); earlier != failed; earlier = earlier.Next() {
		if trace.Taken[earlier] && (failed.Kind() != syntax.Else || earlier != n.head(failed)) {
			return name + ", and " + n.nameBranch(earlier) + " is taken first"
		}
	}
	return name
}

func lineOf(p syntax.Place) string {
	line, _ := p.Line()
	return fmt.Sprintf("%s:%d", p.File.Name, line)
}

const mostHints = 3

// addHints says why a name might be undeclared in the expansion that left the trace.
func (n *names) addHints(d *diag.Diagnostic, name string, trace *Trace) {
	hints := n.elsewhere(name, d.Position, trace)
	switch near := diag.Nearest(name, n.macroList()); {
	case hints != nil:
		d.Message = withoutGuess(d.Message) // The name is spelt right.
	case n.template.IsWESL(): // It has no macros.
		for _, module := range n.template.Linked().Declaring(name) {
			// The linker's own messages, which have a colon, already say more.
			if module.Name != d.File && !strings.Contains(d.Message, ": ") {
				hints = append(hints, fmt.Sprintf("%s declares %s, but this module does not import it", module.Name, name))
			}
		}
	case strings.HasPrefix(name, template.DevicePrefix):
		hints = []string{"a device defines the DEVICE_ macros: give this one a default under #ifndef, or a value with -D"}
	case near != "":
		hints = []string{"did you mean the macro " + near + "?"}
	case looksLikeMacro(name):
		hints = []string{fmt.Sprintf("if %s is a macro, define it with -D %[1]s=VALUE, or declare it with //#param %[1]s VALUE", name)}
	}
	d.Notes = append(d.Notes, hints[:min(len(hints), mostHints)]...)
}

// elsewhere lists where a name has a meaning for other variants.
func (n *names) elsewhere(name string, use diag.Position, trace *Trace) []string {
	var hints []string
	for _, d := range n.defines[name][:min(len(n.defines[name]), mostHints)] {
		if guard := n.failedGuard(d, trace); guard != "" {
			hints = append(hints, fmt.Sprintf("%s is a macro, defined at %s only under %s", name, lineOf(d.Place()), guard))
		} else {
			hints = append(hints, fmt.Sprintf("%s is a macro, defined at %s, but not in force here", name, lineOf(d.Place())))
		}
	}
	for _, d := range n.declarations()[name] {
		at := syntax.Place{File: d.node.File, Offset: d.offset}
		switch {
		case n.isOutOfScope(d, use) || d.isImport && at.File.Name != use.File:
		case n.endsWithBraces(d, use):
			return []string{fmt.Sprintf("the %s at %s ends with the braces around it: put the condition on the declaration itself", name, lineOf(at))}
		case len(hints) < mostHints: // Naming a guard takes a walk along its chain.
			verb := "declared"
			if d.isImport {
				verb = "imported"
			}
			if guard := n.failedGuard(d.node, trace); guard != "" {
				hints = append(hints, fmt.Sprintf("%s is %s at %s only under %s", name, verb, lineOf(at), guard))
			}
		}
	}
	switch m := n.reach.given[name]; {
	case m == nil:
	case n.template.IsWESL():
		if hints == nil {
			hints = []string{fmt.Sprintf("WESL has no macros: write constants::%s for the value of %[1]s", name)}
		}
	case m.Place.File != nil:
		hints = append(hints, fmt.Sprintf("%s is a macro that %s defines only for other variants", name, lineOf(m.Place)))
	}
	return hints
}

func looksLikeMacro(name string) bool {
	return name == strings.ToUpper(name) && name != strings.ToLower(name)
}
