package query

import (
	"maps"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/template"
	source "github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wesl"
	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// A view is an expansion that has been checked. Its code may have errors.
type view struct {
	*run
	*check.Module
	origins *template.SourceMap
	macros  map[string][]*source.Macro // nil until they are needed
	guesses int
}

func newView(variant template.Variant, forced map[source.Directive]bool) *view {
	v := &view{run: newRun(variant, forced)}
	v.origins = v.sketch.Map()
	file, _ := syntax.Parse(v.origins.Code())
	if file == nil { // The code is past a limit, which a diagnostic reports.
		file, _ = syntax.Parse("")
	}
	v.Module, _ = check.Check(file, check.Options{GuessTypes: true})
	return v
}

func (p *program) chosenView() *view {
	if p.views == nil {
		p.views = []*view{newView(p.Variant, nil)}
	}
	return p.views[0]
}

// viewAt returns a view whose code has the text at a place, or else the chosen variant's.
// It prefers a declared variant to a forced one.
func (p *program) viewAt(place source.Place) *view {
	p.chosenView()
	path := p.pathTo(place)
	if i := slices.IndexFunc(p.views, func(v *view) bool { return v.takes(path) }); i >= 0 {
		return p.views[i]
	}
	var samples []*run
	if !p.Template.IsWESL() {
		samples, _ = p.sampled()
	}
	if i := slices.IndexFunc(samples, func(r *run) bool { return r.takes(path) }); i >= 0 {
		p.views = append(p.views, newView(samples[i].sketch.Variant, nil))
	} else {
		p.views = append(p.views, p.viewInto(path))
	}
	return p.views[len(p.views)-1]
}

// pathTo lists the branches and loops that an expansion must enter to reach a place.
func (p *program) pathTo(place source.Place) []source.Directive {
	d, ok := nodeAt(place)
	if !ok {
		return nil
	}
	return p.branchesTo(d)
}

func (r *run) takes(path []source.Directive) bool {
	return !slices.ContainsFunc(path, func(branch source.Directive) bool { return !r.Taken[branch] && !r.sketch.Forced[branch] })
}

// viewInto returns a view that enters some branches, without searching the declared variants. If WESL's
// features cannot be set so, it returns the chosen variant's.
func (p *program) viewInto(path []source.Directive) *view {
	if !p.Template.IsWESL() {
		return p.force(path, p.chosenView())
	}
	if variant, ok := p.withFeaturesFor(path); ok {
		return newView(variant, nil)
	}
	return p.chosenView()
}

// force expands some branches against their conditions. It also defines what they test, since the code
// in one branch tends to need that of others with the same condition.
func (p *program) force(path []source.Directive, chosen *view) *view {
	variant, forced := p.Variant, map[source.Directive]bool{}
	for _, d := range path {
		if forced[d] = true; chosen.Taken[d] || d.Kind() == source.Ifndef || d.Kind() == source.For || strings.Contains(d.Text(), "!") {
			continue
		}
		for _, test := range d.Tests() {
			define := test.Name
			if test.Equals != "" {
				define += "=" + test.Equals
			} else if !test.Defined && p.isMacro(test.Name) {
				continue
			}
			if with, err := variant.With(define); err == nil && !test.Right {
				if variant = with; strings.Contains(d.Text(), "||") {
					break
				}
			}
		}
	}
	return newView(variant, forced)
}

// withFeaturesFor searches the features that lead to a branch of WESL for a set that takes it.
func (p *program) withFeaturesFor(path []source.Directive) (template.Variant, bool) {
	const mostFeatures = 12
	linked := p.Template.Linked()
	i := slices.IndexFunc(linked.Branches, func(b wesl.Branch) bool { return b.Directive == path[0] })
	if i < 0 {
		return template.Variant{}, false
	}
	// Each failed try shows which features it turned on, or off, in vain. The next flips the last that is not yet flipped.
	chosen := map[string]bool{}
	for m := range p.Variant.AllMacros() {
		chosen[m.Name] = template.IsOn(m)
	}
	flipped := map[string]bool{}
	for range 1 << mostFeatures {
		var asked []string
		holds := linked.Evaluator(func(feature string) bool {
			asked = append(asked, feature)
			return chosen[feature] != flipped[feature]
		}).Holds(linked.Branches[i].Taken)
		if holds {
			return p.withFlipped(chosen, flipped)
		}
		for ; len(asked) > 0 && flipped[asked[len(asked)-1]]; asked = asked[:len(asked)-1] {
			delete(flipped, asked[len(asked)-1])
		}
		if len(asked) == 0 {
			break
		}
		flipped[asked[len(asked)-1]] = true
	}
	return template.Variant{}, false
}

func (p *program) withFlipped(chosen, flipped map[string]bool) (template.Variant, bool) {
	defines := slices.Sorted(maps.Keys(flipped))
	for i, feature := range defines {
		if chosen[feature] {
			defines[i] += "=false"
		}
	}
	v, err := p.Variant.With(defines...)
	return v, err == nil
}

// offsetOf returns where a place ended up in the code: exactly, or at the start of what replaced it.
func (v *view) offsetOf(place source.Place) (offset int, _ template.Stretch) {
	s := v.origins.StretchOf(place)
	if s.IsReplaced {
		return s.Code.Start, s
	}
	return s.Code.Start + place.Offset - s.Source.Start, s
}

// placeOf returns where an offset of the code was written.
func (v *view) placeOf(offset int32) source.Place { return v.origins.Place(int(offset)) }

// eachName visits the nodes that have a name in a range of the code, each with the nodes around it from the root.
func (v *view) eachName(code source.Span, visit func(n *syntax.Node, outer []*syntax.Node)) {
	var walk func(outer []*syntax.Node)
	walk = func(outer []*syntax.Node) {
		for n := range outer[len(outer)-1].Children() {
			if int(n.End) < code.Start || int(n.Start) > code.End {
				continue
			}
			if walk(append(outer, n)); n.Name != nil {
				visit(n, outer)
			}
		}
	}
	walk(append(make([]*syntax.Node, 0, 64), v.Root))
}

// nameAt returns the node that a word of the template became, or nil.
func (v *view) nameAt(place source.Place, word string) (found *syntax.Node) {
	offset, s := v.offsetOf(place)
	if s.File == nil {
		return nil
	}
	code := source.Span{Start: offset, End: offset + 1}
	if s.IsReplaced {
		code = s.Code
	}
	isMember := followsDot(place.File.Text, place.Offset)
	v.eachName(code, func(n *syntax.Node, _ []*syntax.Node) {
		// The linker may have given a name of WESL another spelling.
		isSame := n.Name.Text == word || s.IsReplaced && s.File.IsWESL && place.Offset+len(word) == s.Source.End
		if found == nil && isSame && (n.Kind == syntax.MemberExpr) == isMember {
			if start := int(v.NameSpan(n).Start); code.Start <= start && start < code.End {
				found = n
			}
		}
	})
	return found
}

// mostGuesses bounds the searches of a scope, each of which lists it whole.
const mostGuesses = 1000

// symbolOf is what an identifier or a declared name stands for, even in code that the checker gave up on.
func (v *view) symbolOf(n *syntax.Node) *check.Symbol {
	if s := v.SymbolOf(n); s != nil || n.Kind != syntax.IdentExpr || v.Of(n).IsEnumerant {
		return s
	}
	if v.Predeclared(n.Name) != nil && v.TypeOf(n) != nil {
		return nil
	}
	if v.guesses++; v.guesses > mostGuesses {
		return nil
	}
	visible := v.InScope(int(n.Start))
	if i := slices.IndexFunc(visible, func(s *check.Symbol) bool { return s.Name == n.Name }); i >= 0 {
		return visible[i]
	}
	return nil
}

// unmangle gives back the names that WESL's linker changed.
func (p *program) unmangle(text string) string {
	if linked := p.Template.Linked(); linked != nil {
		return linked.Unmangle(text)
	}
	return text
}
