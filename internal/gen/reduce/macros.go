package reduce

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/gen/program"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// A layer is a source of definitions. One in an earlier layer hides those in later ones.
type layer int

const (
	byCaller      layer = iota // -D, and what the host gives
	byDeclaration              // params' defaults, axes and //#derive
	byDirective                // #define and #undef
	asFlag                     // not a macro, but other state of an expansion
)

type variableKey struct {
	layer layer
	name  string
}

// A variable is a name in one layer. At run time its register holds an index into definitions.
type variable struct {
	register    *program.Register
	definitions []*syntax.Macro // the first is nil, for undefined
	indexes     map[string]int
	states      []state // sorted by definition
}

// A state is a definition that a variable may have at this point of the walk.
type state struct {
	definition int
	variants   set
}

func (r *reducer) variable(l layer, name string) *variable {
	key := variableKey{l, name}
	if r.variables[key] == nil {
		r.variables[key] = &variable{new(program.Register), []*syntax.Macro{nil}, map[string]int{}, []state{{0, everything}}}
		if l != asFlag {
			r.mayBeMacro(name)
			r.reserve(name)
		}
	}
	return r.variables[key]
}

func (r *reducer) index(v *variable, m *syntax.Macro) int {
	if m == nil {
		return 0
	}
	r.hasFunctions = r.hasFunctions || m.IsFunction
	key := m.String()
	if v.indexes[key] == 0 {
		v.indexes[key], v.definitions = len(v.definitions), append(v.definitions, m)
	}
	return v.indexes[key]
}

// assign defines a name, or undefines it if the macro is nil.
func (r *reducer) assign(l layer, name string, m *syntax.Macro) *program.Node {
	v := r.variable(l, name)
	definition := r.index(v, m)
	r.update(v, []state{{definition, r.path}})
	return program.Store(v.register, program.Constant(int64(definition)))
}

func (r *reducer) update(v *variable, states []state) {
	if n := len(r.journal); n > 0 {
		if _, saved := r.journal[n-1][v]; !saved {
			r.journal[n-1][v] = v.states
		}
	}
	v.states = states
}

// definitionsIn returns the cases of a name in one layer, with undefined last.
func (r *reducer) definitionsIn(l layer, name string) []guarded[*syntax.Macro] {
	v := r.variables[variableKey{l, name}]
	if v == nil || len(v.states) == 0 {
		return only[*syntax.Macro](r, nil)
	}
	var cases []guarded[*syntax.Macro]
	for _, s := range slices.Backward(v.states) {
		cases = append(cases, guarded[*syntax.Macro]{program.Equals(program.Load(v.register), int64(s.definition)), s.variants, v.definitions[s.definition]})
	}
	return feasible(r, cases)
}

// lookup returns the definitions that a name may have here. One that is undefined has a nil macro.
func (r *reducer) lookup(name string) []guarded[*syntax.Macro] {
	if hasMarker(name) {
		return r.lookupPasted(name)
	}
	for _, loop := range slices.Backward(r.loops) {
		if loop.Name == name {
			return only(r, loop.Macro)
		}
	}
	if !r.mayBeMacro(name) {
		return only[*syntax.Macro](r, nil)
	}
	var from func(layer) []guarded[*syntax.Macro]
	from = func(l layer) []guarded[*syntax.Macro] {
		cases := r.definitionsIn(l, name)
		if l == byDirective || cases[len(cases)-1].value != nil {
			return cases
		}
		last := len(cases) - 1
		return append(cases[:last], flatten(r, cases[last:], func(*syntax.Macro) []guarded[*syntax.Macro] { return from(l + 1) })...)
	}
	return from(byCaller)
}

// deviceFeatures are the macros that a device defines as 1, or not at all.
var deviceFeatures = []string{"F16", "SUBGROUPS", "SUBGROUP_MATRIX", "SOFTWARE", "PACKS_NEAREST"}

// mayBeMacro reports whether a name has been a macro. It adds the device's macros as they are met.
// Those are in capitals, unlike what DEVICE_SIZE##u spells while that is undefined.
func (r *reducer) mayBeMacro(name string) bool {
	if r.holes[name] == nil && strings.HasPrefix(name, template.DevicePrefix) && !hasMarker(name) && name == strings.ToUpper(name) {
		r.reserve(name)
		if r.variables[variableKey{byCaller, name}] == nil && r.params[name] == nil && r.isFree(name) {
			kind := program.Integer
			if slices.Contains(deviceFeatures, strings.TrimPrefix(name, template.DevicePrefix)) {
				kind = program.Boolean
			}
			r.optional(r.newInput(name, kind, ""), "")
		}
	}
	return r.holes[name] != nil
}

// lookupPasted finds the macros that a name such as ROW##I may spell, once I is known.
func (r *reducer) lookupPasted(name string) []guarded[*syntax.Macro] {
	var cases []guarded[*syntax.Macro]
	if parts := strings.Split(name, markerSign); len(parts) > 3 || parts[0]+parts[2] != "" {
		for _, candidate := range r.names {
			r.match(parts, candidate, nil, func(test *program.Node) {
				for _, c := range r.lookup(candidate) {
					if c.value != nil {
						cases = append(cases, guarded[*syntax.Macro]{program.And(test, c.test), c.variants, c.value})
					}
				}
			})
		}
	}
	return append(cases, only[*syntax.Macro](r, nil)...)
}

// match calls found with a test for each way in which parts, which alternate between text and markers, can spell name.
func (r *reducer) match(parts []string, name string, test *program.Node, found func(*program.Node)) {
	r.charge(100)
	name, ok := strings.CutPrefix(name, parts[0])
	if !ok || len(parts) == 1 {
		if ok && name == "" {
			found(test)
		}
		return
	}
	m := r.marker(parts[1])
	for end := 1; end <= len(name); end++ {
		if m.isText() {
			r.match(parts[2:], name[end:], program.And(test, program.WordIs(m.input, name[:end])), found)
		} else if n, err := strconv.ParseInt(name[:end], 10, 64); err == nil && strconv.FormatInt(n, 10) == name[:end] {
			r.match(parts[2:], name[end:], program.And(test, program.Equals(program.Load(m.register), n)), found)
		}
	}
}

var raised = &syntax.Macro{Name: "raised"}

// raise sets a flag, unless it is sure to be set already.
func (r *reducer) raise(flag string) *program.Node {
	if cases := r.definitionsIn(asFlag, flag); len(cases) == 1 && cases[0].value != nil {
		return nil
	}
	return r.assign(asFlag, flag, raised)
}

// ifRaised chooses a statement by a flag.
func (r *reducer) ifRaised(flag string, f func(isRaised bool) *program.Node) *program.Node {
	return branch(r, r.definitionsIn(asFlag, flag), func(m *syntax.Macro) *program.Node { return f(m != nil) })
}

// A branchEnd is what holds at the end of one branch.
type branchEnd struct {
	path    set
	changes map[*variable][]state
}

func (end branchEnd) statesOf(v *variable) []state {
	if states, ok := end.changes[v]; ok {
		return states
	}
	return v.states
}

// try walks a branch that the given variants take, and then undoes what it did to the macros.
func (r *reducer) try(variants set, walk func()) branchEnd {
	changes := map[*variable][]state{}
	r.journal = append(r.journal, changes)
	if r.path = variants; !isEmpty(variants) {
		walk()
	}
	r.journal = r.journal[:len(r.journal)-1]
	for v, before := range changes {
		changes[v], v.states = v.states, before
	}
	return branchEnd{r.path, changes}
}

// merge continues after branches, with whatever any of them leaves.
func (r *reducer) merge(ends []branchEnd) {
	changed := map[*variable]bool{}
	r.path = empty
	for _, end := range ends {
		r.path = r.union(r.path, end.path)
		for v := range end.changes {
			changed[v] = true
		}
	}
	for v := range changed {
		r.update(v, r.statesAfter(v, ends))
	}
}

// statesAfter returns a variable's states after some branches. If every variant can get through them with its
// old definition, only what they add is looked at. Otherwise each of a run of redefinitions would go over all the earlier ones.
func (r *reducer) statesAfter(v *variable, ends []branchEnd) []state {
	keeping := empty
	for _, end := range ends {
		if startsWith(end.statesOf(v), v.states) {
			keeping = r.union(keeping, end.path)
		}
	}
	var kept []state
	if keeping == r.path {
		kept = v.states
	}
	added := map[int]set{}
	for _, end := range ends {
		states := end.statesOf(v)
		if startsWith(states, kept) {
			states = states[len(kept):]
		}
		for _, s := range states {
			include(r, added, s.definition, r.intersection(s.variants, end.path))
		}
	}
	return r.withStates(kept, added)
}

// withStates adds to a list of states. Other branches share the list, so it is extended
// in place only where that overwrites nothing different.
func (r *reducer) withStates(states []state, added map[int]set) []state {
	isShared := true
	for _, definition := range slices.Sorted(maps.Keys(added)) {
		variants := added[definition]
		i, found := slices.BinarySearchFunc(states, definition, func(s state, d int) int { return s.definition - d })
		if found {
			if variants = r.union(variants, states[i].variants); variants == states[i].variants {
				continue
			}
		}
		next := state{definition, r.simple(variants, everything)}
		if isShared && (i < len(states) || i < cap(states) && !slices.Contains([]state{{}, next}, states[:i+1][i])) {
			r.charge(20 * len(states))
			states, isShared = slices.Clone(states), false
		}
		if !found {
			states = slices.Insert(states, i, state{})
		}
		states[i] = next
	}
	return states
}

// startsWith reports whether a list was made by extending another in place.
func startsWith(states, prefix []state) bool {
	return len(prefix) == 0 || len(states) >= len(prefix) && &states[0] == &prefix[0]
}

// include adds variants to the set under a key. No key has an empty set.
func include[K comparable](r *reducer, sets map[K]set, key K, variants set) {
	if sets[key] != nil {
		variants = r.union(sets[key], variants)
	}
	if !isEmpty(variants) {
		sets[key] = variants
	}
}

// widens reports whether a branch leaves some variable in a state that it could not be in before.
func (r *reducer) widens(end branchEnd) bool {
	for v, states := range end.changes {
		for _, s := range states {
			variants, before := r.intersection(s.variants, end.path), empty
			if i := slices.IndexFunc(v.states, func(old state) bool { return old.definition == s.definition }); i >= 0 {
				before = v.states[i].variants
			}
			if r.intersection(variants, before) != variants {
				return true
			}
		}
	}
	return false
}
