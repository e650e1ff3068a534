package inspect

import (
	"maps"
	"slices"

	"github.com/prewgsl/prewgsl/internal/space"
	"github.com/prewgsl/prewgsl/internal/template"
)

// Listed returns a selection of the given variants of t, which may differ in any macro.
func Listed(t *template.Template, variants []template.Variant) Selection {
	return Selection{Template: t, Variants: slices.Values(variants), listed: variants, filtered: true, hasDefines: true}
}

// listedAxes returns the declared axes and one more for each macro that a caller gave, so that a
// condition can speak of both. The function gives the values that a variant has on them.
func listedAxes(t *template.Template, variants []template.Variant) ([]space.Axis, func(template.Variant) space.Cell) {
	const absent, empty = "undefined", "defined"
	given := func(v template.Variant) map[string]string {
		values := map[string]string{}
		for _, m := range v.Given() {
			if values[m.Head()] = m.Value; m.Value == "" {
				values[m.Head()] = empty
			}
		}
		return values
	}
	indexes := map[string]map[string]int32{}
	for _, v := range variants {
		for name, value := range given(v) {
			if indexes[name] == nil {
				indexes[name] = map[string]int32{absent: 0}
			}
			if _, known := indexes[name][value]; !known {
				indexes[name][value] = int32(len(indexes[name]))
			}
		}
	}
	axes, names := axesOf(t), slices.Sorted(maps.Keys(indexes))
	for i := range axes {
		axes[i].Values = append(slices.Clip(axes[i].Values), absent)
	}
	for _, name := range names {
		values := make([]string, len(indexes[name]))
		for value, i := range indexes[name] {
			values[i] = value
		}
		axes = append(axes, space.Axis{Name: name, Values: values})
	}
	return axes, func(v template.Variant) space.Cell {
		cell, values := space.Cell(slices.Clone(v.Point())), given(v)
		for i, value := range cell {
			if value < 0 {
				cell[i] = int32(len(axes[i].Values) - 1)
			}
		}
		for _, name := range names {
			cell = append(cell, indexes[name][values[name]])
		}
		return cell
	}
}
