package inspect

import (
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// An include has flags for all who use it, so they are no choices of one template. A draft turns on
// those that guard something which the template uses, and passes over the code of the rest.

func (d *drafter) readIncludes() {
	// Code that is turned on may use more.
	for looked, more := map[string]bool{}, true; more; {
		before := len(d.needed)
		d.eachLiveNode(func(node syntax.Directive) {
			if node.Kind() != syntax.Text && node.Kind() != syntax.Define {
				return
			}
			for name := range syntax.Identifiers(node.Text()) {
				if !looked[name] {
					looked[name] = true
					d.provide(name)
				}
			}
		})
		const mostNeeded = 200
		more = before < len(d.needed) && len(d.needed) < mostNeeded
	}
	d.eachLiveNode(func(node syntax.Directive) {
		if node.File != d.template.Root() {
			d.readNode(node)
		}
	})
}

func (d *drafter) eachLiveNode(visit func(syntax.Directive)) {
	for _, f := range d.files {
		off := make([]bool, f.Len())
		for node := range f.Directives() {
			parent, nested := d.parent(node)
			if off[node.Index] = nested && off[parent.Index] || d.missingFlag(node) != ""; !off[node.Index] {
				visit(node)
			}
		}
	}
}

// isIncludeFlag reports whether a test in an include is of a flag that neither the template nor its caller mentions.
func (d *drafter) isIncludeFlag(node syntax.Directive, test syntax.Test) bool {
	return node.File != d.template.Root() && isFlagTest(node, test) && d.byName[test.Name] == nil && !d.isMacro(test.Name)
}

// isFlagTest reports whether a test asks only if a name is set.
func isFlagTest(node syntax.Directive, test syntax.Test) bool {
	return test.Defined || !strings.ContainsAny(node.Text(), "=<>+-*/%") && node.Kind() != syntax.For
}

// missingFlag returns a flag of an include that would open a branch which is off, or "".
func (d *drafter) missingFlag(branch syntax.Directive) string {
	if !branch.IsBranch() || branch.Kind() == syntax.Ifndef || strings.Contains(branch.Text(), "!") {
		return ""
	}
	tests := branch.Tests()
	mayHold := func(test syntax.Test) bool {
		return !d.isIncludeFlag(branch, test) || slices.Contains(d.needed, test.Name)
	}
	if len(tests) == 0 || slices.ContainsFunc(tests, mayHold) {
		return ""
	}
	return tests[0].Name
}

// provide turns on the flags that guard the first definition of a name, if all of its definitions are off.
func (d *drafter) provide(name string) {
	places := slices.Clone(d.defines[name])
	for _, declared := range d.names.declarations()[name] {
		// What is indented is probably local, which is of no use to another file.
		line := declared.node.File.Text[:declared.offset]
		line = line[strings.LastIndexByte(line, '\n')+1:]
		if isGlobal := !declared.member && strings.TrimLeft(line, " \t") == line; isGlobal || d.missingFlags(declared.node) == nil {
			places = append(places, declared.node)
		}
	}
	if len(places) > 0 && !slices.ContainsFunc(places, func(node syntax.Directive) bool { return d.missingFlags(node) == nil }) {
		for _, flag := range slices.Backward(d.missingFlags(places[0])) {
			if !slices.Contains(d.needed, flag) {
				d.needed = append(d.needed, flag)
			}
		}
	}
}

// missingFlags returns what it takes to open the branches that a node is in, innermost first.
func (d *drafter) missingFlags(node syntax.Directive) (flags []string) {
	for branch, nested := d.parent(node); nested; branch, nested = d.parent(branch) {
		if flag := d.missingFlag(branch); flag != "" {
			flags = append(flags, flag)
		}
	}
	return flags
}
