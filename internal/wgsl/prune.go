package wgsl

import "unicode/utf8"

// Prune drops every declaration that no entry point reaches.
func (m *Module) Prune() *Lowered {
	w := newWriter(m, m.reachedFrom(""))
	w.module()
	return &Lowered{Text: string(w.out), maps: []sourceMap{w.marks}}
}

// reachedFrom is what one entry point uses, or all of them if the name is empty.
func (m *Module) reachedFrom(entry string) []*symbol {
	var roots []*symbol
	for _, e := range m.EntryPoints {
		if entry == "" || e.Name == entry {
			roots = append(roots, e.symbol)
		}
	}
	return reachable(roots...)
}

// Minify prunes, and drops the comments and every space that the tokens don't need.
func (m *Module) Minify() *Lowered {
	pruned := m.Prune()
	w := newWriter(&Module{src: pruned.Text}, nil)
	scan(pruned.Text, func(tokens []token) {
		for i, t := range tokens[:len(tokens)-1] {
			if i > 0 && tokens[i-1].end < t.start && wouldJoin(pruned.Text[tokens[i-1].end-1], pruned.Text[t.start]) {
				w.out = append(w.out, ' ')
			}
			w.copy(t.start, t.end)
		}
	})
	return &Lowered{Text: string(w.out) + "\n", maps: append(pruned.maps, w.marks)}
}

// wouldJoin says whether two tokens that end and start so might read differently with no space between.
func wouldJoin(last, first byte) bool {
	inWord := func(b byte) bool { return isWordByte[b] || b >= utf8.RuneSelf }
	switch kind := punctuation[last]; {
	case inWord(first):
		return inWord(last)
	case last == '/':
		return first == '/' || first == '*'
	default:
		return pairOf(kind, first) != tEnd
	}
}
