package query

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/lsp/document"
	"github.com/prewgsl/prewgsl/internal/lsp/workspace"
	source "github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// Renamable returns the word at an offset, or says why it cannot be renamed.
func Renamable(ctx context.Context, snapshot *workspace.Snapshot, text *document.Text, offset int) (document.Location, error) {
	c := newCursor(ctx, snapshot, text, offset)
	return c.word, c.search(ctx, firstDeclaration).requireDeclared()
}

// Rename returns the words to replace with a new name. It refuses, and says why, wherever that could break a variant.
func Rename(ctx context.Context, snapshot *workspace.Snapshot, text *document.Text, offset int, name string) ([]document.Location, error) {
	if !source.IsIdentifier(name) || syntax.IsReserved(name) || strings.HasPrefix(name, "__") || name == "defined" {
		return nil, fmt.Errorf("%q cannot be a name in WGSL", name)
	}
	c := newCursor(ctx, snapshot, text, offset)
	c.newName = name
	s := c.search(ctx, everyVariant)
	if err := s.requireDeclared(); err != nil || name == s.name {
		return nil, err
	}
	if err := s.requireComplete(); err != nil {
		return nil, err
	}
	// An import of WESL can give an item another name, which lasts to the end of that module.
	isAlias := !slices.ContainsFunc(s.declarations(), func(at document.Location) bool { return at.String() == s.name })
	words := slices.DeleteFunc(s.found(), func(at document.Location) bool { return at.String() != s.name || isAlias && at.Text != text })
	for i, at := range words {
		if i > 0 && at.Text == words[i-1].Text || s.has(local) {
			continue
		}
		if other := snapshot.OtherName(at.Path); other != "" {
			return nil, fmt.Errorf("%s is also used through a link, as %s, where a rename would miss %s", at.Path, other, s.name)
		}
	}
	if where := s.clash(name, words); where != "" {
		return nil, fmt.Errorf("%s is already in use %s", name, where)
	}
	return words, nil
}

func where(f *source.File, offset int) string {
	line, _ := source.Place{File: f, Offset: offset}.Line()
	return fmt.Sprintf("%s:%d", filepath.Base(f.Name), line)
}

func whereIs(at document.Location) string {
	return fmt.Sprintf("%s:%d", filepath.Base(at.Path), at.Line(at.Start)+1)
}

func (s *search) requireDeclared() error {
	if s == nil {
		return errors.New("there is no name here")
	}
	declarations := s.declarations()
	switch patterns := s.patterns(); {
	case patterns != nil:
		return fmt.Errorf("%s is made by the pattern at %s: rename it there", s.name, whereIs(patterns[0]))
	case declarations == nil:
		return fmt.Errorf("%s is not declared in these files", s.name)
	case declarations[0].Start == declarations[0].End:
		return fmt.Errorf("%s is a module, which is named by its file", s.name)
	}
	return nil
}

// requireComplete fails if the name may have uses that a rename would miss.
func (s *search) requireComplete() error {
	if s.failure != nil {
		return fmt.Errorf("cannot rename: %w", s.failure)
	}
	for _, p := range s.programs {
		if p.IsRepaired {
			return fmt.Errorf("mend this before renaming: %w", p.Err)
		}
		if _, isDeclared := p.declared[s.name]; isDeclared && p.declared[s.name].File == nil && s.isFound(meaning{program: p}) {
			return fmt.Errorf("%s is also defined by the editor's settings or the chosen variant", s.name)
		}
		if p.isMacro(s.name) && s.isFound(meaning{program: p}) {
			if f, offset := p.pasteThatMayGive(s.name); f != nil {
				return fmt.Errorf("the ## at %s may put %s together from pieces", where(f, offset), s.name)
			}
		}
	}
	for m, facts := range s.meanings {
		if at := facts.pasted; at.File != nil && s.isFound(m) {
			return fmt.Errorf("%s is not spelt out at %s, but made by a macro or a built-in include", s.name, where(at.File, at.Offset))
		}
	}
	if doubts := s.doubts(); doubts != nil {
		return fmt.Errorf("cannot tell whose member %s is at %s, since the type before it is unknown", s.name, whereIs(doubts[0]))
	}
	return s.ctx.Err()
}

// pasteThatMayGive finds a ## after the start of a name. One that makes a macro's name leaves no trace in the code.
func (p *program) pasteThatMayGive(name string) (*source.File, int) {
	for _, f := range p.files {
		for word, offset := range source.Identifiers(f.Text) {
			if word != name && strings.HasPrefix(name, word) && strings.HasPrefix(f.Text[offset+len(word):], "##") {
				return f, offset
			}
		}
	}
	return nil, 0
}

// clash says where the new name is in use in a way that could capture one of the words, or be captured. It errs on the safe side.
func (s *search) clash(name string, words []document.Location) string {
	for m, facts := range s.meanings {
		if !s.isFound(m) {
			continue
		}
		if m.isMacro(name) || m.isTested(name) || m.kind == axisWord && m.axis(name) != nil {
			return "as a macro or an axis of " + filepath.Base(m.Root)
		}
		if slices.ContainsFunc(facts.neighbours, func(code string) bool { return usesWord(code, name, false) >= 0 }) {
			return "in the same function, struct or macro"
		}
		for _, f := range m.files {
			if m.kind == global && usesWord(f.Text, name, m.isMacro(s.name)) >= 0 {
				return "at " + where(f, usesWord(f.Text, name, m.isMacro(s.name)))
			}
		}
	}
	if s.programs != nil {
		return ""
	}
	// In WESL a name matters only in the modules that spell it, and a local only in its function.
	for i, at := range words {
		if i > 0 && at.Text == words[i-1].Text {
			continue
		}
		scope := at.At(0, len(at.Code))
		for _, symbol := range Outline(at.Text).Symbols {
			if symbol.Whole.Start < at.Start && symbol.Name != at && symbol.Whole.End > words[len(words)-1].Start && words[0].Text == words[len(words)-1].Text {
				scope = symbol.Whole
			}
		}
		if offset := usesWord(scope.String(), name, false); offset >= 0 {
			return "at " + whereIs(at.At(scope.Start+offset, scope.Start+offset))
		}
	}
	return ""
}

// isTested reports whether a condition of a template asks if a name is defined, so that the host may make it a macro.
func (p *program) isTested(name string) bool {
	for _, f := range p.files {
		for offset := range wordsIn(f, name) {
			d, ok := nodeAt(source.Place{File: f, Offset: offset})
			if ok && slices.ContainsFunc(d.Tests(), func(t source.Test) bool { return t.Name == name && t.Defined }) && !f.IsWESL {
				return true
			}
		}
	}
	return false
}

// usesWord returns the offset of a name in some code, or -1.
func usesWord(code, name string, evenAsMember bool) int {
	if strings.Contains(code, name) {
		for word, offset := range source.Identifiers(code) {
			if word == name && (evenAsMember || !followsDot(code, offset)) {
				return offset
			}
		}
	}
	return -1
}
