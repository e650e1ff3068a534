package template

import (
	"errors"
	"iter"
	"math/big"
	"slices"
	"strings"
	"sync"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/space"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// Choices is the variants of a template that pass a filter. There may be far too many to list.
type Choices struct {
	base     choice
	combined *space.Space // before exclusions

	once    sync.Once
	space   *space.Space
	axesOf  map[string][]int // the axes that decide whether and how each macro starts out defined
	watched []watchedName    // the macros among those names
	always  []int            // axes whose effect is not known by name
	faulty  []space.Point
	stuck   bool // a declaration ran into a limit, which takes a long time each time
}

type watchedName struct {
	name string
	hash uint32
}

// A probe asks an evaluation for its work and, given choices, for the axes that decided it.
type probe struct {
	choices *Choices
	work    int
	because []int
}

// fewCombinations is as many as are quicker to try one by one than to reason about.
const fewCombinations = 4096

// Choose returns the variants that pass a filter, each with the given defines. The filter is a spec
// that may leave axes out, or list values: "type=F32|F16".
func (t *Template) Choose(filter string, defines ...string) (*Choices, error) {
	c := &Choices{base: t.unsetChoice()}
	allowed, err := c.base.readFilter(filter, defines)
	if err != nil {
		return nil, err
	}
	defaults := make(space.Point, len(t.axes))
	for i, axis := range t.axes {
		defaults[i] = int32(axis.Default)
	}
	c.combined = space.New(allowed, defaults)
	return c, nil
}

// Variants is [Template.Choose] and [Choices.All].
func (t *Template) Variants(filter string, defines ...string) (iter.Seq[Variant], error) {
	c, err := t.Choose(filter, defines...)
	if err != nil {
		return nil, err
	}
	return c.All(), nil
}

// AtMost reports whether there are no more combinations than limit, before exclusions.
func (c *Choices) AtMost(limit int) bool {
	return c.combined.Product(c.combined.Whole()).Cmp(big.NewInt(int64(limit))) <= 0
}

// All yields every combination that is not excluded, the last axis changing fastest.
// An error in a declaration surfaces when the variant is expanded.
func (c *Choices) All() iter.Seq[Variant] {
	return func(yield func(Variant) bool) {
		points := c.combined
		if !c.AtMost(fewCombinations) {
			points = c.Space()
		}
		for p := range points.All() {
			if v, excluded := c.at(p); !excluded && !yield(v) {
				return
			}
		}
	}
}

// At returns the variant at a point of [Choices.Space].
func (c *Choices) At(p space.Point) Variant {
	v, _ := c.at(p)
	return v
}

func (c *Choices) at(p space.Point) (_ Variant, excluded bool) {
	v := &variant{choice: choice{c.base.template, p, c.base.defines}}
	var by *rule
	by, v.err = v.resolve()
	return Variant{v}, by != nil
}

// Point returns the index of v's value on each axis, or -1. The caller must not change it.
func (v Variant) Point() space.Point { return v.values }

// Space returns the combinations, with the //#exclude lines as its constraints.
func (c *Choices) Space() *space.Space {
	c.once.Do(c.analyze)
	return c.space
}

// Faulty returns a point for each declaration that cannot be evaluated everywhere. It may be excluded.
func (c *Choices) Faulty() []space.Point {
	c.once.Do(c.analyze)
	return c.faulty
}

// AxesOf returns the axes that decide whether and how a macro starts out defined.
func (c *Choices) AxesOf(name string) []int {
	c.once.Do(c.analyze)
	return c.axesOfAll([]string{name})
}

// Expand is [Variant.Expand], and also returns the axes that decided the result, in the order of
// their first use. Variants that agree on those have the same code and the same errors.
func (c *Choices) Expand(v Variant, observer Observer) (code string, warnings []diag.Diagnostic, because []int, err error) {
	c.once.Do(c.analyze)
	p := probe{choices: c, because: c.always}
	code, warnings, err = v.expandWith(observer, &p)
	return code, warnings, p.because, err
}

// watch makes the table note each look-up of a macro that the axes decide, whether or not this variant defines it.
func (x *expander) watch() {
	if x.choices != nil {
		for _, w := range x.choices.watched {
			x.add(w.name, w.hash).watched = true
		}
		x.touched = x.touched[:0] // A name that is listed twice has looked itself up.
	}
}

// axesOfAll may repeat an axis.
func (c *Choices) axesOfAll(names []string) []int {
	axes := make([]int, 0, len(names)+len(c.always))
	for _, name := range names {
		axes = append(axes, c.axesOf[name]...)
	}
	return append(axes, c.always...)
}

// analyze finds the axes behind each macro, and turns the //#exclude lines into constraints.
func (c *Choices) analyze() {
	t := c.base.template
	c.space, c.axesOf = space.New(c.combined.Values, c.combined.Base), map[string][]int{}
	everyAxis := make([]int, len(t.axes))
	for i, axis := range t.axes {
		everyAxis[i] = i
		c.notePatterns(axis.patterns, []int{i})
	}
	// In a declaration, the name of an axis stands for its value.
	for i, axis := range t.axes {
		c.axesOf[axis.Name] = union(c.axesOf[axis.Name], []int{i})
	}
	// The space may call a rule again after the analysis, and that must change nothing.
	var fragile []int
	finished := false
	judge := func(derives, test []rule, read *[]int) space.Rule {
		failed := false
		return func(point space.Point) (bool, []int) {
			if c.stuck {
				return false, nil
			}
			v, p := &variant{choice: choice{t, point, c.base.defines}}, probe{choices: c}
			holding, err := v.resolveWith(derives, test, &p)
			if read != nil {
				*read = union(*read, p.because)
			}
			if err != nil && !finished {
				if c.stuck = errors.Is(err, ErrLimit); !failed {
					failed, c.faulty = true, append(c.faulty, point)
				}
				fragile = union(fragile, p.because)
			}
			return holding != nil, p.because
		}
	}
	for i, derive := range t.derives {
		var read []int
		if !c.space.Cases(judge(t.derives[:i], t.derives[i:i+1], &read), func(space.Cell, bool) {}) {
			read = everyAxis
		}
		c.notePatterns(derive.patterns, read)
	}
	for i := range t.excludes {
		c.space.Exclude(judge(t.derives, t.excludes[i:i+1], nil))
	}
	if c.stuck {
		fragile = everyAxis
	}
	c.always, finished = union(c.always, fragile), true
}

func union(set, more []int) []int {
	for _, n := range more {
		if i, found := slices.BinarySearch(set, n); !found {
			set = slices.Insert(set, i, n)
		}
	}
	return set
}

// notePatterns records that the macros of some patterns depend on the given axes, and on those that they name.
func (c *Choices) notePatterns(patterns []pattern, axes []int) {
	for _, p := range patterns {
		deciding := slices.Clone(axes)
		for _, name := range p.names {
			if i, isAxis := c.base.template.axisIndex[name]; isAxis {
				deciding = union(deciding, []int{i})
			}
		}
		names, known := c.macroNames(p)
		if !known {
			c.always = union(c.always, deciding)
		}
		for _, name := range names {
			if _, noted := c.axesOf[name]; !noted || c.base.isAxis(name) {
				c.watched = append(c.watched, watchedName{name, syntax.HashName(name)})
			}
			c.axesOf[name] = union(c.axesOf[name], deciding)
		}
	}
}

func (c *choice) isAxis(name string) bool {
	_, ok := c.template.axisIndex[name]
	return ok
}

// macroNames returns each name that a pattern can define, unless there are too many or one is no name.
func (c *Choices) macroNames(p pattern) (names []string, known bool) {
	t := c.base.template
	names = []string{strings.TrimSpace(p.text[:strings.IndexAny(p.text+"=", "=(")])}
	for _, name := range p.names {
		placeholder := "{" + name + "}"
		if !strings.Contains(names[0], placeholder) {
			continue
		}
		var values, filled []string
		if i, isAxis := t.axisIndex[name]; isAxis {
			values = t.axes[i].Values
		} else if value, ok := c.base.spelling(name); ok {
			values = []string{value}
		}
		if len(names)*len(values) > fewCombinations {
			return nil, false
		}
		for _, value := range values {
			for _, partial := range names {
				filled = append(filled, strings.ReplaceAll(partial, placeholder, value))
			}
		}
		names = filled
	}
	if slices.ContainsFunc(names, func(name string) bool { return !syntax.IsIdentifier(name) }) {
		return nil, false
	}
	return names, true
}

// Included returns the file that an #include has led to, or nil if no expansion has followed it.
func (t *Template) Included(d syntax.Directive) *syntax.File {
	t.files.mu.RLock()
	defer t.files.mu.RUnlock()
	return t.files.includes[d.Place()].file
}

// Plainest returns the variant that is nearest to each axis's default or first value, and false if it finds none.
func (c *Choices) Plainest() (Variant, bool) {
	// Most often nothing excludes that very point, and the exclusions need not be analysed.
	if p, _ := c.combined.Solve(c.combined.Whole(), c.combined.Base); p != nil {
		if v, excluded := c.at(p); !excluded {
			return v, true
		}
	}
	all := c.Space()
	p, _ := all.Solve(all.Whole(), all.Base)
	if p == nil {
		return Variant{}, false
	}
	return c.At(p), true
}
