package wesl

import (
	"io/fs"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	source "github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

// constantsPackage holds the values that the host gives, unless a real package has its name.
const constantsPackage = "constants"

// A meaning is what a name or a path stands for under a condition. With neither an item nor an error,
// no module declares it: it is WGSL's own, or a mistake for the checker to report.
type meaning struct {
	when Condition
	item *item
	// err is given the range of the use.
	err func(use syntax.Span) *diag.Diagnostic
}

var undeclared = []meaning{{when: True}}

// resolveName returns the meanings of a name at the top of a module.
func (l *linker) resolveName(m *module, name *syntax.Name) []meaning {
	if m.names[name.ID] == (scopeEntry{}) {
		return undeclared
	}
	entry := l.useOf(m, name)
	if entry.meanings != nil {
		return entry.meanings
	}
	var all []meaning
	bound := False
	if it := l.item(m, name); it != nil {
		l.useBranches(it)
		all, bound = l.addMeaning(all, True, meaning{when: it.declared, item: it}), it.declared
	}
	all, bound = l.throughImports(m, name, nil, all, bound)
	entry.meanings = l.addMeaning(all, True, meaning{when: bound.Not()})
	return entry.meanings
}

// resolvePath returns the meanings of a path in the code, which may start at an imported module.
func (l *linker) resolvePath(m *module, words []*syntax.Node) []meaning {
	all, bound := l.throughImports(m, words[0].Name, words[1:], nil, False)
	if bound != True {
		for _, found := range l.follow(m, words) {
			all = l.addMeaning(all, bound.Not(), found)
		}
	}
	return all
}

// throughImports adds the meanings that imports give to a name and the rest of its path. Bound says
// where the name has a meaning so far.
func (l *linker) throughImports(m *module, name *syntax.Name, rest []*syntax.Node, all []meaning, bound Condition) ([]meaning, Condition) {
	for _, imp := range m.importsOf(name) {
		when := imp.branch.when()
		if imp.branch.use(); when == False {
			continue
		}
		for _, found := range l.follow(m, imp.last.path(rest)) {
			for _, earlier := range all {
				if l.charge(1); earlier.item != nil && found.item != nil && earlier.item != found.item {
					all = l.addMeaning(all, l.and(when, found.when), meaning{when: earlier.when, err: func(syntax.Span) *diag.Diagnostic {
						if earlier.item.module == m {
							return m.errorf(imp.last.Span, "this module declares %s too: import this one under another name, with as", name.Text)
						}
						return m.errorf(imp.last.Span, "%s already means %s here: import this one under another name, with as", name.Text, earlier.item.path())
					}})
				}
			}
			all = l.addMeaning(all, l.and(bound.Not(), when), found)
		}
		bound = l.or(bound, when)
	}
	return all, bound
}

// addMeaning adds a meaning under a further condition, unless that rules it out.
func (l *linker) addMeaning(all []meaning, when Condition, found meaning) []meaning {
	if found.when = l.and(when, found.when); found.when == False {
		return all
	}
	return append(all, found)
}

func failing(diagnose func() *diag.Diagnostic) []meaning {
	return []meaning{{when: True, err: func(syntax.Span) *diag.Diagnostic { return diagnose() }}}
}

// start returns where a path starts, and the words after that. If there is no such place, it returns the error.
func (l *linker) start(m *module, words []*syntax.Node) (at location, rest []*syntax.Node, err func() *diag.Diagnostic) {
	first := words[0]
	switch name := first.Name.Text; {
	case len(words) > source.MaxNesting:
		refuse(m.errorf(first.Span, "the path is longer than the limit of %d names", source.MaxNesting))
	case name == "super":
		for at = m.at; len(words) > 0 && words[0].Name.Text == "super"; words = words[1:] {
			if len(at.segments) == 0 {
				return at, nil, func() *diag.Diagnostic {
					d := m.errorf(words[0].Span, "this super leads out of the package, whose folder is %s", m.at.roots[0])
					d.Notes = []string{"the package is the folder of the nearest " + ManifestName + ", or the one that -I package=DIR names"}
					return d
				}
			}
			at.segments = at.segments[:len(at.segments)-1]
		}
		return at, words, nil
	case name == "package":
		at.pkg = m.at.pkg
	default:
		if at.pkg = l.dependency(m.at.pkg, name); at.pkg == nil {
			return at, nil, func() *diag.Diagnostic { return l.unknownPackage(m.at.pkg, name, m.place(first.Start)) }
		}
	}
	at.roots = at.pkg.roots
	return at, words[1:], nil
}

// follow returns the meanings of a whole path, as written in m.
func (l *linker) follow(m *module, words []*syntax.Node) []meaning {
	l.charge(workOutput * len(words))
	last := words[len(words)-1]
	name := last.Name.Text
	at, rest, err := l.start(m, words)
	switch {
	case err != nil && len(words) == 2 && words[0].Name.Text == constantsPackage:
		return []meaning{{when: True, item: l.constant(name)}}
	case err != nil:
		return failing(err)
	case len(rest) == 0:
		return failing(func() *diag.Diagnostic { return notAnItem(m, last, "package") })
	}
	at = at.below(rest[:len(rest)-1]...)
	found := l.find(at)
	if found.err != nil {
		return failing(func() *diag.Diagnostic { return new(*found.err) })
	}
	if found.module != nil {
		if it := l.item(found.module, found.module.tree.NameOf(name)); it != nil {
			l.useBranches(it)
			all := []meaning{{when: it.declared, item: it}}
			if it.declared == True {
				return all
			}
			return append(all, meaning{when: it.declared.Not(), err: func(use syntax.Span) *diag.Diagnostic {
				return undeclaredName(m, use, name, "undeclared name "+name+": "+found.module.file.Name+" declares it only for other features")
			}})
		}
	}
	if child := l.find(at.below(last)); child.module != nil || child.err != nil {
		return failing(func() *diag.Diagnostic { return notAnItem(m, last, "module") })
	}
	if found.module == nil && len(rest) > 1 {
		word, above := rest[len(rest)-2], l.find(location{at.pkg, at.roots, at.segments[:len(at.segments)-1]}).module
		if above != nil && l.item(above, above.tree.NameOf(word.Name.Text)) != nil {
			return failing(func() *diag.Diagnostic {
				return m.errorf(last.Span, "%s is an item of %s, and only a module can have :: after it", word.Name.Text, above.file.Name)
			})
		}
	}
	return failing(func() *diag.Diagnostic {
		if found.module != nil {
			return missingItem(m, last, found.module)
		}
		d := m.errorf(words[len(words)-2].Span, "cannot find the module %s, for %s", at, name)
		d.Kind, d.Cause, d.Notes = diagnostic.MissingInclude, fs.ErrNotExist, []string{"looked for: " + strings.Join(found.tried, ", ")}
		return d
	})
}

func notAnItem(m *module, word *syntax.Node, noun string) *diag.Diagnostic {
	return m.place(word.Start).Errorf("%s is a %s: name something in it, as in %[1]s::NAME", word.Name.Text, noun)
}

func undeclaredName(m *module, use syntax.Span, name, message string) *diag.Diagnostic {
	d := m.errorf(use, "%s", message)
	d.Kind, d.Subject = diagnostic.UndeclaredName, name
	return d
}

func missingItem(m *module, word *syntax.Node, in *module) *diag.Diagnostic {
	var known []string
	for id, entry := range in.names {
		if entry.latest != nil {
			known = append(known, in.tree.Names[id].Text)
		}
	}
	name := word.Name.Text
	d := m.place(word.Start).Errorf("%s declares no %s%s", in.file.Name, name, diag.Suggest(name, known))
	if n := in.tree.NameOf(name); n != nil && in.importsOf(n) != nil {
		d.Notes = []string{"it imports " + name + ", but an import is not passed on: import it from the module that declares it"}
	} else if known != nil && diag.Nearest(name, known) == "" {
		d.Notes = []string{"it declares: " + diag.Clip(strings.Join(known, ", "))}
	}
	return d
}

func (l *linker) constant(name string) *item {
	it := l.constants[name]
	if it == nil {
		it = &item{name: name, declared: True}
		l.constants[name] = it
	}
	return it
}

// useBranches notes that the code depends on whether the item is declared.
func (l *linker) useBranches(it *item) {
	if it.isNamed {
		return
	}
	it.isNamed = true
	for _, d := range it.declarations {
		d.branch.use()
	}
}

// path is how a user would name the item from the root module.
func (it *item) path() string {
	switch {
	case it.module == nil:
		return constantsPackage + "::" + it.name
	case it.module.index == 0:
		return it.name
	}
	return it.module.at.String() + "::" + it.name
}
