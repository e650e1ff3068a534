package query

import (
	"context"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/lsp/document"
	"github.com/prewgsl/prewgsl/internal/lsp/workspace"
	"github.com/prewgsl/prewgsl/internal/template"
	source "github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wesl"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// reach says how far a search goes.
type reach uint8

const (
	thisTemplate     reach = iota // only the template that the file is shown in
	firstDeclaration              // as many templates as it takes to find a declaration
	everywhere
	everyVariant // and many variants of each
)

// search returns nil if the cursor is on no name.
func (c *cursor) search(ctx context.Context, how reach) *search {
	if !source.IsIdentifier(c.word.String()) {
		return nil
	}
	s := newSearch(ctx, c)
	if c.isWESL() && s.searchModules(how) {
		return s
	}
	if c.program == nil || syntax.IsReserved(s.name) && !c.isMacro(s.name) {
		return nil
	}
	s.isThorough = how == everyVariant
	if s.visit(c.program); s.words[s.start] == nil {
		return nil
	}
	if how == firstDeclaration && wesl.IsFileName(c.text.Path) {
		s.seekFeature()
	} else {
		s.spread(func() bool { return how == thisTemplate || how == firstDeclaration && s.declarations() != nil })
	}
	if how >= everywhere && s.has(field) {
		s.resolveElsewhere()
	}
	// The operand of a member may be declared only in other variants.
	if s.doubts() != nil && how == everywhere {
		return c.search(ctx, everyVariant)
	}
	return s
}

// seekFeature looks among the users of a module for a //# line that defines the name. A module says where
// all its other names come from, so a name such as f32 is not sought in every program that has it.
func (s *search) seekFeature() {
	if !s.programs[0].isMacro(s.name) {
		return
	}
	for _, root := range s.snapshot.Roots(s.start.Path) {
		if s.ctx.Err() != nil || s.declarations() != nil {
			return
		}
		s.visitRoot(root)
	}
}

func (c *cursor) isWESL() bool { return wesl.IsFileName(c.text.Path) || c.file != nil && c.file.IsWESL }

// resolve returns what each word of a module names.
func resolve(s *workspace.Snapshot, path string, read template.Reader) (wesl.References, error) {
	references, err := wesl.Resolve(read.Modules(), path, s.SearchDirs(path))
	if err != nil {
		return nil, err
	}
	return references, nil
}

// searchModules searches WESL, whose linker knows what each name means under any features. It reports
// false for a word that the linker leaves alone, such as a member or a feature.
func (s *search) searchModules(how reach) bool {
	visit := func(path string) {
		if s.visited[path] {
			return
		}
		s.visited[path] = true
		references, err := resolve(s.snapshot, path, s.snapshot.Read)
		if err != nil && s.failure == nil {
			s.failure = err
		}
		for _, r := range references {
			at := s.snapshot.Text(path).At(r.Start, r.End)
			for _, target := range r.Targets {
				declared := s.snapshot.Text(target.File.Name).At(target.Start, target.End)
				s.word(at)
				s.word(declared).isDeclaration = true
				s.join(at, declared)
			}
		}
	}
	if visit(s.start.Path); s.words[s.start] == nil {
		*s = *newSearch(s.ctx, &cursor{snapshot: s.snapshot, word: s.start})
		return false
	}
	for known := 0; how >= everywhere && known < len(s.visited); {
		known = len(s.visited)
		for _, declared := range s.declarations() {
			for _, path := range s.snapshot.Users(declared.Path) {
				if s.ctx.Err() == nil && strings.Contains(s.snapshot.Text(path).Code, declared.String()) {
					visit(path)
				}
			}
		}
	}
	return true
}

// declarations returns those of the words that declare the name, and the //# lines that define it by a pattern.
func (s *search) declarations() (all []document.Location) {
	for _, at := range s.found() {
		if s.words[at].isDeclaration {
			all = append(all, at)
		}
	}
	return append(all, s.patterns()...)
}

// patterns returns the //# lines that define the macro by putting in a value, as OP_{op} and {op} do.
func (s *search) patterns() (lines []document.Location) {
	for _, p := range s.programs {
		place := p.declared[s.name]
		if place.File == nil || !s.isFound(meaning{program: p}) {
			continue
		}
		line, ok := declarationAt(place)
		at, _ := p.Locate(place.File, line.Start, line.End)
		declares := func(word document.Location) bool {
			return s.words[word].isDeclaration && word.Text == at.Text && at.Start <= word.Start && word.Start < at.End
		}
		if ok && at.Text != nil && !slices.ContainsFunc(s.found(), declares) && !slices.Contains(lines, at) {
			lines = append(lines, at)
		}
	}
	return lines
}

// Definition returns the declarations of the name at an offset, or the file that an #include names.
// Where branches declare it in several ways, the one in force at that place comes first.
func Definition(ctx context.Context, snapshot *workspace.Snapshot, text *document.Text, offset int) []document.Location {
	c := newCursor(ctx, snapshot, text, offset)
	if c.program != nil {
		if d, ok := nodeAt(source.Place{File: c.file, Offset: offset}); ok && d.Kind() == source.Include {
			if at, ok := c.Locate(c.Template.Included(d), 0, 0); ok {
				return []document.Location{at}
			}
			return nil
		}
	}
	s := c.search(ctx, firstDeclaration)
	if s == nil {
		return nil
	}
	all := s.declarations()
	if len(all) == 1 || c.program == nil || all == nil && c.isWESL() {
		return all
	}
	own := c.declarationInForce()
	if all == nil && own.File != nil {
		// No word declares a name that ## or a macro puts together, so the answer is the text that does so.
		if at, ok := c.Locate(own.File, own.Offset, source.WordEnd(own.File.Text, own.Offset)); ok {
			return []document.Location{at}
		}
	}
	i := slices.IndexFunc(all, func(at document.Location) bool {
		return own.File != nil && at.Path == own.File.Name && at.Line(at.Start) == at.Line(own.Offset)
	})
	if i >= 0 && c.enclosingLoop().File != nil {
		return all[i : i+1]
	} else if i >= 0 {
		all[0], all[i] = all[i], all[0]
	}
	return all
}

func (c *cursor) declarationInForce() source.Place {
	if loop := c.enclosingLoop(); loop.File != nil {
		return loop.Place()
	}
	v := c.viewAt(c.place())
	if n := v.nameAt(c.place(), c.word.String()); n != nil && v.DeclaredNameOf(n) != nil {
		return v.placeOf(v.DeclaredNameOf(n).Start)
	}
	if m, _ := v.macroAt(c.word.String(), c.node()); m != nil {
		return m.Place
	}
	return source.Place{}
}

// node returns the node whose being reached means that the cursor is, or the zero one in a declaration or in WESL.
func (c *cursor) node() source.Directive {
	d, ok := nodeAt(c.place())
	if _, isDeclaration := declarationAt(c.place()); !ok || isDeclaration || c.file.IsWESL {
		return source.Directive{}
	}
	d.Index = c.outline(c.file).Head[d.Index]
	return d
}

// enclosingLoop returns the #for whose variable the cursor is on, or the zero node.
func (c *cursor) enclosingLoop() source.Directive {
	if d := c.node(); d.File != nil {
		for _, loop := range append([]source.Directive{d}, c.branchesTo(d)...) {
			if m := loop.Macro(); loop.Kind() == source.For && m != nil && m.Name == c.word.String() {
				return loop
			}
		}
	}
	return source.Directive{}
}

// References returns the words that mean the same as the one at an offset, in every branch and every template.
func References(ctx context.Context, snapshot *workspace.Snapshot, text *document.Text, offset int, withDeclarations bool) []document.Location {
	s := newCursor(ctx, snapshot, text, offset).search(ctx, everywhere)
	if s == nil {
		return nil
	}
	return slices.DeleteFunc(s.found(), func(at document.Location) bool { return s.words[at].isDeclaration && !withDeclarations })
}

// Highlights returns the references in the same file.
func Highlights(ctx context.Context, snapshot *workspace.Snapshot, text *document.Text, offset int) []document.Location {
	s := newCursor(ctx, snapshot, text, offset).search(ctx, thisTemplate)
	if s == nil {
		return nil
	}
	return slices.DeleteFunc(s.found(), func(at document.Location) bool { return at.Text != text })
}
