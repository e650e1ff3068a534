package inspect

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/prewgsl/prewgsl/internal/template"
)

// Pair returns the two variants to compare. The second keeps the axes and params that its spec leaves out.
// For a template with no axes, each spec is a list of macros.
func Pair(t *template.Template, first, second string, defines []string) (a, b template.Variant, err error) {
	if len(t.Axes()) == 0 {
		if a, err = t.Variant("", append(defines[:len(defines):len(defines)], strings.Fields(first)...)...); err == nil {
			b, err = t.Variant("", append(defines[:len(defines):len(defines)], strings.Fields(second)...)...)
		}
		return a, b, err
	}
	if a, err = t.Variant(first, defines...); err == nil {
		b, err = a.Switch(second)
	}
	return a, b, err
}

// Diff returns the unified diff of two variants' code, which is empty if they are the same.
func Diff(a, b template.Variant, form Form, context int) (string, error) {
	before, _, err := Code(a, form)
	if err != nil {
		return "", err
	}
	after, _, err := Code(b, form)
	if err != nil {
		return "", err
	}
	label := func(v template.Variant) string { return v.Template().Root().Name + " " + orDefault(v.Label()) }
	return udiff.ToUnified(label(a), label(b), before, udiff.Lines(before, after), context)
}
