package inspect

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

// lint returns the warnings that need all the variants, and logs their branches.
func (s *survey) lint(n *names, log *branchLog) []*diag.Diagnostic {
	warnings := s.Template.VetDeclarations(s.reach.Files, n.isMacro, func(name string) bool {
		return n.defines[name] != nil && s.reach.given[name] == nil
	})
	// A caller who passes macros by hand has only shown one of the lists that it uses.
	closed := len(s.Template.Axes()) > 0 || !s.hasDefines
	seesAll := closed && !s.filtered && !s.reach.incomplete && !s.isNarrowedByDefines()
	open := n.openNames()
	warned := map[string]bool{}
	for _, f := range s.reach.Files {
		// Indexed by the #if of a chain: whether something other than the axes decides it.
		undecided := map[int]bool{}
		// An include has flags for all who use it, and one template needs only a few.
		included := f != s.Template.Root()
		for d := range f.Directives() {
			if !d.IsBranch() {
				continue
			}
			head := n.outlines[f].Head[d.Index]
			taken, tested := s.reach.Taken[d]
			_, reached := s.reach.Taken[syntax.Directive{File: f, Index: head}]
			for _, test := range d.Tests() {
				missing := n.neverDefined(test)
				undecided[head] = undecided[head] || missing || included && isFlagTest(d, test)
				if closed && tested && missing && !warned[test.Name] && len(warned) < mostGroups && (!included || n.isMisspelt(test.Name)) {
					warned[test.Name] = true
					warnings = append(warnings, n.warnNeverDefined(test, seesAll && !taken && !s.undecided[d]))
				}
			}
			undecided[head] = undecided[head] || mentions(d.Text(), open)
			if reached {
				log.note(d, taken || !seesAll || undecided[head] || s.undecided[d] || onlyRefuses(d))
			}
		}
	}
	return warnings
}

// isNarrowedByDefines reports whether a define picks a value of an axis, or rules some variants out.
func (s *survey) isNarrowedByDefines() bool {
	if !s.hasDefines {
		return false
	}
	whole, err := Select(s.Template, "", nil)
	if err != nil {
		return false
	}
	count, _ := whole.Count()
	return s.coverage.Total.Cmp(count) < 0
}

// neverDefined reports whether nothing defines the name that a condition tests. A name that is only
// compared by its spelling, as f16 is in T == f16, does not count.
func (n *names) neverDefined(test syntax.Test) bool {
	isSpelling := syntax.IsIdentifier(test.Equals) && (test.Right || n.isMacro(test.Equals)) || strings.ContainsAny(test.Equals, "#(")
	return !n.isMacro(test.Name) && !isSpelling
}

// isMisspelt reports whether a name is near that of a macro which a declaration defines and nothing uses.
// A name that differs only in its digits, as Q4_0 does from Q8_0, is another of the same family.
func (n *names) isMisspelt(name string) bool {
	letters := func(s string) string { return strings.Join(strings.FieldsFunc(s, unicode.IsDigit), "") }
	near := diag.Nearest(name, n.unusedMacros())
	return near != "" && letters(near) != letters(name)
}

func (n *names) findUnusedMacros() []string {
	unused := map[string]bool{}
	for name, m := range n.reach.given {
		unused[name] = m.Place.File != nil
	}
	for _, f := range n.files {
		for d := range f.Directives() {
			for name := range syntax.Identifiers(d.Text()) {
				delete(unused, name)
			}
		}
	}
	maps.DeleteFunc(unused, func(_ string, declared bool) bool { return !declared })
	return slices.Sorted(maps.Keys(unused))
}

func (n *names) warnNeverDefined(test syntax.Test, deadBranch bool) *diag.Diagnostic {
	w := test.Place.Warnf(diagnostic.UndefinedMacro, "%s is tested but never defined%s", test.Name, diag.Suggest(test.Name, n.macroList()))
	w.Subject = test.Name
	if deadBranch {
		w.Notes = append(w.Notes, "no variant takes this branch")
	}
	return w
}

func mentions(text string, open map[string]bool) bool {
	for name := range syntax.Identifiers(text) {
		if open[name] || strings.HasPrefix(name, template.DevicePrefix) {
			return true
		}
	}
	return false
}

// openNames returns the macros that can have values which no declared variant shows: params, the
// caller's and the device's macros, and whatever depends on them.
func (n *names) openNames() map[string]bool {
	open := map[string]bool{}
	for _, param := range n.template.Params() {
		open[param.Name] = true
	}
	for name, m := range n.reach.given {
		open[name] = open[name] || m.Place.File == nil
	}
	for _, derivation := range n.template.Derivations() {
		if mentions(strings.Join(derivation.Reads, " "), open) {
			for _, name := range derivation.Defines {
				open[name] = true
			}
		}
	}
	// Macros may be defined in any order, and a few rounds settle what people write.
	for range 4 {
		for _, f := range n.reach.Files {
			n.spreadOpen(f, open)
		}
	}
	return open
}

func (n *names) spreadOpen(f *syntax.File, open map[string]bool) {
	outline := n.outlines[f]
	openChain := make([]bool, f.Len())
	for d := range f.Directives() {
		if d.Kind() == syntax.Text {
			continue
		}
		head, parent := outline.Head[d.Index], outline.Parent[d.Index]
		openChain[head] = openChain[head] || parent >= 0 && openChain[outline.Head[parent]] || mentions(d.Text(), open)
		if m := d.Macro(); m != nil && openChain[head] {
			open[m.Name] = true
		}
	}
}

// onlyRefuses reports whether a branch is there to catch a mistake, so that it should be dead.
func onlyRefuses(branch syntax.Directive) bool {
	for i := branch.Index + 1; i < branch.Next().Index; i++ {
		switch d := (syntax.Directive{File: branch.File, Index: i}); d.Kind() {
		case syntax.Error, syntax.Warning:
			return true
		case syntax.Text:
			for range syntax.Identifiers(d.Text()) {
				return false
			}
		default:
			return false
		}
	}
	return false
}

// A branchLog records which branches are taken. It spans templates, since a shared include has
// branches for each of them.
type branchLog struct {
	branches []syntax.Directive
	excused  map[branchID]bool
}

type branchID struct {
	path  string
	index int
}

func idOf(d syntax.Directive) branchID { return branchID{filepath.Clean(d.File.Name), d.Index} }

// note records a branch whose #if some variant reached. It is excused if it is taken, or may be.
func (l *branchLog) note(d syntax.Directive, excused bool) {
	if l.excused == nil {
		l.excused = map[branchID]bool{}
	}
	before, known := l.excused[idOf(d)]
	if !known {
		l.branches = append(l.branches, d)
	}
	l.excused[idOf(d)] = before || excused
}

func (l *branchLog) neverTaken() []*diag.Diagnostic {
	var warnings []*diag.Diagnostic
	for _, d := range l.branches {
		if !l.excused[idOf(d)] && len(warnings) < mostGroups {
			warnings = append(warnings, d.Place().Warnf(diagnostic.DeadBranch, "no variant takes this branch"))
		}
	}
	return warnings
}
