package format

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/template/syntax"
	wgsl "github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

type itemKind uint8

const (
	token itemKind = iota
	comment
	directive
)

// An item is a token, a comment or a whole directive, with a summary of the blank space before it.
type item struct {
	text      string
	start     int
	breaks    int // the line breaks before it
	spaced    bool
	kind      itemKind
	token     wgsl.TokenKind
	directive syntax.Kind
}

func (it *item) is(kinds ...wgsl.TokenKind) bool {
	return it.kind == token && slices.Contains(kinds, it.token)
}

// onlyWGSLEndsLines hides the characters that end a line comment in WGSL but not in a template.
var onlyWGSLEndsLines = strings.NewReplacer("\v", " ", "\f", " ", "\u0085", "  ", "\u2028", "   ", "\u2029", "   ")

// readItems splits a file with the two scanners that read it everywhere else. Characters that are not
// WGSL become Invalid tokens, since they may be a paste or lie in a dead branch.
func readItems(file *syntax.File) ([]item, error) {
	text := file.Text
	code := []byte(onlyWGSLEndsLines.Replace(text))
	var others []item // than tokens
	for d := range file.Directives() {
		if d.Kind() == syntax.Text {
			continue
		}
		span := d.Span()
		line := strings.TrimSuffix(text[span.Start:span.End], "\n")
		others = append(others, item{kind: directive, directive: d.Kind(), start: span.Start, text: line})
		copy(code[span.Start:], strings.Repeat(" ", len(line)))
	}
	// WESL only adds tokens that WGSL has no use for.
	tokens, comments, err := wgsl.ScanWESL(string(code))
	if tokens == nil {
		return nil, err
	}
	for _, c := range comments {
		others = append(others, item{kind: comment, start: int(c.Start), text: text[c.Start:c.End]})
	}
	slices.SortFunc(others, func(a, b item) int { return cmp.Compare(a.start, b.start) })
	items := make([]item, 0, len(tokens)+len(others))
	for _, t := range tokens[:len(tokens)-1] {
		for ; len(others) > 0 && others[0].start < int(t.Start); others = others[1:] {
			items = append(items, others[0])
		}
		items = append(items, item{kind: token, token: t.Kind, start: int(t.Start), text: text[t.Start:t.End]})
	}
	items = append(items, others...)
	end := 0
	for i := range items {
		it := &items[i]
		it.breaks, it.spaced = strings.Count(text[end:it.start], "\n"), it.start > end
		end = it.start + len(it.text)
	}
	return items, nil
}

// trimLines removes the blanks at the end of each line.
func trimLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t")
	}
	return strings.Join(lines, "\n")
}

var directiveHead = regexp.MustCompile(`^#[ \t]*(\w+)[ \t]*`)

// tidyDirective leaves one space after the directive's name. The rest stays as it is written, since
// spaces matter in a macro's definition and in a message.
func tidyDirective(it *item) string {
	text := it.text
	if head := directiveHead.FindStringSubmatch(text); head != nil && it.directive != syntax.Unknown {
		text = "#" + head[1] + " " + text[len(head[0]):]
	}
	return trimLines(text)
}

// moveComment gives the later lines of a comment the change of indentation that its first line has had.
func moveComment(text, from, to string) string {
	lines := strings.Split(text, "\n")
	for i := 1; i < len(lines); i++ {
		if rest, ok := strings.CutPrefix(lines[i], from); lines[i] == "" {
			continue
		} else if ok {
			lines[i] = to + rest
		} else {
			return text
		}
	}
	return strings.Join(lines, "\n")
}
