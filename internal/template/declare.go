package template

import (
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// Axis is a //#variant line.
type Axis struct {
	Name    string
	Values  []string
	Default int // an index into Values, or -1
	Place   syntax.Place
	// IsFeature says that no line declares it: it is a name that WESL's @if tests, with the values false and true.
	IsFeature bool

	indexes  map[string]int
	patterns []pattern
	macros   [][]*syntax.Macro // for each value; nil if the patterns need other axes
	plain    bool              // there is no ->, so it defines name=value
}

// Param is a //#param line.
type Param struct {
	Name    string
	Default string
	Tune    []string
	Place   syntax.Place

	macro   *syntax.Macro
	derived bool // some //#derive sets it
}

// A rule is a //#derive or an //#exclude line.
type rule struct {
	place     syntax.Place
	text      string
	condition *syntax.Condition
	patterns  []pattern
}

// A pattern is a define that may hold {name} for the value of an axis or a param.
type pattern struct {
	place syntax.Place
	text  string
	names []string
	macro *syntax.Macro // if it holds none
}

type declarations struct {
	axes     []*Axis
	params   []*Param
	derives  []rule
	excludes []rule
	lines    []string // those that count, as written

	axisIndex  map[string]int
	paramIndex map[string]int
	isValue    map[string]bool // of any axis
}

// Axes returns the declared axes, which the caller must not change.
func (t *Template) Axes() []*Axis { return t.axes }

// Params returns the declared params, which the caller must not change.
func (t *Template) Params() []*Param { return t.params }

// A declarer gathers declarations. Where two files declare a name, the first one read wins.
type declarer struct {
	*declarations
	file     *syntax.File
	declared map[string]syntax.Place
	words    int
}

func (t *Template) declare() (err *diag.Diagnostic) {
	defer catch(&err)
	d := declarer{declarations: &t.declarations}
	if t.sidecar != nil {
		requireOnlyComments(t.sidecar)
		d.readFile(t.sidecar)
	}
	for _, f := range t.always {
		d.readFile(f)
	}
	if t.linked != nil {
		d.addFeatures(t.linked)
	}
	d.finish()
	return nil
}

func refuse(at syntax.Place, format string, args ...any) { panic(failure{at.Errorf(format, args...)}) }

func requireOnlyComments(f *syntax.File) {
	if i := syntax.SkipTrivia(f.Text, 0); i < len(f.Text) {
		refuse(syntax.Place{File: f, Offset: i}, "a %s file holds only comments and declarations, such as //#variant op ADD SUB", SidecarSuffix)
	}
}

func (d *declarer) at(word syntax.Word) syntax.Place {
	return syntax.Place{File: d.file, Offset: word.Pos.Offset}
}

func (d *declarer) readFile(f *syntax.File) {
	d.file = f
	for _, remark := range f.DeclarationLines {
		line, start := f.Text[remark.Start:remark.End], syntax.Place{File: f, Offset: remark.Start}
		if !syntax.IsDeclaration(line) {
			requireNoMisspeltDeclaration(start, line)
			continue
		}
		parsed, words, err := f.ParseDeclaration(remark)
		if d.words += words; d.words > syntax.MaxConditionTokens {
			refuse(start, "the declarations are longer than the limit of %d words", syntax.MaxConditionTokens)
		}
		switch {
		case err != nil:
			panic(failure{err})
		case parsed.Axis != nil && !d.claim(parsed.Axis.Name), parsed.Param != nil && !d.claim(parsed.Param.Name):
			continue
		case parsed.Axis != nil:
			d.addAxis(start, parsed.Axis)
		case parsed.Param != nil:
			d.addParam(start, parsed.Param)
		case parsed.Derive != nil:
			d.derives = append(d.derives, d.newRule(start, parsed.Derive.Condition, parsed.Derive.Macros))
		default:
			d.excludes = append(d.excludes, d.newRule(start, *parsed.Exclude, nil))
		}
		d.lines = append(d.lines, line)
	}
}

// claim reports whether name is still free.
func (d *declarer) claim(name syntax.Word) bool {
	if !syntax.IsIdentifier(name.Text) {
		refuse(d.at(name), "%q is not a name", diag.Clip(name.Text))
	}
	earlier, taken := d.declared[name.Text]
	if taken && earlier.File == d.file {
		line, _ := earlier.Line()
		refuse(d.at(name), "%s is already declared, on line %d", name.Text, line)
	}
	if d.declared == nil {
		d.declared, d.isValue = map[string]syntax.Place{}, map[string]bool{}
		d.axisIndex, d.paramIndex = map[string]int{}, map[string]int{}
	}
	d.declared[name.Text] = d.at(name)
	return !taken
}

func (d *declarer) addAxis(at syntax.Place, parsed *syntax.AxisDeclaration) {
	axis := &Axis{Name: parsed.Name.Text, Default: -1, Place: at, indexes: map[string]int{}, plain: parsed.Macros == nil}
	for i, word := range parsed.Values {
		value := word.Text
		if strings.HasPrefix(value, "(") && strings.HasSuffix(value, ")") {
			if axis.Default >= 0 {
				refuse(d.at(word), "axis %s already has the default %s", axis.Name, axis.Values[axis.Default])
			}
			value, axis.Default = strings.TrimSpace(value[1:len(value)-1]), i
		}
		if value == "" || strings.ContainsAny(value, " \t(){}=|\"") || settingEnd(value) < len(value) {
			refuse(d.at(word), "%q is not a value: expected %s", diag.Clip(word.Text), syntax.DeclarationForm("variant"))
		}
		if _, twice := axis.indexes[value]; twice {
			refuse(d.at(word), "axis %s has the value %s twice", axis.Name, value)
		}
		axis.Values, axis.indexes[value], d.isValue[value] = append(axis.Values, value), i, true
	}
	macros := parsed.Macros
	if axis.plain {
		macros = []syntax.Word{{Pos: parsed.Name.Pos, Text: axis.Name + "={" + axis.Name + "}"}}
	}
	axis.patterns = d.newPatterns(at, macros)
	d.axisIndex[axis.Name] = len(d.axes)
	d.axes = append(d.axes, axis)
}

func (d *declarer) addParam(at syntax.Place, parsed *syntax.ParamDeclaration) {
	if parsed.Default == "tune" {
		refuse(at, "expected %s", syntax.DeclarationForm("param"))
	}
	param := &Param{Name: parsed.Name.Text, Default: parsed.Default, Tune: parsed.Tune, Place: at}
	param.macro = declaredMacro(at, param.Name+"="+param.Default)
	d.paramIndex[param.Name] = len(d.params)
	d.params = append(d.params, param)
}

func declaredMacro(at syntax.Place, define string) *syntax.Macro {
	m := &syntax.Macro{Place: at}
	if err := m.ParseDefine(define); err != nil {
		refuse(at, "%v", err)
	}
	return m
}

func (d *declarer) newRule(at syntax.Place, word syntax.Word, macros []syntax.Word) rule {
	c := syntax.LexCondition(word.Text, word.Pos.Offset)
	if d.words += len(c.Tokens); d.words > syntax.MaxConditionTokens {
		refuse(at, "the declarations are longer than the limit of %d words", syntax.MaxConditionTokens)
	}
	if _, err := c.Parse(); err != nil {
		refuse(syntax.Place{File: d.file, Offset: err.Offset}, "%s", err.Message)
	}
	return rule{place: at, text: word.Text, condition: c, patterns: d.newPatterns(at, macros)}
}

func (d *declarer) newPatterns(at syntax.Place, words []syntax.Word) []pattern {
	patterns := make([]pattern, len(words))
	for i, word := range words {
		p := pattern{place: at, text: word.Text}
		for open := syntax.IndexFrom(p.text, 0, '{'); open < len(p.text); open = syntax.IndexFrom(p.text, open+1, '{') {
			end := syntax.IdentifierEnd(p.text, open+1)
			if name := p.text[open+1 : end]; name != "" && strings.HasPrefix(p.text[end:], "}") && !slices.Contains(p.names, name) {
				p.names = append(p.names, name)
			}
			if len(p.names) > syntax.MaxNesting {
				refuse(at, "the macro names more than the limit of %d axes and params", syntax.MaxNesting)
			}
		}
		if p.names == nil {
			p.macro = declaredMacro(at, word.Text)
		}
		patterns[i] = p
	}
	return patterns
}

// fill returns the pattern's macro, or nil if it needs an axis that has no value.
func (p *pattern) fill(valueOf func(name string) (string, bool)) *syntax.Macro {
	if p.macro != nil {
		return p.macro
	}
	define := p.text
	for _, name := range p.names {
		value, ok := valueOf(name)
		if !ok {
			return nil
		}
		placeholder := "{" + name + "}"
		if len(define)+strings.Count(define, placeholder)*len(value) > syntax.MaxFileSize {
			refuse(p.place, "the macro is larger than the limit of %d MiB", syntax.MaxFileSize>>20)
		}
		define = strings.ReplaceAll(define, placeholder, value)
	}
	return declaredMacro(p.place, define)
}

// names returns the names of the axes and params.
func (d *declarations) names() []string {
	var names []string
	for _, axis := range d.axes {
		names = append(names, axis.Name)
	}
	for _, param := range d.params {
		names = append(names, param.Name)
	}
	return names
}

// finish does what needs all the declarations.
func (d *declarer) finish() {
	if len(d.axes) > MaxAxes {
		refuse(d.axes[MaxAxes].Place, "the template has more than the limit of %d axes", MaxAxes)
	}
	for _, axis := range d.axes {
		d.checkPlaceholders(axis.patterns)
		d.prepareMacros(axis)
	}
	for _, derive := range d.derives {
		d.checkPlaceholders(derive.patterns)
		for _, p := range derive.patterns {
			if i, ok := d.paramIndex[p.text[:syntax.WordEnd(p.text, 0)]]; ok {
				d.params[i].derived = true
			}
		}
	}
	for _, r := range slices.Concat(d.derives, d.excludes) {
		d.markAxisValues(r.condition)
	}
}

// markAxisValues settles what the second vec is in mode == vec, where an axis or a param has that name too.
func (d *declarer) markAxisValues(c *syntax.Condition) {
	mark := func(axis, other *syntax.ConditionToken) {
		if i, ok := d.axisIndex[axis.Text]; ok && axis.Kind == syntax.OperandName && other.Kind == syntax.OperandName {
			if _, has := d.axes[i].indexes[other.Text]; has {
				other.Kind = syntax.OperandAxisValue
			}
		}
	}
	for i := range c.Tokens {
		if c.EquatesOperands(i) {
			mark(&c.Tokens[i-1], &c.Tokens[i+1])
			mark(&c.Tokens[i+1], &c.Tokens[i-1])
		}
	}
}

func (d *declarer) checkPlaceholders(patterns []pattern) {
	for _, p := range patterns {
		for _, name := range p.names {
			if _, ok := d.declared[name]; !ok {
				refuse(p.place, "{%s} is not an axis or a param%s", name, diag.Suggest(name, d.names()))
			}
		}
	}
}

// prepareMacros builds an axis's macros once, unless they depend on more than its own value.
func (d *declarer) prepareMacros(axis *Axis) {
	if d.words += len(axis.Values) * len(axis.patterns); d.words > 2*syntax.MaxConditionTokens {
		refuse(axis.Place, "the axes define more than the limit of %d macros", syntax.MaxConditionTokens)
	}
	macros := make([][]*syntax.Macro, len(axis.Values))
	for i, value := range axis.Values {
		if i == axis.Default {
			continue
		}
		for _, p := range axis.patterns {
			m := p.fill(func(name string) (string, bool) { return value, name == axis.Name })
			if m == nil {
				return
			}
			macros[i] = append(macros[i], m)
		}
	}
	axis.macros = macros
}
