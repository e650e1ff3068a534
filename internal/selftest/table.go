package selftest

import (
	"fmt"
	"strings"

	"github.com/prewgsl/prewgsl/kernels"
)

var allTypes = []kernels.Type{f32, f16, bf16, i32, i16, kernels.I64, kernels.U32, q8, q4, q4k, q6k}

// SupportTable returns a Markdown table of the types that each operation in results takes,
// with how many of its cases passed.
func SupportTable(results []Result) string {
	var ops []kernels.Op
	passed, total := map[kernels.Op]int{}, map[kernels.Op]int{}
	for _, result := range results {
		if total[result.Op]++; total[result.Op] == 1 {
			ops = append(ops, result.Op)
		}
		if result.Status == OK {
			passed[result.Op]++
		}
	}
	var table strings.Builder
	table.WriteString("| Op | Types: destination ← sources | Cases passed |\n|---|---|---|\n")
	for _, op := range ops {
		fmt.Fprintf(&table, "| %s | %s | %d of %d |\n", op, strings.Join(signatures(op), "<br>"), passed[op], total[op])
	}
	return table.String()
}

// signatures returns a line for each group of destination types that take the same sources.
func signatures(op kernels.Op) []string {
	var destinations groups
	for _, dst := range allTypes {
		takes := func(sources ...kernels.Type) bool { return kernels.Supports(op, dst, sources...) == nil }
		if takes() {
			destinations.add("a value", dst.String())
		}
		// First sources are grouped by the second ones that go with them.
		var firsts groups
		for _, first := range allTypes {
			if takes(first) {
				firsts.add("", first.String())
			}
			var others groups
			for _, other := range allTypes {
				if takes(first, other) {
					others.add(", and ", other.String())
				} else if takes(first, other, other) {
					others.add(", and two of ", other.String())
				}
			}
			for _, key := range others.keys {
				firsts.add(key+strings.Join(others.names[key], " "), first.String())
			}
		}
		switch sources := strings.Join(firsts.lines(""), "; "); sources {
		case "":
		case dst.String():
			destinations.add("the same type", dst.String())
		default:
			destinations.add(sources, dst.String())
		}
	}
	if destinations.keys == nil {
		return []string{"Any mix that an expression takes"}
	}
	return destinations.lines(" ← ")
}

// groups collects names under keys, in the order in which the keys come.
type groups struct {
	keys  []string
	names map[string][]string
}

func (g *groups) add(key, name string) {
	if g.names == nil {
		g.names = map[string][]string{}
	}
	if g.names[key] == nil {
		g.keys = append(g.keys, key)
	}
	g.names[key] = append(g.names[key], name)
}

func (g *groups) lines(between string) (lines []string) {
	for _, key := range g.keys {
		lines = append(lines, strings.Join(g.names[key], " ")+between+key)
	}
	return lines
}
