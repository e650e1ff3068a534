package template

import (
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// Axis is a //#variant line.
type Axis struct {
	Name    string
	Values  []string
	Default int // an index into Values, or -1
	Place   Place

	indexes  map[string]int
	patterns []pattern
	macros   [][]*Macro // for each value; nil if the patterns need other axes
	plain    bool       // there is no ->, so it defines name=value
}

// Param is a //#param line.
type Param struct {
	Name    string
	Default string
	Tune    []string
	Place   Place

	macro   *Macro
	derived bool // some //#derive sets it
}

// A rule is a //#derive or an //#exclude line.
type rule struct {
	place     Place
	text      string
	condition *condition
	patterns  []pattern
}

// A pattern is a define that may hold {name} for the value of an axis or a param.
type pattern struct {
	place Place
	text  string
	names []string
	macro *Macro // if it holds none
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

// The grammar of declarations. A condition arrives as one word, and goes to the grammar of #if.
type (
	declarationSyntax struct {
		Axis    *axisSyntax   `parser:"  'variant' @@"`
		Param   *paramSyntax  `parser:"| 'param' @@"`
		Derive  *deriveSyntax `parser:"| 'derive' @@"`
		Exclude *wordSyntax   `parser:"| 'exclude' @@"`
	}
	axisSyntax struct {
		Name   wordSyntax   `parser:"@@"`
		Values []wordSyntax `parser:"@@+"`
		Macros []wordSyntax `parser:"( '->' @@+ )?"`
	}
	paramSyntax struct {
		Name    wordSyntax `parser:"@@"`
		Default string     `parser:"@Word"`
		Tune    []string   `parser:"( 'tune' @Word+ )?"`
	}
	deriveSyntax struct {
		Condition wordSyntax   `parser:"@@"`
		Macros    []wordSyntax `parser:"'->' @@+"`
	}
	wordSyntax struct {
		Pos  lexer.Position
		Text string `parser:"@Word"`
	}
)

var declarationParser = lazyParser[declarationSyntax]()

const declarationPrefix = "//#"

var declarationForms = map[string]string{
	"variant": "//#variant NAME VALUE... [-> MACRO...]",
	"param":   "//#param NAME DEFAULT [tune VALUE...]",
	"derive":  "//#derive CONDITION -> MACRO...",
	"exclude": "//#exclude CONDITION",
}

func declarationKeyword(line string) string {
	return line[len(declarationPrefix):wordEnd(line, len(declarationPrefix))]
}

func isDeclaration(line string) bool {
	keyword := declarationKeyword(line)
	rest := line[len(declarationPrefix)+len(keyword):]
	return declarationForms[keyword] != "" && (rest == "" || isBlank(rest[0]) || rest[0] == '(')
}

// lexDeclaration splits a line into words. Blanks inside parentheses do not end one.
func lexDeclaration(line string, base int) tokenList {
	keyword := declarationKeyword(line)
	line = "   " + blankComments(line[len(declarationPrefix):])
	var tokens tokenList
	add := func(kind lexer.TokenType, start, end int) int {
		tokens = append(tokens, lexer.Token{Type: kind, Value: line[start:end], Pos: lexer.Position{Offset: base + start}})
		return skipBlanks(line, end)
	}
	i := add(tokenPunctuation, len(declarationPrefix), len(declarationPrefix)+len(keyword))
	if keyword == "derive" || keyword == "exclude" {
		if text, _, _ := strings.Cut(line[i:], "->"); text != "" {
			i = add(tokenWord, i, trimmedEnd(line, i+len(text)))
		}
	}
	for i < len(line) && len(tokens) <= maxConditionTokens {
		if strings.HasPrefix(line[i:], "->") {
			i = add(tokenPunctuation, i, i+2)
			continue
		}
		end := i
		for depth := 0; end < len(line) && (depth > 0 || !isBlank(line[end]) && !strings.HasPrefix(line[end:], "->")); end++ {
			switch line[end] {
			case '(':
				depth++
			case ')':
				depth--
			}
		}
		i = add(tokenWord, i, end)
	}
	return tokens
}

// A declarer gathers declarations. Where two files declare a name, the first one read wins.
type declarer struct {
	*declarations
	file     *File
	declared map[string]Place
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
	d.finish()
	return nil
}

func refuse(at Place, format string, args ...any) { panic(failure{at.Errorf(format, args...)}) }

func requireOnlyComments(f *File) {
	if i := skipTrivia(f.Text, 0); i < len(f.Text) {
		refuse(Place{f, i}, "a %s file holds only comments and declarations, such as //#variant op ADD SUB", SidecarSuffix)
	}
}

func (d *declarer) at(word wordSyntax) Place { return Place{d.file, word.Pos.Offset} }

func (d *declarer) readFile(f *File) {
	d.file = f
	for _, remark := range f.remarks {
		line, start := f.Text[remark.Start:remark.End], Place{f, remark.Start}
		if !isDeclaration(line) {
			continue
		}
		if last := trimmedEnd(line, len(line)) - 1; line[last] == '\\' {
			refuse(Place{f, remark.Start + last}, "a declaration cannot be continued: keep it on one line")
		}
		tokens := lexDeclaration(line, remark.Start)
		if d.words += len(tokens); d.words > maxConditionTokens {
			refuse(start, "the declarations are longer than the limit of %d words", maxConditionTokens)
		}
		syntax, bad := parseTokens(declarationParser(), tokens, remark.End)
		switch {
		case syntax == nil:
			refuse(Place{f, bad}, "expected %s", declarationForms[declarationKeyword(line)])
		case syntax.Axis != nil && !d.claim(syntax.Axis.Name), syntax.Param != nil && !d.claim(syntax.Param.Name):
			continue
		case syntax.Axis != nil:
			d.addAxis(start, syntax.Axis)
		case syntax.Param != nil:
			d.addParam(start, syntax.Param)
		case syntax.Derive != nil:
			d.derives = append(d.derives, d.newRule(start, syntax.Derive.Condition, syntax.Derive.Macros))
		default:
			d.excludes = append(d.excludes, d.newRule(start, *syntax.Exclude, nil))
		}
		d.lines = append(d.lines, line)
	}
}

// claim reports whether name is still free.
func (d *declarer) claim(name wordSyntax) bool {
	if !IsIdentifier(name.Text) {
		refuse(d.at(name), "%q is not a name", diag.Clip(name.Text))
	}
	earlier, taken := d.declared[name.Text]
	if taken && earlier.File == d.file {
		line, _ := earlier.Line()
		refuse(d.at(name), "%s is already declared, on line %d", name.Text, line)
	}
	if d.declared == nil {
		d.declared, d.isValue = map[string]Place{}, map[string]bool{}
		d.axisIndex, d.paramIndex = map[string]int{}, map[string]int{}
	}
	d.declared[name.Text] = d.at(name)
	return !taken
}

func (d *declarer) addAxis(at Place, syntax *axisSyntax) {
	axis := &Axis{Name: syntax.Name.Text, Default: -1, Place: at, indexes: map[string]int{}, plain: syntax.Macros == nil}
	for i, word := range syntax.Values {
		value := word.Text
		if strings.HasPrefix(value, "(") && strings.HasSuffix(value, ")") {
			if axis.Default >= 0 {
				refuse(d.at(word), "axis %s already has the default %s", axis.Name, axis.Values[axis.Default])
			}
			value, axis.Default = strings.TrimSpace(value[1:len(value)-1]), i
		}
		if value == "" || strings.ContainsAny(value, " \t(){}=|\"") || settingEnd(value) < len(value) {
			refuse(d.at(word), "%q is not a value: expected %s", diag.Clip(word.Text), declarationForms["variant"])
		}
		if _, twice := axis.indexes[value]; twice {
			refuse(d.at(word), "axis %s has the value %s twice", axis.Name, value)
		}
		axis.Values, axis.indexes[value], d.isValue[value] = append(axis.Values, value), i, true
	}
	macros := syntax.Macros
	if axis.plain {
		macros = []wordSyntax{{Pos: syntax.Name.Pos, Text: axis.Name + "={" + axis.Name + "}"}}
	}
	axis.patterns = d.newPatterns(at, macros)
	d.axisIndex[axis.Name] = len(d.axes)
	d.axes = append(d.axes, axis)
}

func (d *declarer) addParam(at Place, syntax *paramSyntax) {
	if syntax.Default == "tune" {
		refuse(at, "expected %s", declarationForms["param"])
	}
	param := &Param{Name: syntax.Name.Text, Default: syntax.Default, Tune: syntax.Tune, Place: at}
	param.macro = declaredMacro(at, param.Name+"="+param.Default)
	d.paramIndex[param.Name] = len(d.params)
	d.params = append(d.params, param)
}

func declaredMacro(at Place, define string) *Macro {
	m := &Macro{Place: at}
	if err := m.parseDefine(define); err != nil {
		refuse(at, "%v", err)
	}
	return m
}

func (d *declarer) newRule(at Place, word wordSyntax, macros []wordSyntax) rule {
	c := lexCondition(word.Text, word.Pos.Offset)
	if d.words += len(c.tokens); d.words > maxConditionTokens {
		refuse(at, "the declarations are longer than the limit of %d words", maxConditionTokens)
	}
	if _, err := c.parse(); err != nil {
		refuse(Place{d.file, err.offset}, "%s", err.message)
	}
	return rule{place: at, text: word.Text, condition: c, patterns: d.newPatterns(at, macros)}
}

func (d *declarer) newPatterns(at Place, words []wordSyntax) []pattern {
	patterns := make([]pattern, len(words))
	for i, word := range words {
		p := pattern{place: at, text: word.Text}
		for open := indexFrom(p.text, 0, '{'); open < len(p.text); open = indexFrom(p.text, open+1, '{') {
			end := identifierEnd(p.text, open+1)
			if name := p.text[open+1 : end]; name != "" && strings.HasPrefix(p.text[end:], "}") && !slices.Contains(p.names, name) {
				p.names = append(p.names, name)
			}
			if len(p.names) > MaxNesting {
				refuse(at, "the macro names more than the limit of %d axes and params", MaxNesting)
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
func (p *pattern) fill(valueOf func(name string) (string, bool)) *Macro {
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
		if len(define)+strings.Count(define, placeholder)*len(value) > MaxFileSize {
			refuse(p.place, "the macro is larger than the limit of %d MiB", MaxFileSize>>20)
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
	count := 1
	for _, axis := range d.axes {
		if count *= len(axis.Values); count > MaxVariants {
			refuse(axis.Place, "the axes multiply to more than the limit of 1,000,000 variants")
		}
	}
	for _, axis := range d.axes {
		d.checkPlaceholders(axis.patterns)
		d.prepareMacros(axis)
	}
	for _, derive := range d.derives {
		d.checkPlaceholders(derive.patterns)
		for _, p := range derive.patterns {
			if i, ok := d.paramIndex[p.text[:wordEnd(p.text, 0)]]; ok {
				d.params[i].derived = true
			}
		}
	}
	for _, r := range slices.Concat(d.derives, d.excludes) {
		d.markAxisValues(r.condition)
	}
}

// markAxisValues settles what the second vec is in mode == vec, where an axis or a param has that name too.
func (d *declarer) markAxisValues(c *condition) {
	mark := func(axis, other *conditionToken) {
		if i, ok := d.axisIndex[axis.text]; ok && axis.kind == operandName && other.kind == operandName {
			if _, has := d.axes[i].indexes[other.text]; has {
				other.kind = operandAxisValue
			}
		}
	}
	for i := range c.tokens {
		if c.equatesOperands(i) {
			mark(&c.tokens[i-1], &c.tokens[i+1])
			mark(&c.tokens[i+1], &c.tokens[i-1])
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
	if d.words += len(axis.Values) * len(axis.patterns); d.words > 2*maxConditionTokens {
		refuse(axis.Place, "the axes define more than the limit of %d macros", maxConditionTokens)
	}
	macros := make([][]*Macro, len(axis.Values))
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
