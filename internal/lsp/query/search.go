package query

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/lsp/document"
	"github.com/prewgsl/prewgsl/internal/lsp/workspace"
	source "github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// A search sorts the words of one spelling into those that mean the same thing.
//
// It joins each word to what it means in each view that has it. One use can mean several declarations,
// in different branches or different includers, and a rename has to change all of those together. So
// the answer is everything that is joined to the word under the cursor, however indirectly.
type search struct {
	ctx      context.Context //nolint:containedctx // A search lasts for one question.
	snapshot *workspace.Snapshot
	name     string
	newName  string // of a rename
	start    document.Location

	parents  map[any]any // a disjoint-set forest of locations and meanings
	words    map[document.Location]*word
	meanings map[meaning]*facts
	programs []*program
	visited  map[string]bool // by the path of a template
	failure  error           // why some words may have been missed
	// isThorough says to look at many variants, and not only at enough of them to see each word once.
	isThorough bool
}

// A word is one occurrence of the name.
type word struct {
	isDeclaration bool
	isMember      bool // it follows a dot
	isResolved    bool // some view has said what it means
	isFree        bool // it is not a local or a member
	isAside       bool // it is only in templates that have none of the words that were found
	// isImported marks a word in a .wgsl module of WESL, which is linked only as far as others use it.
	isImported bool
}

// A meaning is something that the name stands for in one template.
type meaning struct {
	*program
	kind  meaningKind
	owner string       // the struct of a field, or the function of a local
	scope source.Place // the block of a local, or the #define of a parameter
}

type meaningKind uint8

const (
	// A macro and a declaration at module scope are one kind, since one often stands in for the other.
	global meaningKind = iota
	local
	field
	macroParameter
	axisWord
)

// facts are what a rename needs to know about a meaning.
type facts struct {
	neighbours []string     // code in which the new name must not be in use already
	pasted     source.Place // where the name is put together from pieces, if it is
}

func newSearch(ctx context.Context, c *cursor) *search {
	return &search{
		ctx: ctx, snapshot: c.snapshot, name: c.word.String(), newName: c.newName, start: c.word,
		parents: map[any]any{}, words: map[document.Location]*word{}, meanings: map[meaning]*facts{}, visited: map[string]bool{},
	}
}

func (s *search) find(item any) any {
	for {
		parent, ok := s.parents[item]
		if !ok {
			return item
		}
		if grandparent, ok := s.parents[parent]; ok {
			s.parents[item] = grandparent
		}
		item = parent
	}
}

func (s *search) join(a, b any) {
	if a, b = s.find(a), s.find(b); a != b {
		s.parents[a] = b
	}
}

func (s *search) isFound(item any) bool { return s.find(item) == s.find(s.start) }

func (s *search) word(at document.Location) *word {
	if s.words[at] == nil {
		s.words[at] = &word{isMember: followsDot(at.Code, at.Start)}
	}
	return s.words[at]
}

func (s *search) factsOf(m meaning) *facts {
	if s.meanings[m] == nil {
		s.meanings[m] = new(facts)
	}
	return s.meanings[m]
}

func (s *search) mean(at document.Location, m meaning) {
	w := s.word(at)
	w.isResolved, w.isFree = true, w.isFree || m.kind == global
	s.factsOf(m)
	s.join(at, m)
}

// found returns the words that are joined to the first, in order.
func (s *search) found() (all []document.Location) {
	for at := range s.words {
		if s.isFound(at) {
			all = append(all, at)
		}
	}
	slices.SortFunc(all, compareLocations)
	return all
}

func compareLocations(a, b document.Location) int {
	if a.Path != b.Path {
		return strings.Compare(a.Path, b.Path)
	}
	return a.Start - b.Start
}

func (s *search) has(kind meaningKind) bool {
	for m := range s.meanings {
		if m.kind == kind && s.isFound(m) {
			return true
		}
	}
	return false
}

// spread goes on to every template that has a file with one of the words, until isDone says otherwise.
func (s *search) spread(isDone func() bool) {
	for paths := map[string]bool{}; ; {
		var roots []string
		for _, at := range s.found() {
			if !paths[at.Path] {
				paths[at.Path], roots = true, append(roots, s.snapshot.Roots(at.Path)...)
			}
		}
		if roots == nil {
			return
		}
		for _, root := range roots {
			if s.ctx.Err() != nil || isDone() {
				return
			}
			s.visitRoot(root)
		}
	}
}

func (s *search) visitRoot(root string) {
	if !s.visited[root] {
		s.visited[root] = true
		if p := newProgram(s.ctx, s.snapshot.Program(root)); p != nil {
			s.visit(p)
		}
	}
}

// unresolvedMembers returns the members whose struct no view could tell, in order.
func (s *search) unresolvedMembers() (all []document.Location) {
	for at, w := range s.words {
		if w.isMember && !w.isResolved && !w.isAside {
			all = append(all, at)
		}
	}
	slices.SortFunc(all, compareLocations)
	return all
}

// resolveElsewhere asks the other templates of a shared file about such members. A function that the
// templates so far leave out may work on a struct that none of them has.
func (s *search) resolveElsewhere() {
	known, asked := maps.Clone(s.words), map[string]bool{}
	for _, at := range s.unresolvedMembers() {
		if s.words[at].isResolved || asked[at.Path] {
			continue
		}
		asked[at.Path] = true
		roots := s.snapshot.Roots(at.Path)
		if s.words[at].isImported {
			roots = slices.Insert(roots, 0, at.Path)
		}
		for _, root := range roots {
			if s.words[at].isResolved {
				asked[at.Path] = false // The rest may be needed for a later member.
			} else if s.ctx.Err() == nil {
				s.visitRoot(root)
			}
		}
	}
	for at, w := range s.words {
		w.isAside = known[at] == nil
	}
}

// doubts returns the members whose struct no view could tell. If only one struct has such a member,
// they are taken to be its own.
func (s *search) doubts() []document.Location {
	if !s.has(field) && !s.word(s.start).isMember {
		return nil
	}
	doubts := s.unresolvedMembers()
	if slices.ContainsFunc(doubts, func(at document.Location) bool { return s.words[at].isImported }) {
		return doubts // Their struct may be in a module that was never read.
	}
	fields := map[any]bool{}
	for m := range s.meanings {
		if m.kind == field {
			fields[s.find(m)] = true
		}
	}
	if len(fields) != 1 || len(s.name) <= 4 && types.ComponentIndex(s.name, 0) >= 0 && types.ComponentIndex(s.name, len(s.name)-1) >= 0 {
		return doubts
	}
	for only := range fields {
		for _, at := range doubts {
			s.join(at, only)
		}
	}
	return nil
}
