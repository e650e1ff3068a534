package lower

import (
	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// Prune drops every declaration that no entry point reaches.
func (m *Module) Prune() *Lowered {
	w := newWriter(m, m.ReachedFrom(""))
	w.module()
	return &Lowered{Text: string(w.out), maps: []sourceMap{w.marks}}
}

// Minify prunes, and drops the comments and every space that the tokens don't need.
func (m *Module) Minify() *Lowered {
	pruned := m.Prune()
	w := newWriter(New(&check.Module{File: &syntax.File{Source: pruned.Text}}), nil)
	// The text was cut from a valid shader between its declarations, so it scans.
	tokens, _, _ := syntax.Scan(pruned.Text)
	for i, t := range tokens[:len(tokens)-1] {
		if i > 0 && tokens[i-1].End < t.Start && syntax.WouldJoin(pruned.Text[tokens[i-1].End-1], pruned.Text[t.Start]) {
			w.out = append(w.out, ' ')
		}
		w.copy(t.Start, t.End)
	}
	return &Lowered{Text: string(w.out) + "\n", maps: append(pruned.maps, w.marks)}
}
