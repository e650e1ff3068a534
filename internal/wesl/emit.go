package wesl

import (
	"slices"
	"sort"
	"strings"

	source "github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// emit cuts the pieces: the extensions that other modules need, the root module, and then each item that it reaches.
func (l *linker) emit() {
	for _, m := range l.modules {
		m.findDeclarationLines()
	}
	l.Pieces = make([]Piece, 0, 3*len(l.items)+2*len(l.branchAt))
	l.emitExtensions()
	for _, it := range l.items {
		switch {
		case it == l.root.self:
			l.emitDeclaration(it, it.declarations[0])
			if text := l.root.file.Text; text != "" && !strings.HasSuffix(text, "\n") {
				l.write(True, l.root.place(int32(len(text))), "\n")
			}
		case it.module == nil:
			l.write(it.reached, it.firstUse, "\nconst ")
			for _, s := range l.spellings(nil, True, it) {
				l.write(l.and(it.reached, s.when), it.firstUse, s.text)
			}
			l.write(it.reached, it.firstUse, " = ")
			l.Pieces = append(l.Pieces, Piece{When: it.reached, Text: it.name, IsConstant: true, Place: it.firstUse})
			l.write(it.reached, it.firstUse, ";\n")
		case it.module != l.root:
			for _, d := range it.declarations {
				when := l.and(it.reached, d.branch.when())
				l.write(when, it.module.place(d.Start), "\n")
				l.emitFilters(it.module, d, when)
				l.emitDeclaration(it, d)
				l.write(when, it.module.place(d.End), "\n")
			}
		}
	}
}

func (l *linker) write(when Condition, at source.Place, text string) {
	if when != False {
		l.charge(workOutput)
		l.Pieces = append(l.Pieces, Piece{When: when, Text: text, Place: at})
	}
}

// copy adds a range of a module, without its //# declarations.
func (l *linker) copy(when Condition, m *module, start, end int32) {
	if when == False {
		return
	}
	add := func(end int32) {
		if start < end {
			l.charge(workOutput)
			l.Pieces = append(l.Pieces, Piece{When: when, Text: m.file.Text[start:end], IsCopy: true, Place: m.place(start)})
		}
	}
	lines := m.declarationLines
	for i := sort.Search(len(lines), func(i int) bool { return lines[i].End > start }); i < len(lines) && lines[i].Start < end; i++ {
		add(lines[i].Start)
		start = lines[i].End
	}
	add(end)
}

// findDeclarationLines tells the file which of its comments have a line to themselves and start with //#.
func (m *module) findDeclarationLines() {
	text := m.file.Text
	for _, comment := range m.tree.Comments {
		line := text[comment.Start:comment.End]
		if !strings.HasPrefix(line, source.DeclarationPrefix) {
			continue
		}
		if whole := m.widen(comment, false); whole.Start == 0 || text[whole.Start-1] == '\n' {
			m.file.DeclarationLines = append(m.file.DeclarationLines, source.Span{Start: int(comment.Start), End: int(comment.End)})
			if source.IsDeclaration(line) {
				m.declarationLines = append(m.declarationLines, whole)
			}
		}
	}
}

// A spelling is how a name is written under a condition.
type spelling struct {
	when Condition
	text string
}

// spellings adds those of an item, under a condition.
func (l *linker) spellings(all []spelling, when Condition, it *item) []spelling {
	for _, s := range [2]spelling{{it.renamed.Not(), it.spelling}, {it.renamed, it.fallback}} {
		if s.when = l.and(when, s.when); s.when != False && it.isFound {
			all = append(all, s)
		}
	}
	return all
}

// isAlways reports whether a name has one spelling for all features, and it is the given one. Most names pass.
func (k *mark) isAlways(written string) bool {
	for i := range k.meanings {
		if it := k.meanings[i].item; it != nil && (it.renamed != False || it.spelling != written) {
			return false
		}
	}
	return k.local == nil || k.local.spelling == written
}

// spellingsOf adds those of a name in the code.
func (l *linker) spellingsOf(all []spelling, k *mark, written string) []spelling {
	global := True
	if k.local != nil {
		global = k.local.visible.Not()
		all = append(all, spelling{k.local.visible, k.local.spelling})
	}
	for _, found := range k.meanings {
		if when := l.and(global, found.when); found.item != nil {
			all = l.spellings(all, when, found.item)
		} else if found.err == nil {
			all = append(all, spelling{when, written})
		}
	}
	return all
}

func (l *linker) emitDeclaration(it *item, d *declaration) {
	m, text := it.module, it.module.file.Text
	start, inside := d.Start, d.branch.when()
	flush := func(end int32) {
		l.copy(l.and(it.reached, inside), m, start, min(end, d.End))
		start = max(start, end)
	}
	var all []spelling
	marks := l.marksOf(d)
	for i := range marks {
		k := &marks[i]
		if k.local == nil && k.meanings == nil {
			flush(k.Start)
			start, inside = max(start, k.End), k.when
			if k.Start < k.End && k.Start > 0 && source.InWord(text[k.Start-1]) {
				l.write(l.and(it.reached, inside), m.place(k.Start), " ")
			}
			continue
		}
		written := text[k.Start:k.End]
		if k.isAlways(written) {
			continue
		}
		all = l.spellingsOf(all[:0], k, written)
		if !slices.ContainsFunc(all, func(s spelling) bool { return s.text != written }) {
			continue
		}
		flush(k.Start)
		start = k.End
		if !slices.ContainsFunc(all, func(s spelling) bool { return s.text != all[0].text }) {
			all = append(all[:0], spelling{True, all[0].text})
		}
		for _, s := range all {
			l.write(l.and(it.reached, l.and(inside, s.when)), m.place(k.Start), s.text)
		}
	}
	flush(d.End)
}

// emitExtensions adds each enable and requires of the other modules, unless the root or an earlier module has it.
func (l *linker) emitExtensions() {
	present := map[string]Condition{}
	for _, m := range l.modules {
		for _, d := range m.directives {
			if d.Op == syntax.Diagnostic || !m.self.isFound {
				continue
			}
			d.branch.use()
			when := l.and(m.self.reached, d.branch.when())
			for word := range d.First.AfterAttributes().Onwards() {
				text := d.Op.String() + " " + m.tree.Text(word) + ";\n"
				if m != l.root {
					l.write(l.and(when, present[text].Not()), m.place(word.Start), text)
				}
				present[text] = l.or(present[text], when)
			}
		}
	}
}

// emitFilters gives a function its module's diagnostic directives as attributes, so that they cover that module alone.
func (l *linker) emitFilters(m *module, function *declaration, when Condition) {
	if function.Kind != syntax.FunctionDecl {
		return
	}
	for _, d := range m.directives {
		severity := d.First.AfterAttributes()
		if l.charge(1); d.Op != syntax.Diagnostic || severity.Count() != 2 {
			continue
		}
		rule, isOverruled := m.tree.Text(severity.Next), false
		for a := function.First; a.Kind == syntax.Attribute; a = a.Next {
			isOverruled = isOverruled || a.Name.Text == "diagnostic" && a.First.Count() == 2 && m.tree.Text(a.Second()) == rule
		}
		if !isOverruled {
			d.branch.use()
			l.write(l.and(when, d.branch.when()), m.place(d.Start), "@diagnostic("+m.tree.Text(severity)+", "+rule+")\n")
		}
	}
}
