// Package suite chooses among the cases of selftest and bench.
package suite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/kernels"
)

// Select returns the cases of the given operations, or of all if there are none. Cases of one
// operation stay together, and otherwise keep their order.
func Select[C any](all []C, opOf func(C) kernels.Op, ops []string) ([]C, error) {
	var known []string
	byOp := map[string][]C{}
	for _, c := range all {
		op := string(opOf(c))
		if byOp[op] == nil {
			known = append(known, op)
		}
		byOp[op] = append(byOp[op], c)
	}
	for _, op := range ops {
		if byOp[op] == nil {
			return nil, fmt.Errorf("%q is not one of the operations %s", op, strings.Join(known, ", "))
		}
	}
	var chosen []C
	for _, op := range known {
		if len(ops) == 0 || slices.Contains(ops, op) {
			chosen = append(chosen, byOp[op]...)
		}
	}
	return chosen, nil
}
