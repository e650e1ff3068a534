package template

import (
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

// VetDeclarations warns of comments in the given files that were probably meant as declarations,
// and of names in conditions that mean nothing. isMacro says whether anything defines a name,
// and onlyByDirective whether that is only a #define.
func (t *Template) VetDeclarations(files []*syntax.File, isMacro, onlyByDirective func(string) bool) []*diag.Diagnostic {
	if t.sidecar != nil {
		files = append([]*syntax.File{t.sidecar}, files...)
	}
	var warnings []*diag.Diagnostic
	for _, f := range files {
		counts := f == t.sidecar || slices.Contains(t.always, f)
		for i := syntax.IndexFrom(f.Text, 0, '/'); i < len(f.Text); i = syntax.IndexFrom(f.Text, i, '/') {
			end := syntax.CommentEnd(f.Text, i)
			if w := vetComment(syntax.Place{File: f, Offset: i}, f.Text[i:end], counts); w != nil {
				warnings = append(warnings, w)
			}
			i = max(end, i+1)
		}
	}
	for _, r := range slices.Concat(t.derives, t.excludes) {
		for _, test := range r.condition.Tests(syntax.Place{File: r.place.File}) {
			_, isAxis := t.axisIndex[test.Name]
			if onlyByDirective(test.Name) && !isAxis && !t.isValue[test.Name] {
				warnings = append(warnings, test.Place.Warnf(diagnostic.BadDeclaration, "%s is not defined here: declarations don't see #define, so make it a //#param", test.Name))
			} else if w := t.vetTest(test, isMacro); w != nil {
				warnings = append(warnings, w)
			}
		}
	}
	return warnings
}

func vetComment(at syntax.Place, comment string, fileCounts bool) *diag.Diagnostic {
	rest, ok := strings.CutPrefix(strings.TrimLeft(comment, "/ \t"), "#")
	if !ok || !strings.HasPrefix(comment, "//") {
		return nil
	}
	if strings.HasPrefix(comment, syntax.DeclarationPrefix) && syntax.IsDeclaration(comment) {
		_, listed := slices.BinarySearchFunc(at.File.DeclarationLines, at.Offset, func(s syntax.Span, offset int) int { return s.Start - offset })
		switch {
		case !listed:
			return at.Warnf(diagnostic.BadDeclaration, "this declaration is ignored: it must have a line to itself")
		case !fileCounts:
			return at.Warnf(diagnostic.BadDeclaration, "this declaration is ignored: its file is included inside an #if or a #for")
		}
		return nil
	}
	meant := meantDeclaration(strings.TrimLeft(rest, " \t"))
	if meant == "" {
		return nil
	}
	return at.Warnf(diagnostic.BadDeclaration, "this is a plain comment, not a declaration (did you mean //#%s?)", meant)
}

// meantDeclaration returns the keyword that the first word of text is or resembles, or "".
func meantDeclaration(text string) string {
	switch word := text[:syntax.WordEnd(text, 0)]; {
	case syntax.KindOf(word) != syntax.Unknown:
		return "" // A directive that is commented out can be near a keyword, as include is near exclude.
	case syntax.DeclarationForm(word) != "":
		return word
	case strings.EqualFold(word, "parameter"):
		return "param"
	default:
		return diag.Nearest(word, syntax.DeclarationKeywords())
	}
}

// requireNoMisspeltDeclaration refuses a //# line that has an unknown keyword and goes on like a
// declaration, since ignoring it would silently change the code. A line that could be prose is left
// for VetDeclarations to warn of.
func requireNoMisspeltDeclaration(at syntax.Place, line string) {
	text := strings.TrimPrefix(line, syntax.DeclarationPrefix)
	meant, end := meantDeclaration(text), syntax.WordEnd(text, 0)
	if meant == "" || meant == text[:end] {
		return
	}
	isOperator := func(operator string) bool { return strings.Contains(text, operator) }
	words := strings.Fields(text[end:])
	if slices.ContainsFunc([]string{"->", "==", "!=", "&&", "||"}, isOperator) || len(words) > 1 && syntax.IsDigit(words[1][0]) {
		refuse(at, "unknown declaration //#%s (did you mean //#%s?): for a comment, put a space before the #", text[:end], meant)
	}
}

func (t *Template) vetTest(test syntax.Test, isMacro func(string) bool) *diag.Diagnostic {
	if _, isAxis := t.axisIndex[test.Name]; isAxis && !test.Defined {
		return nil
	}
	if i, ok := t.axisIndex[test.Equals]; ok {
		axis := t.axes[i]
		_, isParam := t.paramIndex[test.Name]
		if _, ok := axis.indexes[test.Name]; ok || isParam || isMacro(test.Name) && !t.isValue[test.Name] {
			return nil
		}
		return test.Place.Warnf(diagnostic.BadDeclaration, "axis %s has no value %s%s", axis.Name, test.Name, diag.Suggest(test.Name, axis.Values))
	}
	if isMacro(test.Name) || test.Right || isMacro(test.Equals) {
		return nil
	}
	return test.Place.Warnf(diagnostic.BadDeclaration, "%s is not an axis, a param or a macro%s", test.Name, diag.Suggest(test.Name, t.names()))
}
