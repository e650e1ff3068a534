package inspect

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/space"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// The text of a template gives only a first draft. This file checks that draft, tries other guesses
// where it has errors, and rules out the combinations that still have some.

const (
	// draftWork bounds the trials of one draft to a second or two. It is counted in bytes of code, with the
	// work of their expansion, and not in time, so that every machine makes the same draft.
	draftWork = 32 << 20
	// draftSample is how many variants a guess is tried on.
	draftSample = 16
)

// A guess is something that the template's text leaves open.
type guess struct {
	value      *string
	candidates []string
}

// A score says how bad a draft is. A variant with errors is twice as invalid as one that is only over a limit.
type score struct{ invalid, errors int }

func (s score) isBetterThan(other score) bool {
	return s != other && s.invalid <= other.invalid && s.errors <= other.errors
}

// tryGuesses changes one guess at a time while that leaves fewer errors. One error can hide others,
// so the changes stay only if they end in more valid variants.
func (d *drafter) tryGuesses() {
	guesses := d.guesses()
	first, ok := d.score()
	original := each(guesses, func(g guess) string { return *g.value })
	best := first
	for improved := ok; improved; {
		improved = false
		for _, g := range guesses {
			for _, candidate := range g.candidates {
				kept := *g.value
				if candidate == kept || best.invalid == 0 {
					continue
				}
				*g.value = candidate
				if s, ok := d.score(); ok && s.isBetterThan(best) {
					best, improved = s, true
				} else {
					*g.value = kept
				}
			}
		}
	}
	if best.invalid == first.invalid {
		for i, g := range guesses {
			*g.value = original[i]
		}
	}
}

// guesses lists the flags of includes that were turned on or that choose between two pieces of code, and then
// the params with no known value, which depend on that code. The value of a flag is its name if it is on.
func (d *drafter) guesses() (all []guess) {
	const mostFlags = 400
	flags := slices.Clone(d.needed)
	d.eachLiveNode(func(node syntax.Directive) {
		if head := d.head(node); node.Kind() == syntax.Else && len(flags) < mostFlags {
			if flag := d.missingFlag(head); flag != "" && !slices.Contains(flags, flag) {
				flags = append(flags, flag)
			}
		}
	})
	d.needed = append(d.needed, make([]string, len(flags)-len(d.needed))...)
	for i, flag := range flags {
		all = append(all, guess{&d.needed[i], []string{flag, ""}})
	}
	for _, input := range d.inputs {
		switch first := input.guess; {
		case first == "":
		case syntax.IsIdentifier(first):
			all = append(all, guess{&input.guess, []string{"f32", "f16", "u32", "i32", "vec4<f32>", "1"}})
		default:
			all = append(all, guess{&input.guess, []string{first, first + "u", "4", "8u", "32", "1.0", "true", "f32", "u32"}})
		}
	}
	return all
}

// declared returns the template under the draft as it stands, or nil if it cannot be tried.
func (d *drafter) declared() (*template.Template, *template.Choices) {
	if d.work > draftWork || d.template.IsWESL() {
		return nil, nil
	}
	text := strings.Join(d.declarations(), "\n")
	d.work += 16 * len(text)
	t, err := d.template.WithSidecar(text)
	if err != nil {
		return nil, nil
	}
	choices, err := t.Choose("")
	if err != nil {
		return nil, nil
	}
	return t, choices
}

// score checks the same few variants each time. It reports false if it could not.
func (d *drafter) score() (s score, ok bool) {
	t, choices := d.declared()
	if t == nil {
		return s, false
	}
	var sample []template.Variant
	if choices.AtMost(draftSample) {
		sample = slices.Collect(choices.All())
	}
	for random := rand.New(rand.NewPCG(1, 1)); !choices.AtMost(draftSample) && len(sample) < draftSample; { //nolint:gosec // It must repeat.
		sample = append(sample, choices.At(each(t.Axes(), func(a *template.Axis) int32 { return int32(random.IntN(len(a.Values))) })))
	}
	for _, v := range sample {
		count, first := d.try(v)
		if d.work > draftWork {
			return s, false
		}
		if s.invalid, s.errors = s.invalid+min(count, 1), s.errors+count; first != nil {
			s.invalid++
		}
	}
	return s, true
}

// try returns how many errors a variant has, and a function that gives the first. For a valid
// variant, it returns how many of WebGPU's default limits it exceeds, and nil.
func (d *drafter) try(v template.Variant) (count int, first func() *diag.Diagnostic) {
	const stopped = 1000 // An expansion that fails hides every error in the code.
	code, work, err := v.Measure()
	if d.work += 256 + len(code) + work/32; errors.Is(err, template.ErrLimit) {
		d.work += draftWork
	}
	if err != nil {
		return stopped, func() *diag.Diagnostic { return asDiagnostic(v, err) }
	}
	m, err := parse(code)
	if err == nil {
		return len(beyondDefaultLimits(m)), nil
	}
	return len(problemsOf(err)), func() *diag.Diagnostic { return locate(v, err) }
}

// exclusions returns an //#exclude line for each combination of values that does not compile, and for what an
// #error refuses. A single value that never compiles is more likely a bug or a wrong guess, so it is left for check to show.
func (d *drafter) exclusions() (lines []string) {
	t, choices := d.declared()
	if t == nil || !choices.AtMost(mostListed) {
		return nil
	}
	table := space.NewTable(axesOf(t))
	var invalid space.Rows
	causes := map[int]func() *diag.Diagnostic{}
	for v := range choices.All() {
		row := table.Add(space.Cell(v.Point()))
		if _, first := d.try(v); d.work > draftWork {
			return nil
		} else if first != nil {
			invalid.Add(row)
			causes[row] = first
		}
	}
	const mostClauses = 16
	valid := table.All().Without(invalid)
	for left, clauses := invalid, 0; left.First() >= 0 && valid.First() >= 0 && clauses < mostClauses; {
		condition := table.Separate(left, valid, nil)
		if condition == nil {
			break
		}
		for _, clause := range condition {
			tests, cause := testsOf(t, clause.Term), causes[clause.Doubts[0]]()
			if directive, ok := strings.CutPrefix(strings.TrimSpace(cause.SourceLine), "#"); len(tests) > 1 || ok && strings.HasPrefix(strings.TrimSpace(directive), "error") {
				reason := strings.Join(strings.Fields(fmt.Sprintf("%s: %s", cause.Position, diag.Clip(withoutGuess(cause.Message)))), " ")
				lines = append(lines, "//#exclude "+strings.Join(tests, " && ")+" // "+reason)
			}
			left, clauses = clause.Left, clauses+1
		}
	}
	// Not every value can stand in a condition.
	if _, err := d.template.WithSidecar(strings.Join(append(d.declarations(), lines...), "\n")); err != nil {
		return nil
	}
	return lines
}

// testsOf spells a term as the operands of &&, one for each axis that it narrows.
func testsOf(t *template.Template, term space.Term) (tests []string) {
	for i, allowed := range term {
		var in, out []string
		for value, ok := range allowed {
			if axis := t.Axes()[i]; ok {
				in = append(in, axis.Name+" == "+axis.Values[value])
			} else {
				out = append(out, axis.Name+" != "+axis.Values[value])
			}
		}
		switch {
		case out == nil:
		case len(in) == 1:
			tests = append(tests, in[0])
		case len(out) < len(in):
			tests = append(tests, strings.Join(out, " && "))
		default:
			tests = append(tests, "("+strings.Join(in, " || ")+")")
		}
	}
	return tests
}
