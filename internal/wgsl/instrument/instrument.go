// Package instrument adds the checks of checked mode to a compute shader, and reads what they report.
//
// Each check is a pass in a file of its own, and runtime.wgsl has the functions that they call. A thread
// keeps its first finding in a register, and files it when it ends. The shader gets two more bindings:
// an arena, which starts with the report, and a uniform that says where in it each variable is tracked.
package instrument

import (
	_ "embed"
	"regexp"
	"slices"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/lower"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// Options choose the checks. #assert and #print are always on.
type Options struct {
	Bounds, Races, Scratch bool
	// WorkgroupMemory is the device's limit in bytes. What the shader leaves of it holds stamps.
	WorkgroupMemory int
	// Software says that the adapter runs on the CPU.
	Software bool
}

// Shader is what the host must know about an instrumented shader.
type Shader struct {
	// Arena is a writable storage buffer, and Places a uniform with a Place for each of Variables.
	Arena, Places *check.Binding
	Variables     []*Variable
	// Prints says that the shader has a #print.
	Prints bool

	size       [3]int // of a workgroup
	sites      []site
	valueWords int // the most that one #print shows
}

// A site is a place in the source that can report. The code knows it by its index plus one.
type site struct {
	kind     siteKind
	offset   int
	text     string        // what is indexed, the condition, or the format
	values   []*types.Type // of a #print
	variable *Variable
	writes   bool
}

type siteKind uint8

const (
	indexSite siteKind = iota
	accessSite
	assertSite
	printSite
)

// pass is what all the passes share.
type pass struct {
	lower.Writer
	*Shader
	options     Options
	waivers     []waiver
	accesses    map[*syntax.Node]*access
	shadowWords int // in workgroup memory
}

// Instrument returns a module with the checks, and its entry point. Its error is a syntax.Errors.
func Instrument(m *lower.Module, entry *check.EntryPoint, options Options) (*lower.Module, *check.EntryPoint, *Shader, error) {
	p := &pass{Shader: &Shader{size: entry.WorkgroupSize}, options: options, waivers: findWaivers(m.File), accesses: map[*syntax.Node]*access{}}
	m, entry, err := m.Rewrite(entry, func(w lower.Writer) []lower.Rule {
		p.Writer = w
		p.findAccesses()
		p.planRaces()
		// Any rule may print an index, so the one that checks it comes first.
		return []lower.Rule{p.checkIndices(), p.checkTexels, p.trackAccess, p.countBarriers, p.runDirective, p.wrapEntry}
	})
	if err != nil {
		return nil, nil, nil, err
	}
	p.Arena, p.Places = m.Global(p.runtime("arena")).Binding, m.Global(p.runtime("places")).Binding
	return m, entry, p.Shader, nil
}

func (s *Shader) threads() int { return s.size[0] * s.size[1] * s.size[2] }

// addSite returns the number of a new site.
func (p *pass) addSite(n *syntax.Node, s site) int {
	s.offset = p.Origin(n)
	p.sites = append(p.sites, s)
	return len(p.sites)
}

// runtime names something that runtime.wgsl declares or uses.
func (p *pass) runtime(name string) string { return p.Local("checked_" + name) }

// call is a call of a function of runtime.wgsl.
func (p *pass) call(function string, arguments ...any) []any {
	return []any{p.runtime(function), "(", lower.Separated(arguments...), ")"}
}

func (p *pass) wrapEntry(n *syntax.Node) bool {
	if n != p.Entry.Symbol.Decl {
		return false
	}
	p.WrapEntry(func(input func(string) any) (before, after []any) {
		start := p.call("start", input("workgroup_id"), input("num_workgroups"), input("local_invocation_index"))
		if before = []any{start, ";\n    "}; p.shadowWords > 0 {
			// In a shader with no barrier, SwiftShader zeroes workgroup memory again for each subgroup.
			before = append(before, "workgroupBarrier();\n    ")
		}
		return before, []any{"\n    ", p.call("finish"), ";"}
	})
	p.Helper("runtime", "", func(string) { p.writeRuntime() })
	return true
}

//go:embed runtime.wgsl
var runtimeSource string

var runtimeName = regexp.MustCompile(`\bchecked_\w+`)

// writeRuntime comes after the shader's own declarations, so all sites are known.
func (p *pass) writeRuntime() {
	declare := func(name string, value int) { p.Print("const ", p.runtime(name), " = ", value, ";\n") }
	free := 0
	for _, name := range []string{"arena_binding", "places_binding"} {
		for slices.ContainsFunc(p.Bindings, func(b *check.Binding) bool { return b.Group == 0 && b.Index == free }) {
			free++
		}
		declare(name, free)
		free++
	}
	declare("threads", p.threads())
	declare("variables", max(len(p.Variables), 1))
	declare("shadow_words", max(p.shadowWords, 1))
	p.declareReport(declare)
	p.Print(runtimeName.ReplaceAllStringFunc(runtimeSource, p.Local))
}
