package lower

import "github.com/prewgsl/prewgsl/internal/wgsl/syntax"

// UniformsToStorage turns each uniform buffer into a read-only storage buffer, whose layout is the same.
//
// It is for lavapipe, which compiles a shader again at each launch with the values of the uniforms that steer
// its loops and branches. That takes milliseconds, and Mesa 22 never frees those copies.
func (l *Lowered) UniformsToStorage() {
	tokens, _, _ := syntax.Scan(l.Text) // The text has been parsed, or was printed from a tree.
	text := []byte(l.Text)
	word := func(i int) string { return l.Text[tokens[i].Start:tokens[i].End] }
	for i := 2; i < len(tokens); i++ {
		if word(i) == "uniform" && word(i-1) == "<" && (word(i-2) == "var" || word(i-2) == "ptr") {
			copy(text[tokens[i].Start:], "storage") // Both words have seven letters, so no offset moves.
		}
	}
	l.Text = string(text)
}
