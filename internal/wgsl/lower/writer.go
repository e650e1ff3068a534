package lower

import (
	"sort"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// A rule writes a node in a new form and returns true, or returns false to leave it as it is.
type rule func(n *syntax.Node) bool

// A writer copies a module's source, except where a rule steps in. So what no rule touches keeps
// its layout and comments, and rules need only make text: parsing that types it for the next ones.
type writer struct {
	*Module
	kept  []*check.Symbol
	rules []rule
	out   []byte
	marks sourceMap
	at    int32 // the source offset that new text is blamed on

	// renames is nil if names stay. Otherwise it holds the new names of the symbols that shadow
	// others, so that new text can name any global or predeclared thing anywhere.
	renames  map[*check.Symbol]string
	taken    map[string]int
	helpers  map[string]string
	deferred []func()
	replaced map[*syntax.Node]string
	lacks    Features
	tables   []byte // the contents of the buffer that the output reads constants from

	// The output raises one of reports by storing its place, from 1, in flagBinding.
	reports     []*syntax.Error
	flagBinding *check.Binding
}

// A mark says that the output from one offset on came from the source, for length bytes verbatim.
type mark struct{ out, source, length int32 }

type sourceMap []mark

func (marks sourceMap) origin(offset int) int {
	after := sort.Search(len(marks), func(i int) bool { return int(marks[i].out) > offset })
	if after == 0 {
		return 0
	}
	m := marks[after-1]
	return int(m.source) + min(offset-int(m.out), int(m.length))
}

const maxOutput = 32 << 20

func newWriter(m *Module, kept []*check.Symbol) *writer {
	return &writer{
		Module: m, kept: kept, out: make([]byte, 0, len(m.Source)+len(m.Source)/4),
		taken: map[string]int{}, helpers: map[string]string{}, replaced: map[*syntax.Node]string{},
	}
}

func (w *writer) copy(start, end int32) {
	at := int32(len(w.out))
	w.out = append(w.out, w.Source[start:end]...)
	if len(w.marks) > 0 {
		if last := &w.marks[len(w.marks)-1]; last.source+last.length == start && last.out+last.length == at {
			last.length += end - start
			return
		}
	}
	w.marks = append(w.marks, mark{at, start, end - start})
}

func (w *writer) write(text string) {
	if len(w.out) > maxOutput {
		panic(syntax.Errorf(syntax.Point(w.at), "lowering makes the shader larger than %d MiB", maxOutput>>20))
	}
	if last := len(w.marks) - 1; last < 0 || w.marks[last].length != 0 || w.marks[last].source != w.at {
		w.marks = append(w.marks, mark{int32(len(w.out)), w.at, 0})
	}
	w.out = append(w.out, text...)
}

// print writes strings, nodes, types and lists of these. An int is written as a u32.
func (w *writer) print(parts ...any) {
	for _, part := range parts {
		switch part := part.(type) {
		case string:
			w.write(part)
		case int:
			w.write(strconv.Itoa(part) + "u")
		case *syntax.Node:
			w.node(part)
		case *types.Type:
			w.write(w.spell(part))
		case []any:
			w.print(part...)
		}
	}
}

// separated puts commas between items.
func separated(items []any) []any {
	var parts []any
	for i, item := range items {
		if i > 0 {
			parts = append(parts, ", ")
		}
		parts = append(parts, item)
	}
	return parts
}

// listOf puts commas between a node and the siblings after it.
func listOf(first *syntax.Node) []any {
	var items []any
	for n := range first.Onwards() {
		items = append(items, n)
	}
	return separated(items)
}

func (w *writer) node(n *syntax.Node) {
	outer := w.at
	w.at = n.Start
	if len(w.rules) > 0 && n.IsExpression() && needsSpace(w.out[len(w.out)-1], w.Source[n.Start]) {
		w.write(" ")
	}
	if !w.rewrite(n) {
		w.children(n)
	}
	w.at = outer
}

// needsSpace is for a--b, and for return(x), where a rule may put a word in place of the bracket.
func needsSpace(last, next byte) bool { return syntax.IsWordByte(last) || last == '-' && next == '-' }

func (w *writer) rewrite(n *syntax.Node) bool {
	if len(w.replaced) > 0 && w.replaced[n] != "" {
		w.write(w.replaced[n])
		return true
	}
	for _, r := range w.rules {
		if r(n) {
			return true
		}
	}
	return false
}

// children copies a node's own text, and lets the rules at its children.
func (w *writer) children(n *syntax.Node) {
	from := n.Start
	if len(w.shadowing) > 0 && (n.Kind == syntax.IdentExpr || n.Kind == syntax.DeclaredName) && w.shadowing[w.SymbolOf(n)] {
		w.write(w.name(w.SymbolOf(n)))
		from += int32(len(n.Name.Text))
	}
	for c := n.First; c != nil; c = c.Next {
		if from < c.Start {
			w.copy(from, c.Start)
		}
		w.node(c)
		from = c.End
	}
	if from < n.End {
		w.copy(from, n.End)
	}
}

// module writes the directives, the declarations that are kept, and then what the rules deferred.
func (w *writer) module() {
	kept, from, wasKept := w.kept, int32(0), true
	for n := w.Root.First; n != nil; n = n.Next {
		// A comment belongs to the declaration that it follows on a line, or else to the next one.
		split := from + restOfLine(w.Source[from:n.Start])
		if wasKept {
			w.copy(from, split)
		}
		if wasKept = n.Kind == syntax.Directive || len(kept) > 0 && kept[0].Decl == n; wasKept {
			w.copy(split, n.Start)
			w.node(n)
			if n.Kind != syntax.Directive {
				kept = kept[1:]
			}
		}
		from = n.End
	}
	if wasKept {
		w.copy(from, w.Root.End)
	}
	for len(w.deferred) > 0 {
		define := w.deferred[0]
		w.deferred = w.deferred[1:]
		w.write("\n")
		define()
	}
}

// restOfLine is the length of a gap's first line, or 0 if the gap can't be cut there.
func restOfLine(gap string) int32 {
	line, _, found := strings.Cut(gap, "\n")
	if !found || strings.Contains(line, "/*") {
		return 0
	}
	return int32(len(line) + 1)
}

// fresh makes a name that means nothing yet.
func (w *writer) fresh(base string) string {
	name := base
	for w.taken[name] > 0 || w.NameOf(name) != nil || check.PredeclaredNames()[name] != nil || syntax.IsReserved(name) {
		w.taken[base]++
		name = base + "_" + strconv.Itoa(w.taken[base])
	}
	w.taken[name]++
	return name
}

// local is a name for the parameters of generated functions, which must hide no global.
// Asking again gives the same one.
func (w *writer) local(base string) string {
	if w.helpers[base] == "" {
		w.helpers[base] = w.fresh(base)
	}
	return w.helpers[base]
}

func (w *writer) name(s *check.Symbol) string {
	// An entry point's name is public, so it changes only if it must.
	if !w.shadowing[s] || w.renames == nil || s.Global != nil && s.Entry != nil && !w.isNeededAsIs(s.Name) {
		return s.Name.Text
	}
	if w.renames[s] == "" {
		w.renames[s] = w.fresh(s.Name.Text)
	}
	return w.renames[s]
}

// spell writes a type under the current names.
func (w *writer) spell(t *types.Type) string { return t.Spell(w.typeName) }

func (w *writer) typeName(t *types.Type) string {
	if t.Kind == types.Struct && w.Global(t.Name) != nil {
		return w.name(w.Global(t.Name))
	}
	return t.Name
}

// later adds a declaration to the end of the module.
func (w *writer) later(define func()) {
	at := w.at
	w.deferred = append(w.deferred, func() {
		w.at = at
		define()
	})
}

// helper names a declaration that is written once for each key, at the end of the module.
func (w *writer) helper(base, key string, define func(name string)) string {
	key = base + " " + key
	name := w.helpers[key]
	if name == "" {
		name = w.fresh(base)
		w.helpers[key] = name
		w.later(func() { define(name) })
	}
	return name
}

// terminator is a statement's semicolon, which one in the head of a for doesn't have.
func (w *writer) terminator(statement *syntax.Node) string {
	if w.Source[statement.End-1] == ';' {
		return ";"
	}
	return ""
}

// attributes writes a node's attributes, each followed by a space.
func (w *writer) attributes(n *syntax.Node) {
	for a := n.First; a.Kind == syntax.Attribute; a = a.Next {
		w.print(a, " ")
	}
}
