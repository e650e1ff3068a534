package template

import (
	"encoding/binary"
	"encoding/hex"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// Variant is a handle on one choice of a template's axes, params and caller's macros.
type Variant struct{ *variant }

type variant struct {
	choice
	macros []*syntax.Macro  // a later one replaces an earlier one of the same name
	err    *diag.Diagnostic // from a declaration, met while enumerating

	labelOnce sync.Once
	label     string
	keyOnce   sync.Once
	key       Key
}

// A choice is what the caller asked for.
type choice struct {
	template *Template
	values   []int32         // for each axis, an index into its values, or unset
	defines  []*syntax.Macro // params and other macros, in the order given
}

const unset = -1

func (t *Template) unsetChoice() choice {
	return choice{template: t, values: slices.Repeat([]int32{unset}, len(t.axes))}
}

// IsZero reports whether v belongs to no template.
func (v Variant) IsZero() bool { return v.variant == nil }

// Template returns the template that v belongs to.
func (v Variant) Template() *Template { return v.template }

// Err returns the error that a declaration met while v was enumerated, or nil.
func (v Variant) Err() error {
	if v.err == nil {
		return nil
	}
	return v.labelled(v.err)
}

// Value returns the index of the value that v has on the given axis, or -1.
func (v Variant) Value(axis int) int { return int(v.values[axis]) }

// AxisValue returns the value that v has on the named axis, if it has one.
func (v Variant) AxisValue(name string) (string, bool) {
	if _, isAxis := v.template.axisIndex[name]; !isAxis {
		return "", false
	}
	return v.spelling(name)
}

// given returns the caller's macro of that name, or nil.
func (c *choice) given(name string) *syntax.Macro {
	for _, m := range slices.Backward(c.defines) {
		if m.Name == name {
			return m
		}
	}
	return nil
}

// spelling returns the value of an axis or a param.
func (c *choice) spelling(name string) (string, bool) {
	t := c.template
	if i, ok := t.axisIndex[name]; ok {
		if c.values[i] == unset {
			return "", false
		}
		return t.axes[i].Values[c.values[i]], true
	}
	if m := c.given(name); m != nil {
		return m.Value, true
	}
	return t.params[t.paramIndex[name]].Default, true
}

// valueOf gives axes and their values a meaning in the conditions of declarations. It comes before
// macros, since in alias == INPLACE the value is often a macro too.
func (c *choice) valueOf(name string) (value, bool) {
	t := c.template
	if i, ok := t.axisIndex[name]; ok {
		name = t.axes[i].Values[c.values[i]]
	} else if _, isParam := t.paramIndex[name]; isParam || !t.isValue[name] {
		return value{}, false
	}
	digits, negative := strings.CutPrefix(name, "-")
	tok := syntax.ConditionToken{Text: digits}
	switch tok.ClassifyWord(); {
	case tok.Kind != syntax.OperandNumber:
		return value{word: name}, true
	case negative:
		return value{number: -tok.Number}, true
	}
	return value{number: tok.Number}, true
}

// decides reports whether every axis that the rule names has a value.
func (c *choice) decides(r *rule) bool {
	return !slices.Contains(c.values, unset) || !slices.ContainsFunc(r.condition.Tokens, func(tok syntax.ConditionToken) bool {
		i, ok := c.template.axisIndex[tok.Text]
		return ok && c.values[i] == unset && tok.Kind != syntax.OperandAxisValue
	})
}

// resolve computes v.macros, and returns the rule that excludes v, if one does.
func (v *variant) resolve() (excluded *rule, err *diag.Diagnostic) {
	return v.resolveWith(v.template.derives, v.template.excludes, nil)
}

// resolveWith is resolve for some of the rules. It returns the first of tests that holds.
func (v *variant) resolveWith(derives, tests []rule, p *probe) (holding *rule, err *diag.Diagnostic) {
	t := v.template
	if len(t.axes)+len(t.params)+len(t.derives)+len(t.excludes) == 0 {
		v.macros = v.defines
		return nil, nil
	}
	defer catch(&err)
	v.macros = make([]*syntax.Macro, 0, len(t.params)+len(t.axes)+len(t.derives)+len(v.defines))
	for _, param := range t.params {
		v.macros = append(v.macros, param.macro)
	}
	for i, axis := range t.axes {
		switch value := int(v.values[i]); {
		case value == unset || value == axis.Default:
		case axis.macros != nil:
			v.macros = append(v.macros, axis.macros[value]...)
		default:
			v.addPatterns(axis.patterns)
		}
	}
	if len(t.derives)+len(t.excludes) > 0 {
		holding = v.applyRules(derives, tests, p)
	}
	v.macros = append(v.macros, v.defines...)
	return holding, nil
}

func (v *variant) addPatterns(patterns []pattern) {
	for i := range patterns {
		if m := patterns[i].fill(v.spelling); m != nil {
			v.macros = append(v.macros, m)
		}
	}
}

func (v *variant) applyRules(derives, tests []rule, p *probe) (holding *rule) {
	x := newExpander(v.template)
	defer x.release()
	x.choice, x.frame = &v.choice, new(frame)
	for _, m := range v.defines {
		x.bind(m)
	}
	bound := 0
	holds := func(r *rule) bool {
		for ; bound < len(v.macros); bound++ {
			m := v.macros[bound]
			if s := x.add(m.Name, m.Hash); !s.fixed {
				s.macro = m
			}
		}
		x.watch()
		x.frame.file, x.at = r.place.File, r.place.Offset
		return v.decides(r) && x.holds(r.condition)
	}
	for i := range derives {
		if holds(&derives[i]) {
			v.addPatterns(derives[i].patterns)
		}
	}
	if p != nil {
		x.choices, x.touched = p.choices, x.touched[:0]
		defer func() { p.because = p.choices.axesOfAll(x.touched) }()
	}
	for i := range tests {
		if holds(&tests[i]) {
			return &tests[i]
		}
	}
	return nil
}

// Name returns the axes' values, and the params and WESL's features that are not at their defaults.
func (v Variant) Name() string {
	var name strings.Builder
	add := func(key, value string) {
		if name.Len() > 0 {
			name.WriteByte(' ')
		}
		if value == "" || strings.ContainsAny(value, " \t\n,\"") {
			value = strconv.Quote(value)
		}
		name.WriteString(key)
		name.WriteByte('=')
		name.WriteString(value)
	}
	for i, axis := range v.template.axes {
		if v.values[i] != unset && (!axis.IsFeature || v.values[i] != int32(axis.Default)) {
			add(axis.Name, axis.Values[v.values[i]])
		}
	}
	for _, param := range v.template.params {
		if m := v.given(param.Name); m != nil && (m.Value != param.Default || param.derived) {
			add(param.Name, m.Value)
		}
	}
	return name.String()
}

// DevicePrefix starts the macros that a device adds to every variant that it compiles.
const DevicePrefix = "DEVICE_"

// Label is the name followed by the caller's other macros, for messages. It leaves out the device's.
func (v Variant) Label() string {
	v.labelOnce.Do(func() { v.label = v.spellLabel() }) // Each error asks for it, and there may be a hundred axes.
	return v.label
}

func (v Variant) spellLabel() string {
	label := []string{v.Name()}
	for _, m := range canonical(v.defines) {
		if _, isParam := v.template.paramIndex[m.Name]; !isParam && !strings.HasPrefix(m.Name, DevicePrefix) {
			label = append(label, "-D "+diag.Clip(strings.Join(strings.Fields(m.String()), " ")))
		}
	}
	return strings.TrimSpace(strings.Join(label, " "))
}

// canonical returns the macros that count, sorted by name.
func canonical(macros []*syntax.Macro) []*syntax.Macro {
	sorted := slices.Clone(macros)
	slices.Reverse(sorted)
	slices.SortStableFunc(sorted, func(a, b *syntax.Macro) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(sorted, func(a, b *syntax.Macro) bool { return a.Name == b.Name })
}

// Macros returns the macros that an expansion starts with, sorted by name.
func (v Variant) Macros() []*syntax.Macro { return canonical(v.macros) }

// Given returns those of the macros that the caller gave, params included.
func (v Variant) Given() []*syntax.Macro { return canonical(v.defines) }

// AllMacros yields the macros of Macros and the ones that they replace, in no useful order, but at no cost.
func (v Variant) AllMacros() iter.Seq[*syntax.Macro] { return slices.Values(v.macros) }

// Defines returns Macros as -D takes them.
func (v Variant) Defines() []string {
	defines := make([]string, 0, len(v.macros))
	for _, m := range v.Macros() {
		defines = append(defines, m.String())
	}
	return defines
}

// Key is a 128-bit xxh3 hash.
type Key struct{ Hi, Lo uint64 }

// String returns the key as 32 hexadecimal digits.
func (k Key) String() string {
	bytes := xxh3.Uint128(k).Bytes()
	return hex.EncodeToString(bytes[:])
}

// keySalt changes whenever the same input would expand to different code.
const keySalt = "prewgsl variant 1\x00"

// Key hashes the files that v reads and its canonical defines.
func (v Variant) Key() Key {
	v.keyOnce.Do(v.computeKey)
	return v.key
}

func (v *variant) computeKey() { v.key = Key(xxh3.Hash128(v.keyData())) }

func (v *variant) keyData() []byte {
	files := v.template.always
	if v.template.hasBranching {
		var log FileLog
		_, _, _ = Variant{v}.Expand(&log) // A variant that fails is keyed by the files that it read before the error.
		files = log.Files
	}
	data := append(make([]byte, 0, 512), keySalt...)
	if p := v.template.linked; p != nil {
		data = append(binary.AppendUvarint(append(data, "\x00wesl"...), uint64(len(p.Layout))), p.Layout...)
	}
	data = binary.AppendUvarint(data, uint64(len(files)))
	for _, f := range files {
		digest := f.Hash().Bytes()
		data = append(data, digest[:]...)
	}
	for _, m := range canonical(v.macros) {
		data = appendMacro(data, m)
	}
	return data
}

func appendMacro(data []byte, m *syntax.Macro) []byte {
	head := m.Head()
	data = append(binary.AppendUvarint(data, uint64(len(head))), head...)
	return append(binary.AppendUvarint(data, uint64(len(m.Value))), m.Value...)
}

// CodeHash is the same for two texts that differ only in comments and in the length of their blanks.
func CodeHash(text string) Key {
	code := make([]byte, 0, len(text))
	for i := syntax.SkipTrivia(text, 0); i < len(text); i = syntax.SkipTrivia(text, i) {
		start := i
		for i++; i < len(text) && !syntax.IsBlank(text[i]) && syntax.CommentEnd(text, i) == i; {
			i++
		}
		code = append(append(code, text[start:i]...), ' ')
	}
	return Key(xxh3.Hash128(code))
}
