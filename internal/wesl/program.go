// Package wesl links modules of WESL, the community's extension of WGSL with imports and conditions.
//
// It links once, for all features. [Link] follows the root module's names through every branch, and
// works out under which features each declaration is reached and each name has each meaning. The
// result is a list of pieces of text, each with a condition. The code for one set of features is the
// pieces whose conditions hold, so it costs little more than a copy.
//
// The stages have a file each. packages.go finds modules, module.go indexes one, scan.go marks the names
// and conditions in a declaration, resolve.go gives a name its meanings, reach.go follows them, names.go
// settles clashes, and emit.go cuts the pieces. Linking ends because each declaration is scanned once,
// the modules are counted, and each step on conditions is charged to a budget.
package wesl

import (
	"path"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/slab"
	source "github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// The limits on one program. Each module also has those of a template's file and of a shader.
const (
	MaxModules    = 10_000
	MaxSourceSize = 64 << 20 // of all the modules together

	maxGates = 1 << 20
	maxWork  = 20_000_000
)

// IsFileName reports whether a file is read as WESL.
func IsFileName(name string) bool { return strings.EqualFold(path.Ext(name), ".wesl") }

// A Program is a root module, linked for all features. It never changes.
type Program struct {
	Circuit
	// Pieces are the code, in order.
	Pieces []Piece
	// Failures are the reasons for which some sets of features don't link.
	Failures []Failure
	// Branches are the conditions in the code that the root can reach, module by module in the order of the source.
	Branches []Branch
	// Modules are the files that were linked, the root first.
	Modules []*source.File
	// Layout says which of them each search for a module found. With their texts, it decides the code.
	Layout []byte

	// trees are those of the modules. Holding them lets other links share them.
	trees []*syntax.File
	// originals leads from each name that the linker made up to the name that a user would write.
	originals map[string]string
}

// A Piece is some text that is in the code where a condition holds.
type Piece struct {
	When Condition
	Text string
	// IsCopy says that Text stands at Place in the source. Otherwise it stands for what is there.
	IsCopy bool
	// IsConstant says that Text names a constant of the host, whose value goes here.
	IsConstant bool
	Place      source.Place
}

// A Failure is an error under a condition. Most are never met, so the message is made on demand.
type Failure struct {
	When     Condition
	Diagnose func() *diag.Diagnostic
}

// A Branch is an @if, an @elif or an @else.
type Branch struct {
	Directive source.Directive
	// Tests are the features in its own condition.
	Tests []source.Test
	// Tested holds where the code around it is in the program and no earlier branch is taken.
	Tested, Taken Condition
	// Own is the condition that is written on it.
	Own Condition
}

// Link reads the named module and all that it can reach. Each of packages that has the form NAME=DIR
// names a package. An error that only some features would meet is left in the program's Failures.
func Link(files Files, name string, packages []string) (*Program, *diag.Diagnostic) {
	return link(files, name, packages, false)
}

// LinkLeniently is [Link] for an editor. It carries on past syntax errors and names that mean nothing.
func LinkLeniently(files Files, name string, packages []string) (*Program, *diag.Diagnostic) {
	return link(files, name, packages, true)
}

func link(files Files, name string, packages []string, isLenient bool) (_ *Program, err *diag.Diagnostic) {
	defer catch(&err)
	l := newLinker(files, name, packages, isLenient)
	defer l.release()
	l.discover()
	l.reach()
	l.chooseNames()
	l.emit()
	l.outline()
	for _, f := range l.Failures {
		if f.When == True && !isLenient {
			return nil, f.Diagnose()
		}
	}
	// A copy lets go of the linker's tables.
	return new(l.Program), nil
}

// Unmangle rewrites a message about the code, so that it has no name that the linker made up.
func (p *Program) Unmangle(message string) string {
	var out strings.Builder
	for i := 0; i < len(message); {
		word := message[i:max(source.WordEnd(message, i), i+1)]
		if original, ok := p.originals[word]; ok {
			out.WriteString(original)
		} else {
			out.WriteString(word)
		}
		i += len(word)
	}
	return out.String()
}

// A linker is the state of one call of Link.
type linker struct {
	Program
	builder
	finder
	*scratch

	// isLenient says to make the best of text that is being typed.
	isLenient bool

	root      *module
	modules   []*module
	items     []*item // those that can be reached, in the order in which they were found
	constants map[string]*item
	branchAt  map[*syntax.Node]*branch // by the node that is conditional
	hiding    []*localName             // those that must be renamed
	counters  map[string]int
	numbered  map[string]bool

	madeItems    slab.Slab[item]
	declarations slab.Slab[declaration]
	segments     slab.Slab[segment]
	uses         slab.Slab[nameUse]
}

func newLinker(files Files, name string, packages []string, isLenient bool) *linker {
	l := &linker{isLenient: isLenient, constants: map[string]*item{}, counters: map[string]int{}}
	l.originals, l.branchAt, l.scratch = map[string]string{}, map[*syntax.Node]*branch{}, scratches.Get().(*scratch)
	l.builder = newBuilder(&l.Circuit, name)
	l.root = l.openRoot(files, name, packages)
	return l
}

func (l *linker) fail(when Condition, diagnose func() *diag.Diagnostic) {
	if when != False {
		l.charge(workOutput)
		l.Failures = append(l.Failures, Failure{when, diagnose})
	}
}

// A refusal is the panic that ends a link at an error. The function catch turns it back into one.
type refusal struct{ *diag.Diagnostic }

func refuse(d *diag.Diagnostic) { panic(refusal{d}) }

func (l *linker) mistake(d *diag.Diagnostic) {
	if !l.isLenient {
		refuse(d)
	}
}

func catch(err **diag.Diagnostic) {
	switch r := recover().(type) {
	case nil:
	case refusal:
		*err = r.Diagnostic
	default:
		panic(r)
	}
}
