package inspect

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/prewgsl/explanation"
)

// A draftInput is a macro that a template reads and leaves to its caller.
type draftInput struct {
	explanation.Input

	values   []string // that it is compared with
	fallback string   // that the template gives it under #ifndef
	guess    string   // for a param whose value nothing gives
	isType   bool     // it stands where a type does
	group    *exclusiveGroup
}

// An exclusiveGroup holds flags of which a variant probably sets at most one.
type exclusiveGroup struct {
	flags    []*draftInput
	optional bool // there is code for when none is set
}

type drafter struct {
	*names
	inputs []*draftInput
	byName map[string]*draftInput
	needed []string // the flags of includes that the template cannot do without, and "" for each that a trial left off
	work   int      // of the trials so far
}

// draft guesses the declarations of a template from the way that it reads macros.
func draft(n *names) ([]explanation.Input, []string) {
	d := drafter{names: n, byName: map[string]*draftInput{}}
	for node := range n.template.Root().Directives() {
		d.readNode(node)
	}
	d.readIncludes()
	for _, f := range n.reach.Files {
		for node := range f.Directives() {
			if node.IsBranch() && n.outlines[f].Head[node.Index] == node.Index {
				d.groupChain(node)
			}
		}
	}
	d.groupClashes()
	// MUL_ACC_Q4_0, MUL_ACC_Q4_1, MUL_ACC_Q8_0 and more like them are one family.
	d.groupBy(4, func(input *draftInput) string {
		if words := strings.SplitAfterN(input.Name, "_", 3); len(words) == 3 {
			return words[0] + words[1]
		}
		return ""
	})
	// So are TYPE_F32 and TYPE_F16, but not HAS_BIAS and HAS_MASK.
	d.groupBy(2, func(input *draftInput) string {
		prefix := input.Name[:strings.LastIndexByte(input.Name, '_')+1]
		if input.group != nil || slices.Contains([]string{"HAS_", "USE_", "WITH_", "NO_", "IS_", "ENABLE_"}, prefix) {
			return ""
		}
		return prefix
	})
	for _, input := range d.inputs {
		if input.Use == explanation.Used && d.knownValue(input) == "" {
			input.guess = input.firstGuess()
		}
	}
	d.tryGuesses()
	return each(d.inputs, func(input *draftInput) explanation.Input { return input.Input }), append(d.declarations(), d.exclusions()...)
}

// input returns the named input, or nil if the template defines the name itself.
func (d *drafter) input(name string, use explanation.Use, at syntax.Place) *draftInput {
	if input, known := d.byName[name]; known {
		return input
	}
	var input *draftInput
	fallback, own := d.ownValue(name)
	own = own || fallback != "" && at.File != d.template.Root() && d.reach.given[name] == nil
	if !own && !strings.HasPrefix(name, template.DevicePrefix) {
		input = &draftInput{Input: explanation.Input{Name: name, Use: use, At: lineAt(at)}, fallback: fallback}
		d.inputs = append(d.inputs, input)
	}
	d.byName[name] = input
	return input
}

// ownValue tells a macro that the template defines for itself from one that it only gives a default.
func (d *drafter) ownValue(name string) (fallback string, own bool) {
	for _, define := range d.defines[name] {
		guard, value := d.guard(define), define.Macro().Value
		if guard != "#ifndef "+name && guard != "#if !defined("+name+")" || value == "" {
			return "", true
		}
		fallback = value
	}
	return fallback, false
}

func (d *drafter) readNode(node syntax.Directive) {
	for _, test := range node.Tests() {
		if syntax.IsIdentifier(test.Equals) && test.Right {
			continue
		}
		if d.isIncludeFlag(node, test) {
			continue
		}
		input := d.input(test.Name, explanation.Tested, test.Place)
		switch {
		case input == nil:
		case test.Equals != "" && !strings.ContainsAny(test.Equals, "#("):
			if input.Use = explanation.Compared; !slices.Contains(input.values, test.Equals) {
				input.values = append(input.values, test.Equals)
			}
		case !test.Defined && input.Use == explanation.Tested && (node.Kind() == syntax.For || strings.ContainsAny(node.Text(), "<>+-*/%")):
			input.Use = explanation.Used
		}
	}
	text, m := node.Text(), node.Macro()
	if node.Kind() != syntax.Text && (m == nil || node.Kind() == syntax.For) {
		return
	}
	for name, offset := range syntax.Identifiers(text) {
		given := d.reach.given[name] != nil
		pasted := strings.HasPrefix(text[offset+len(name):], "##") && strings.HasSuffix(name, "_")
		if !given && (!looksLikeMacro(name) || d.names.declarations()[name] != nil || pasted) || m != nil && m.IsParameter(name) {
			continue
		}
		at := node.Place()
		if m == nil {
			at.Offset += offset
		}
		if input := d.input(name, explanation.Used, at); input != nil {
			if input.Use == explanation.Tested {
				input.Use = explanation.Used
			}
			input.isType = input.isType || beforeType.MatchString(text[max(offset-16, 0):offset])
		}
	}
}

// beforeType matches the end of text that only a type can follow.
var beforeType = regexp.MustCompile(`(->|:|\b(array|atomic|bitcast|vec\d|mat\dx\d)<)\s*$`)

func (d *drafter) flag(name string) *draftInput {
	if input := d.byName[name]; input != nil && input.Use == explanation.Tested && input.fallback == "" {
		return input
	}
	return nil
}

// groupChain makes one group of the flags that the branches of one #if test, one each.
func (d *drafter) groupChain(branch syntax.Directive) {
	var flags []*draftInput
	optional := false
	for ; branch.Kind() != syntax.Endif; branch = branch.Next() {
		tests := branch.Tests()
		switch {
		case branch.Kind() == syntax.Else:
			optional = !onlyRefuses(branch)
		case len(tests) == 1 && d.flag(tests[0].Name) != nil && branch.Kind() != syntax.Ifndef && !strings.Contains(branch.Text(), "!"):
			flags = append(flags, d.flag(tests[0].Name))
		}
	}
	if len(flags) > 1 {
		join(flags, optional)
	}
}

// groupClashes makes one group of flags whose #ifdef blocks declare the same name in the same scope.
func (d *drafter) groupClashes() {
	clashes := func(nodes []syntax.Directive) {
		var flags []*draftInput
		var previous syntax.Directive
		for _, node := range append(nodes, syntax.Directive{}) {
			branch, flag := d.guardingFlag(node)
			if flag == nil || len(flags) > 0 && !adjacent(previous, branch) {
				if len(flags) > 1 {
					join(flags, false)
				}
				flags = nil
			}
			if previous = branch; flag != nil && !slices.Contains(flags, flag) {
				flags = append(flags, flag)
			}
		}
	}
	declarations := d.names.declarations()
	for _, name := range slices.Sorted(maps.Keys(declarations)) {
		var nodes []syntax.Directive
		for _, declared := range declarations[name] {
			if !declared.member {
				nodes = append(nodes, declared.node)
			}
		}
		clashes(nodes)
	}
}

// guardingFlag returns the #ifdef that a node is in, and its flag, or nil. Between the two there may be
// only chains of branches, which each give the node's name in their own way.
func (d *drafter) guardingFlag(node syntax.Directive) (syntax.Directive, *draftInput) {
	for nested := node.File != nil; nested; {
		if node, nested = d.parent(node); nested && node.IsBranch() && d.head(node).Next().Kind() == syntax.Endif {
			if node.Kind() != syntax.Ifdef {
				break
			}
			return node, d.flag(node.Text())
		}
	}
	return node, nil
}

// adjacent reports whether two blocks are in the same scope, as far as a short look can tell.
func adjacent(first, second syntax.Directive) bool {
	const reach = 2000
	start, end := first.Next().Span().End, second.Span().Start
	if first == second || first.File != second.File || start > end || end-start > reach {
		return first == second
	}
	between := first.File.Text[start:end]
	return strings.Count(between, "{") == strings.Count(between, "}") && !strings.Contains("\n"+between, "\n}")
}

func join(flags []*draftInput, optional bool) {
	group := &exclusiveGroup{optional: optional}
	for _, flag := range flags {
		members := []*draftInput{flag}
		if flag.group == group {
			continue
		} else if flag.group != nil {
			// A chain that names more of them knows better whether one is required.
			if members = flag.group.flags; len(members) >= len(flags) {
				group.optional = flag.group.optional
			}
		}
		for _, member := range members {
			member.group, group.flags = group, append(group.flags, member)
		}
	}
}

// groupBy makes one group of the flags that have the same prefix, if there are enough.
func (d *drafter) groupBy(enough int, prefixOf func(*draftInput) string) {
	var prefixes []string
	families := map[string][]*draftInput{}
	for _, input := range d.inputs {
		if prefix := prefixOf(input); prefix != "" && d.flag(input.Name) != nil {
			if families[prefix] == nil {
				prefixes = append(prefixes, prefix)
			}
			families[prefix] = append(families[prefix], input)
		}
	}
	for _, prefix := range prefixes {
		if len(families[prefix]) >= enough {
			join(families[prefix], false)
		}
	}
}

func (d *drafter) declarations() []string {
	var axes, params []string
	used := map[string]bool{}
	addAxis := func(name string, values []string, macro string) {
		for base, n := name, 2; used[name] || macro != "" && d.byName[name] != nil; n++ {
			name = base + strconv.Itoa(n)
		}
		used[name] = true
		line := fmt.Sprintf("//#variant %s %s", name, strings.Join(values, " "))
		if macro != "" {
			line += " -> " + strings.ReplaceAll(macro, "{}", "{"+name+"}")
		}
		axes = append(axes, line)
	}
	for _, input := range d.inputs {
		switch {
		case input.Use == explanation.Compared && input.fallback == "":
			addAxis(input.Name, input.comparedValues(), "")
		case input.guess != "":
			params = append(params, "//#param "+input.Name+" "+input.guess+" // a guess")
		case d.flag(input.Name) == nil:
			params = append(params, "//#param "+input.Name+" "+d.knownValue(input))
		case input.group == nil:
			addAxis(strings.ToLower(input.Name), []string{"(OFF)", "ON"}, input.Name)
		case input.group.flags[0] == input:
			addAxis(input.group.axis())
		}
	}
	if needed := strings.Fields(strings.Join(d.needed, " ")); len(needed) > 0 {
		params = append(params, "//#derive true -> "+strings.Join(needed, " ")+" // what it uses of its includes")
	}
	return append(axes, params...)
}

// comparedValues adds one for the other outcome, if there is only one.
func (input *draftInput) comparedValues() []string {
	values := slices.Clone(input.values)
	switch only := values[0]; {
	case len(values) > 1:
	case only == "0":
		values = append(values, "1")
	case only == "f16":
		values = append(values, "f32")
	case syntax.IsIdentifier(only):
		values = append(values, "(OTHER)")
	default:
		values = append(values, "0")
	}
	return values
}

func (r *exclusiveGroup) axis() (name string, values []string, macro string) {
	prefix := r.flags[0].Name
	for _, flag := range r.flags {
		for prefix != "" && (!strings.HasPrefix(flag.Name, prefix) || flag.Name == prefix || !strings.HasSuffix(prefix, "_")) {
			prefix = prefix[:len(prefix)-1]
		}
	}
	for _, flag := range r.flags {
		values = append(values, flag.Name[len(prefix):])
	}
	if r.optional && !slices.Contains(values, "DEFAULT") {
		values = slices.Insert(values, 0, "(DEFAULT)")
	}
	if name = strings.ToLower(strings.Trim(prefix, "_")); !syntax.IsIdentifier(name) {
		name = "mode"
	}
	return name, values, prefix + "{}"
}

// knownValue returns the value that the caller or the template gives an input, or "".
func (d *drafter) knownValue(input *draftInput) string {
	value := input.fallback
	if m := d.reach.given[input.Name]; m != nil && m.Value != "" {
		value = m.Value
	}
	if strings.ContainsAny(value, " \t\n") {
		return "(" + value + ")"
	}
	return value
}

func (input *draftInput) firstGuess() string {
	switch name := input.Name; {
	case input.isType || strings.Contains(name, "TYPE") || name == "T":
		return "f32"
	case strings.Contains(name, "WG") || strings.Contains(name, "WORKGROUP"):
		return "64"
	}
	return "1"
}
