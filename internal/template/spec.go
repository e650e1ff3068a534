package template

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

// These bound the variants that a template remembers.
const (
	mostRequestsKept   = 4096
	longestRequestKept = 255
)

// Variant returns the variant that spec names, with more macros as -D takes them.
//
// An empty spec may leave axes without a value, so that a template also works from a bare list of macros.
func (t *Template) Variant(spec string, defines ...string) (Variant, error) {
	var room [longestRequestKept]byte
	request, short := spellRequest(room[:0], spec, defines)
	if !short {
		return t.newVariant(spec, defines)
	}
	t.mu.RLock()
	v, ok := t.byRequest[string(request)]
	t.mu.RUnlock()
	if ok {
		return v, nil
	}
	v, err := t.newVariant(spec, defines)
	if err != nil {
		return v, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byRequest == nil || len(t.byRequest) == mostRequestsKept {
		t.byRequest = map[string]Variant{}
	}
	t.byRequest[string(request)] = v
	return v, nil
}

// spellRequest appends each define after its length, then a zero, then the spec, if there is room.
func spellRequest(request []byte, spec string, defines []string) (_ []byte, fits bool) {
	for _, define := range defines {
		if define == "" || len(request)+1+len(define) > cap(request) {
			return nil, false
		}
		request = append(append(request, byte(len(define))), define...)
	}
	if len(request)+1+len(spec) > cap(request) {
		return nil, false
	}
	return append(append(request, 0), spec...), true
}

func (t *Template) newVariant(spec string, defines []string) (Variant, error) {
	v := &variant{choice: t.unsetChoice()}
	if spec != "" {
		if err := v.readSpec(strings.Clone(spec), v.setAxis); err != nil {
			return Variant{}, err
		}
	}
	namesAxis := slices.ContainsFunc(v.values, func(value int32) bool { return value != unset })
	if err := v.addDefines(defines); err != nil {
		return Variant{}, err
	}
	v.inferAxes()
	for i, axis := range t.axes {
		if v.values[i] == unset {
			v.values[i] = int32(axis.Default)
		}
		if v.values[i] == unset && namesAxis {
			return Variant{}, axis.Place.Errorf("the variant needs a value for %s: one of %s", axis.Name, axis.list())
		}
	}
	return v.finish()
}

// With returns v with more macros, or other values for params.
func (v Variant) With(defines ...string) (Variant, error) {
	w := &variant{choice: choice{v.template, slices.Clone(v.values), slices.Clip(v.defines)}}
	if err := w.addDefines(defines); err != nil {
		return Variant{}, err
	}
	return w.finish()
}

func (v *variant) finish() (Variant, error) {
	excluded, err := v.resolve()
	if excluded != nil {
		err = excluded.place.Errorf("this variant is excluded: %s", diag.Clip(excluded.text))
	}
	if err != nil {
		return Variant{}, Variant{v}.labelled(err)
	}
	return Variant{v}, nil
}

func (a *Axis) list() string { return diag.Clip(strings.Join(a.Values, " ")) }

func (a *Axis) index(value string) (int32, error) {
	i, ok := a.indexes[value]
	if !ok {
		return 0, a.Place.Errorf("axis %s has no value %q%s: it takes %s", a.Name, diag.Clip(value), diag.Suggest(value, a.Values), a.list())
	}
	return int32(i), nil
}

// nextSetting cuts NAME=VALUE from the start of a spec. A comma may separate settings, as a space does.
func nextSetting(spec string) (name, value, rest string, err error) {
	end := syntax.IdentifierEnd(spec, 0)
	if end == 0 || !strings.HasPrefix(spec[end:], "=") {
		return "", "", "", fmt.Errorf("expected NAME=VALUE in the variant, not %q", diag.Clip(spec))
	}
	name, spec = spec[:end], spec[end+1:]
	if quoted, err := strconv.QuotedPrefix(spec); err == nil && spec[0] == '"' {
		value, err = strconv.Unquote(quoted)
		return name, value, spec[len(quoted):], err
	}
	if end = settingEnd(spec); end == 0 {
		return "", "", "", fmt.Errorf("%s has no value in the variant", name)
	}
	return name, spec[:end], spec[end:], nil
}

// settingEnd returns the end of the value that starts spec: a blank, or a comma outside brackets.
func settingEnd(spec string) (end int) {
	for depth := 0; end < len(spec) && !syntax.IsBlank(spec[end]) && (spec[end] != ',' || depth > 0); end++ {
		switch spec[end] {
		case '(', '<':
			depth++
		case ')', '>':
			depth--
		}
	}
	return end
}

// readSpec sets the params that spec names, and hands each axis that it names to setAxis.
func (c *choice) readSpec(spec string, setAxis func(axis int, value string) error) error {
	t := c.template
	for {
		if spec = strings.TrimLeft(spec, " \t\r\n,"); spec == "" {
			return nil
		}
		name, value, rest, err := nextSetting(t.withFeatureValue(spec))
		if err != nil {
			return t.top.file.Errorf("%v", err)
		}
		spec = rest
		axis, isAxis := t.axisIndex[name]
		_, isParam := t.paramIndex[name]
		switch {
		case isAxis && c.values[axis] != unset, isParam && c.given(name) != nil:
			return t.top.file.Errorf("the variant gives %s twice", name)
		case isAxis:
			err = setAxis(axis, value)
		case isParam:
			err = c.addDefines([]string{name + "=" + value})
		default:
			err = t.unknownName(name)
		}
		if err != nil {
			return err
		}
	}
}

func (c *choice) setAxis(axis int, value string) (err error) {
	c.values[axis], err = c.template.axes[axis].index(value)
	return err
}

// readFilter returns the values that each axis may take.
func (c *choice) readFilter(filter string, defines []string) ([][]int32, error) {
	axes := c.template.axes
	allowed := make([][]int32, len(axes))
	err := c.readSpec(filter, func(axis int, values string) error {
		for value := range strings.SplitSeq(values, "|") {
			i, err := axes[axis].index(value)
			if err != nil {
				return err
			}
			allowed[axis] = append(allowed[axis], i)
		}
		return nil
	})
	if err == nil {
		err = c.addDefines(defines)
	}
	if err != nil {
		return nil, err
	}
	c.inferAxes()
	for i, axis := range axes {
		switch {
		case allowed[i] != nil:
			slices.Sort(allowed[i])
			allowed[i] = slices.Compact(allowed[i])
		case c.values[i] != unset:
			allowed[i] = []int32{c.values[i]}
		default:
			for value := range axis.Values {
				allowed[i] = append(allowed[i], int32(value))
			}
		}
	}
	return allowed, nil
}

// Switch returns v with the axes and params that spec names changed.
func (v Variant) Switch(spec string) (Variant, error) {
	w := &variant{choice: v.template.unsetChoice()}
	if err := w.readSpec(spec, w.setAxis); err != nil {
		return Variant{}, err
	}
	for i, value := range w.values {
		if value == unset {
			w.values[i] = v.values[i]
		}
	}
	w.defines = slices.Concat(v.defines, w.defines)
	return w.finish()
}

func (t *Template) unknownName(name string) error {
	names := t.names()
	if names == nil {
		return t.top.file.Errorf("%s is not an axis or a param: the template declares none, so pass it as a define (-D)", name)
	}
	return t.top.file.Errorf("%s is not an axis or a param%s: the template has %s",
		name, diag.Suggest(name, names), diag.Clip(strings.Join(names, " ")))
}

func (c *choice) addDefines(defines []string) error {
	macros := make([]syntax.Macro, len(defines))
	c.defines = slices.Grow(c.defines, len(defines))
	for i, define := range defines {
		m := &macros[i]
		if err := m.ParseDefine(define); err != nil {
			return c.template.top.file.Errorf("%v", err)
		}
		if i, ok := c.template.axisIndex[m.Name]; ok && c.template.axes[i].IsFeature && c.setFeature(i, m) {
			continue
		}
		// An axis with no -> is the macro of its own name, so defining that macro chooses its value.
		if i, ok := c.template.axisIndex[m.Name]; ok && c.template.axes[i].plain {
			axis := c.template.axes[i]
			if value, ok := axis.indexes[m.Value]; ok {
				c.values[i] = int32(value)
				if value != axis.Default && c.given(m.Name) == nil {
					continue
				}
			}
		}
		c.defines = append(c.defines, m)
	}
	return nil
}

// inferAxes gives an open axis the value whose macros the caller has defined: -D OP_ADD means op=ADD.
func (c *choice) inferAxes() {
	if len(c.defines) == 0 {
		return
	}
	isMissing := func(m *syntax.Macro) bool {
		given := c.given(m.Name)
		return given == nil || m.Value != "" && given.Value != m.Value
	}
	for i, axis := range c.template.axes {
		if c.values[i] == unset {
			c.values[i] = int32(slices.IndexFunc(axis.macros, func(macros []*syntax.Macro) bool {
				return len(macros) > 0 && !slices.ContainsFunc(macros, isMissing)
			}))
		}
	}
}

func (v *variant) unsetWarnings() []diag.Diagnostic {
	var warnings []diag.Diagnostic
	for i, value := range v.values {
		if axis := v.template.axes[i]; value == unset && v.given(axis.Name) == nil {
			w := axis.Place.Warnf(diagnostic.UnsetAxis, "no value is chosen for %s, so it defines nothing: it takes %s", axis.Name, axis.list())
			w.Subject = axis.Name
			warnings = append(warnings, *w)
		}
	}
	return warnings
}
