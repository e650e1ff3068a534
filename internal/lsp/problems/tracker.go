package problems

import (
	"context"
	"slices"
	"time"

	"github.com/prewgsl/prewgsl/internal/inspect"
	"github.com/prewgsl/prewgsl/internal/lsp/document"
	"github.com/prewgsl/prewgsl/internal/lsp/workspace"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

// Tracker keeps the problems of each template that an open file is a part of. Its zero value is
// ready to use, by one goroutine.
type Tracker struct {
	results map[string]*result
}

// A result is what is known about one template. After an edit, the problems of its other variants are
// kept until they have been checked again, so that their marks do not blink with every key.
type result struct {
	program *workspace.Program // nil until the chosen variant has been checked
	chosen  []Problem
	all     []Problem
	rest    *inspect.Selection // the variants that are still to be checked
	dead    map[string][]document.Location
}

// Report is what to show in one file.
type Report struct {
	Problems []Problem
	// Dead are the parts that the chosen variant of Program leaves out.
	Dead    []document.Location
	Program *workspace.Program
}

const (
	// fewVariants are checked so soon after the chosen one that it is not reported first.
	fewVariants = 32
	// patience is how long results are held back, so that many quick checks make one report.
	patience = 10 * time.Millisecond
)

// Update checks what has changed since the last call: first each template's chosen variant, and then
// the rest. It calls publish with the reports by path along the way, and at the end unless the context ends first.
func (t *Tracker) Update(ctx context.Context, s *workspace.Snapshot, publish func(map[string]*Report)) {
	u := update{Tracker: t, snapshot: s, rootsOf: map[string][]string{}, published: time.Now()}
	u.start()
	flush := func(isUrgent bool) {
		if u.hasNews && ctx.Err() == nil && (isUrgent || time.Since(u.published) > patience) {
			publish(u.reports())
			u.hasNews, u.published = false, time.Now()
		}
	}
	for _, root := range u.roots {
		if r := t.results[root]; r.program == nil {
			flush(false)
			if r.checkChosen(ctx, s.Program(root)) != nil {
				return
			}
			if u.hasNews = true; r.rest != nil && root == u.roots[0] {
				flush(true) // The user is looking at this one, and the rest of its variants will take a while.
			}
		}
	}
	for _, root := range u.roots {
		if r := t.results[root]; r.rest != nil {
			flush(true)
			if r.checkRest(ctx) != nil {
				return
			}
			u.hasNews = true
		}
	}
	u.hasNews = true
	flush(true)
}

type update struct {
	*Tracker
	snapshot  *workspace.Snapshot
	roots     []string
	rootsOf   map[string][]string // by open file
	hasNews   bool
	published time.Time
}

// start forgets the templates that no open file needs, and marks those that have changed.
func (u *update) start() {
	earlier := u.results
	u.results = map[string]*result{}
	m := mover{u.snapshot, map[*document.Text]document.Change{}}
	for _, path := range u.snapshot.Open() {
		u.rootsOf[path] = u.snapshot.Roots(path)
		for _, root := range u.rootsOf[path] {
			if u.results[root] != nil {
				continue
			}
			r := earlier[root]
			if r == nil {
				r = new(result)
			} else if r.program == nil || !u.snapshot.IsCurrent(r.program) {
				r = &result{chosen: m.moved(r.chosen), all: m.moved(r.all)}
			}
			u.results[root], u.roots = r, append(u.roots, root)
		}
	}
}

func (r *result) checkChosen(ctx context.Context, p *workspace.Program) error {
	var selection inspect.Selection
	err := p.Err
	if err == nil {
		selection, err = inspect.Select(p.Template, "", p.Defines)
	}
	if err != nil {
		*r = result{program: p, all: refusal(p, err)}
		return ctx.Err()
	}
	chosen, err := ofChosen(ctx, p)
	if err != nil {
		return err
	}
	// What the chosen variant had and has lost was most likely mended for all.
	*r = result{program: p, chosen: chosen, all: without(r.all, without(r.chosen, chosen)), rest: &selection}
	if selection.Exceeds(fewVariants) {
		return nil
	}
	return r.checkRest(ctx)
}

func (r *result) checkRest(ctx context.Context) error {
	all, err := check(ctx, r.program, *r.rest, func(*inspect.Finding) bool { return true })
	if err == nil {
		r.all, r.rest = all, nil
	}
	return err
}

func (r *result) problems() []Problem {
	if r.rest != nil {
		return append(without(r.all, r.chosen), r.chosen...)
	}
	return append(without(r.chosen, r.all), r.all...)
}

// reports has an entry for each open file, and for each other file in which an open template has problems.
func (u *update) reports() map[string]*Report {
	reports := map[string]*Report{}
	for path, roots := range u.rootsOf {
		reports[path] = new(Report)
		if len(roots) == 0 || u.results[roots[0]].program == nil {
			continue
		}
		r := u.results[roots[0]]
		if r.dead == nil {
			r.dead = map[string][]document.Location{}
		}
		if _, known := r.dead[path]; !known {
			r.dead[path] = r.program.Dead(path)
		}
		reports[path].Dead, reports[path].Program = r.dead[path], r.program
	}
	for _, root := range u.roots {
		for _, p := range u.results[root].problems() {
			if u.snapshot.Document(p.Path) == nil && u.snapshot.Document(root) == nil {
				continue
			}
			// The modules that import this one may well give it the constant.
			if p.lacksConstant && len(u.snapshot.Users(root)) > 1 {
				continue
			}
			if reports[p.Path] == nil {
				reports[p.Path] = new(Report)
			}
			reports[p.Path].Problems = append(reports[p.Path].Problems, p)
		}
	}
	for path, report := range reports {
		report.Problems = withoutOthersBranches(report.Problems, len(u.snapshot.Roots(path)))
	}
	return reports
}

// withoutOthersBranches drops the warning about a dead branch unless all of a file's templates give it,
// since a shared file has branches for each of them.
func withoutOthersBranches(problems []Problem, templates int) []Problem {
	count := map[int]int{}
	for _, p := range problems {
		if p.Kind == diagnostic.DeadBranch {
			count[p.Start]++
		}
	}
	return slices.DeleteFunc(problems, func(p Problem) bool { return p.Kind == diagnostic.DeadBranch && count[p.Start] < templates })
}
