package inspect

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/prewgsl/prewgsl/internal/space"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wesl"
)

// A verdict is what came of the search for a variant that takes a branch.
type verdict uint8

const (
	unsought verdict = iota
	reachable
	unreachable
	undecided
)

// A branchSearch looks for a variant that takes each branch that none has taken yet.
type branchSearch struct {
	*explorer
	*structure
	verdicts map[syntax.Directive]verdict
	takers   map[syntax.Directive]space.Point
	linked   map[syntax.Directive]*wesl.Branch
	wasted   int   // tries that found nothing
	work     int64 // that is left
	nodes    int64 // in the files and the axes, which is the work of one expansion
}

// An expansion reads all the branches, so searching for each of very many would cost the square of their number.
// The searches therefore share some work, counted in nodes. It is the same on every machine.
const workPerMillisecond = 20_000

func (e *explorer) coverBranches() {
	b := branchSearch{explorer: e, verdicts: map[syntax.Directive]verdict{}, takers: map[syntax.Directive]space.Point{}}
	b.work = cmp.Or(e.searchWork, max(e.budget, DefaultBudget).Milliseconds()*workPerMillisecond)
	if program := e.Template.Linked(); program != nil {
		b.linked = map[syntax.Directive]*wesl.Branch{}
		for i := range program.Branches {
			b.linked[program.Branches[i].Directive] = &program.Branches[i]
		}
	}
	// A branch may include a file that has more branches, or that defines what an earlier one tests.
	for known := 0; known < len(e.reach.Files); {
		known, b.structure = len(e.reach.Files), newStructure(e.Template, e.reach.Files)
		b.nodes = int64(len(e.everyAxis))
		for _, f := range b.files {
			b.nodes += int64(f.Len())
		}
		clear(b.verdicts)
		for _, f := range b.files {
			for d := range f.Directives() {
				if d.IsBranch() || d.Kind() == syntax.For {
					if b.verdicts[d] = b.seek(d, true); e.reach.Taken[d] {
						b.verdicts[d] = reachable
					}
					// Code is also wrong for what it lacks, so the way past a whole chain counts too.
					if d.Kind() != syntax.Else && d.Next().Kind() == syntax.Endif && !e.reach.skipped[d] {
						b.seek(d, false)
					}
				}
			}
		}
	}
	e.undecided = map[syntax.Directive]bool{}
	for d, v := range b.verdicts {
		if e.reach.Taken[d] {
			v = reachable
		}
		e.undecided[d] = v == undecided
		e.coverage.count(v)
	}
}

func (c *Coverage) count(v verdict) {
	switch v {
	case reachable:
		c.Branches++
	case undecided:
		c.BranchesUndecided++
	}
}

// seek looks for a variant that tests the branch with the wanted result, and examines it.
func (b *branchSearch) seek(d syntax.Directive, want bool) verdict {
	// A variant that stopped at an error has had no code checked, so the branch gets a plainer one.
	if want && b.reach.validated[d] {
		return reachable
	}
	prefer := b.space.Base
	if parent, nested := b.parent(d); nested {
		if v := b.verdicts[parent]; v != reachable {
			return v
		}
		if p := b.takers[parent]; p != nil {
			prefer = p
		}
	}
	if linked := b.linked[d]; linked != nil {
		_, v := b.search(prefer, b.linkedRule(linked, want))
		return v
	}
	blocked := false
	p, v := b.search(prefer, func(p space.Point) (bool, []int) {
		b.work -= b.nodes
		reads := readLog{byBranch: map[syntax.Directive][]string{}, opaque: map[syntax.Directive]bool{}, goal: d, want: want}
		_, _, all, err := b.choices.Expand(b.choices.At(p), &reads)
		if errors.Is(err, template.ErrLimit) {
			return true, all // Examining it reports the error.
		}
		s := slicer{branchSearch: b, reads: &reads, next: map[syntax.Directive]syntax.Directive{}, seenNames: map[string]bool{}}
		if s.addDirective(d); err != nil && !b.wasPassed(d, &reads) {
			// An error stands in the way. Its likely cause is its own condition, or the one before.
			if blocked = true; reads.last.File != nil {
				s.addDirective(reads.last)
			}
			s.addNames(reads.pending)
		}
		if s.opaque {
			return reads.met, append(s.axes, all...)
		}
		return reads.met, s.axes
	})
	if want {
		b.takers[d] = p
	}
	if v == unreachable && blocked {
		return undecided
	}
	return v
}

// linkedRule judges a branch of WESL, whose whole condition the linker knows, so nothing is expanded.
func (b *branchSearch) linkedRule(branch *wesl.Branch, want bool) space.Rule {
	return func(p space.Point) (holds bool, because []int) {
		b.work -= b.nodes/64 + int64(len(p)) // Only a few conditions are evaluated.
		v := b.choices.At(p)
		features := b.Template.Linked().Evaluator(func(name string) bool {
			because = append(because, b.choices.AxesOf(name)...)
			var latest *syntax.Macro
			for m := range v.AllMacros() {
				if m.Name == name {
					latest = m
				}
			}
			return template.IsOn(latest)
		})
		// Its own condition comes first, so that the search meets that before it varies what earlier branches test.
		holds = features.Holds(branch.Own) == want && features.Holds(branch.Tested)
		return holds, because
	}
}

// wasPassed reports whether an expansion got as far as deciding a branch, or skipping one that it is in.
func (b *branchSearch) wasPassed(d syntax.Directive, reads *readLog) bool {
	if _, tested := reads.Taken[d]; tested {
		return true
	}
	for nested := true; nested; d, nested = b.parent(d) {
		for earlier := b.head(d); earlier != d; earlier = earlier.Next() {
			if reads.Taken[earlier] {
				return true
			}
		}
		if taken, tested := reads.Taken[d]; tested && !taken {
			return true
		}
	}
	return false
}

// search walks the cases of a rule until it holds, and examines that variant.
func (b *branchSearch) search(prefer space.Point, rule space.Rule) (space.Point, verdict) {
	if b.work <= 0 {
		return nil, undecided
	}
	tries := 2000
	if b.wasted > 5*tries {
		tries = 50 // Many hopeless searches would otherwise add up to a long wait.
	}
	walk := b.space.Walk(b.space.Whole())
	walk.Prefer = prefer
	for try := 0; try < tries && b.work > 0 && !b.isOver(); try++ {
		cell, p, ok := walk.Next()
		if !ok && walk.Unsure {
			break
		} else if !ok {
			b.wasted += max(try-50, 0)
			return nil, unreachable
		}
		holds, because := rule(p)
		if cell = walk.Split(cell, p, because); holds {
			b.work -= b.nodes
			b.witnesses = append(b.witnesses, cell)
			b.run([]space.Point{p}, time.Time{})
			return p, reachable
		}
	}
	b.wasted += tries
	return nil, undecided
}

// A readLog notes the names that each condition of one expansion looked up.
type readLog struct {
	Trace
	byBranch map[syntax.Directive][]string
	pending  []string
	built    bool // some pending name has a macro that builds other names
	opaque   map[syntax.Directive]bool
	last     syntax.Directive

	goal      syntax.Directive
	want, met bool
}

func (l *readLog) Read(name string, m *syntax.Macro) {
	l.pending = append(l.pending, name)
	l.built = l.built || m != nil && (m.IsFunction || strings.Contains(m.Value, "##"))
}

func (l *readLog) Branch(d syntax.Directive, taken bool) {
	l.Trace.Branch(d, taken)
	names := l.byBranch[d]
	for _, name := range l.pending {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if l.built {
		l.opaque[d] = true
	}
	l.byBranch[d], l.pending, l.built, l.last = names, l.pending[:0], false, d
	l.met = l.met || d == l.goal && taken == l.want
}

// A slicer gathers the axes that decided whether one expansion reached a directive and how that came
// out. They are far fewer than those that decided its code, which is what makes a search short.
type slicer struct {
	*branchSearch
	reads     *readLog
	axes      []int
	opaque    bool                                  // a paste or a call hides what was read
	next      map[syntax.Directive]syntax.Directive // by the head of a chain, the first branch that has not been added
	seenNames map[string]bool
}

func (s *slicer) addDirective(d syntax.Directive) {
	head := s.head(d)
	if _, seen := s.next[head]; !seen {
		s.next[head] = head
		if parent, nested := s.parent(d); nested {
			s.addDirective(parent)
		} else {
			for _, include := range s.includers[d.File] {
				s.addDirective(include)
			}
		}
	}
	for branch := s.next[head]; branch.Index <= d.Index; branch = s.next[head] {
		if s.next[head] = (syntax.Directive{File: d.File, Index: d.Index + 1}); branch.IsBranch() {
			s.next[head] = branch.Next()
		}
		names, tested := s.reads.byBranch[branch]
		s.opaque = s.opaque || tested && strings.Contains(branch.Text(), "##") || s.reads.opaque[branch]
		s.addNames(names)
	}
}

func (s *slicer) addNames(names []string) {
	for _, name := range names {
		if !s.seenNames[name] {
			s.seenNames[name], s.axes = true, append(s.axes, s.choices.AxesOf(name)...)
			for _, setter := range slices.Concat(s.setters[name], s.setters[""]) {
				s.addDirective(setter)
			}
		}
	}
}
