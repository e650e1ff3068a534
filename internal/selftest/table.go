package selftest

import (
	"fmt"
	"strings"

	"github.com/prewgsl/prewgsl/kernels"
)

var allTypes = []kernels.Type{f32, f16, bf16, i32, i16, kernels.I64, kernels.U32, kernels.Q8_0, kernels.Q4_0}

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

// signatures returns a line for each destination type of op.
func signatures(op kernels.Op) []string {
	var lines []string
	for _, dst := range allTypes {
		if kernels.Supports(op, dst) == nil {
			lines = append(lines, dst.String())
		}
		var sources []string
		for _, first := range allTypes {
			if kernels.Supports(op, dst, first) == nil {
				sources = append(sources, first.String())
			}
			for _, second := range allTypes {
				if kernels.Supports(op, dst, first, second) == nil {
					sources = append(sources, fmt.Sprintf("(%s, %s)", first, second))
				}
			}
		}
		if sources != nil {
			lines = append(lines, fmt.Sprintf("%s ← %s", dst, strings.Join(sources, " ")))
		}
	}
	return lines
}
