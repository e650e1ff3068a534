package template

import "github.com/prewgsl/prewgsl/internal/template/syntax"

// wgslDirectiveEnd returns the end of the enable, requires or diagnostic directive at i, or i.
func wgslDirectiveEnd(code string, i int) int {
	switch code[i:syntax.WordEnd(code, i)] {
	case "enable", "requires", "diagnostic":
	default:
		return i
	}
	for end := i; end < len(code); end = syntax.SkipTrivia(code, end+1) {
		switch code[end] {
		case ';':
			return end + 1
		case '{', '}', '@', '=', ':':
			return i
		}
	}
	return i
}

// hoist moves WGSL's directives above the first declaration, where the language wants them.
func (x *expander) hoist() {
	code := x.written(0)
	top, inPlace := 0, 0 // the end and the number of the directives that are already there
	for inPlace < x.keywords {
		start := syntax.SkipTrivia(code, top)
		end := wgslDirectiveEnd(code, start)
		if end == start {
			break
		}
		top, inPlace = end, inPlace+1
	}
	if inPlace == x.keywords {
		return
	}
	late := x.lateDirectives(code, top)
	if len(late) == 0 {
		return
	}
	const newline = -1
	pieces := []syntax.Span{{End: top}}
	for _, directive := range late {
		if top > 0 {
			pieces = append(pieces, syntax.Span{Start: newline}, directive)
		} else {
			pieces = append(pieces, directive, syntax.Span{Start: newline})
		}
	}
	for _, directive := range late {
		pieces, top = append(pieces, syntax.Span{Start: top, End: directive.Start}), directive.End
	}
	pieces = append(pieces, syntax.Span{Start: top, End: len(code)})

	out := make([]byte, 0, len(code)+len(late))
	var moved origins
	for _, piece := range pieces {
		if piece.Start == newline {
			out = append(out, '\n')
			continue
		}
		if x.origins != nil {
			moved.copyFrom(x.origins, piece, len(out))
		}
		out = append(out, code[piece.Start:piece.End]...)
	}
	if x.out = out; x.origins != nil {
		*x.origins = moved
	}
}

// lateDirectives finds the directives that stand between declarations, from offset i.
func (x *expander) lateDirectives(code string, i int) []syntax.Span {
	var late []syntax.Span
	depth, between := 0, true
	for i = syntax.SkipTrivia(code, i); i < len(code); i = syntax.SkipTrivia(code, i) {
		if between {
			if end := wgslDirectiveEnd(code, i); end > i {
				x.charge(20 * workCall)
				late, i = append(late, syntax.Span{Start: i, End: end}), end
				continue
			}
		}
		c := code[i]
		switch c {
		case '{':
			depth++
		case '}':
			depth--
		}
		between = depth == 0 && (c == ';' || c == '}')
		i = max(syntax.WordEnd(code, i), i+1)
	}
	return late
}
