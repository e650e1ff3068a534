package prewgsl

import (
	"errors"
	"iter"
	"slices"

	"github.com/prewgsl/prewgsl/internal/inspect"
	"github.com/prewgsl/prewgsl/internal/template"
)

// Axis is a choice among values, declared with //#variant. A feature of WESL is one too, with the
// values false and true.
type Axis struct {
	Name     string
	Values   []string
	Default  string   // the value that was written in parentheses, or "" if a variant must choose
	Position Position // of the declaration
}

// Axes returns the declared axes, in order.
func (t *Template) Axes() []Axis {
	var axes []Axis
	for _, a := range t.inner().Axes() {
		axis := Axis{Name: a.Name, Values: slices.Clone(a.Values), Position: a.Place.Position()}
		if a.Default >= 0 {
			axis.Default = a.Values[a.Default]
		}
		axes = append(axes, axis)
	}
	return axes
}

// Param is a macro declared with //#param.
type Param struct {
	Name    string
	Default string
	Tune    []string // further values worth timing
}

// Params returns the declared params, in order.
func (t *Template) Params() []Param {
	var params []Param
	for _, p := range t.inner().Params() {
		params = append(params, Param{p.Name, p.Default, slices.Clone(p.Tune)})
	}
	return params
}

// Variants yields each declared variant, with params at their defaults. The last axis changes fastest.
// A template with no axes has one variant, and one with many axes has more than a loop can go through.
func (t *Template) Variants() iter.Seq[Variant] {
	all, _ := t.inner().Variants("") // Only a filter or a define can be refused.
	return exported(all)
}

// Select is like [Template.Variants] for the variants that match a filter, each with the given
// defines. A filter is a spec that can leave axes out or list several values, as in
// "op=ADD|SUB WG_SIZE=64". A define that is the macro of an axis's value narrows the axis to that value.
//
// It fails if the filter names an axis, a param or a value that is not declared, or if the
// //#exclude lines leave no variant.
func (t *Template) Select(filter string, defines ...string) (iter.Seq[Variant], error) {
	selection, err := inspect.Select(t.inner(), filter, defines)
	if err != nil {
		return nil, err
	}
	return exported(selection.Variants), nil
}

func exported(variants iter.Seq[template.Variant]) iter.Seq[Variant] {
	return func(yield func(Variant) bool) {
		for v := range variants {
			if !yield(Variant(v)) {
				return
			}
		}
	}
}

// Variant is one choice of a template's axes, params and other macros. It is a cheap, immutable handle.
// Compare variants by [Variant.Key].
type Variant template.Variant

func (v Variant) inner() template.Variant { return template.Variant(v) }

// Key is a comparable 128-bit hash.
type Key struct{ Hi, Lo uint64 }

// String returns the key as 32 hexadecimal digits.
func (k Key) String() string { return template.Key(k).String() }

// Key returns the xxh3 hash of the files that the variant reads and of its defines, in whatever order
// they were given. It does not depend on paths or line ends, so it is the same in every process and
// checkout. Only the first call does any work. The zero Variant has the zero Key.
func (v Variant) Key() Key {
	if v.inner().IsZero() {
		return Key{}
	}
	return Key(v.inner().Key())
}

// Name returns the value of each axis, and of each param that is not at its default, as
// [Template.Variant] takes them. Other macros are not part of it, and nor are the features of WESL that are off.
func (v Variant) Name() string {
	if v.inner().IsZero() {
		return ""
	}
	return v.inner().Name()
}

// String returns the name, followed by any other macros that the caller gave.
func (v Variant) String() string {
	if v.inner().IsZero() {
		return ""
	}
	return v.inner().Label()
}

// Value returns the variant's value on the named axis. It reports false if the template has no
// such axis, or if the variant leaves it without a value.
func (v Variant) Value(axis string) (string, bool) {
	if v.inner().IsZero() {
		return "", false
	}
	return v.inner().AxisValue(axis)
}

// Defines returns every macro that the variant defines, as "NAME" or "NAME=VALUE", sorted by name.
func (v Variant) Defines() []string {
	if v.inner().IsZero() {
		return nil
	}
	return v.inner().Defines()
}

// With returns the variant with more macros, or with other values for params. It fails if an
// //#exclude line rules the result out.
func (v Variant) With(defines ...string) (Variant, error) {
	if v.inner().IsZero() {
		return v, errZeroVariant
	}
	w, err := v.inner().With(defines...)
	return Variant(w), err
}

// Switch returns the variant with other values for the axes and params that spec names, as in
// "type=F16". It fails if an //#exclude line rules the result out.
func (v Variant) Switch(spec string) (Variant, error) {
	if v.inner().IsZero() {
		return v, errZeroVariant
	}
	w, err := v.inner().Switch(spec)
	return Variant(w), err
}

var errZeroVariant = errors.New("prewgsl: the zero Variant belongs to no template: start from Template.Variant")
