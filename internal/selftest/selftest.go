// Package selftest checks the kernels on a device against plain CPU code.
//
// Case names write shapes in ggml's order, fastest axis first, so that they can be compared with
// ggml's own tests. That is the reverse of the order that package kernels takes.
package selftest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/suite"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

// Status is the outcome of a case.
type Status string

// The outcomes.
const (
	OK          Status = "ok"
	Fail        Status = "fail"
	Unsupported Status = "unsupported"
)

// Result is the outcome of a case, with the reason unless it is OK.
type Result struct {
	Op     kernels.Op `json:"op"`
	Case   string     `json:"case"`
	Status Status     `json:"status"`
	Reason string     `json:"reason,omitempty"`
}

func (r Result) String() string {
	line := fmt.Sprintf("%s(%s): %s", r.Op, r.Case, strings.ToUpper(string(r.Status)))
	if r.Reason != "" {
		line += ": " + r.Reason
	}
	return line
}

// Case is one check.
type Case struct {
	Op   kernels.Op
	Name string
	// Large cases take long on a software device.
	Large bool
	// strict, if set, changes the options of a device that is opened for this case alone.
	strict func(*jit.Options)
	// build makes tensors, records operations and says what they should give.
	build func(r *rig)
}

// suites list the cases, a file for each group of operations.
var suites []func() []Case

// Cases returns the cases of the given operations, or of all if there are none.
func Cases(ops ...string) ([]Case, error) {
	var all []Case
	for _, list := range suites {
		all = append(all, list()...)
	}
	return suite.Select(all, func(c Case) kernels.Op { return c.Op }, ops)
}

// Sample keeps at most n of each operation's cases, evenly spread, from a list that Cases gave.
func Sample(cases []Case, n int) (sample []Case) {
	for len(cases) > 0 {
		count := slices.IndexFunc(cases, func(c Case) bool { return c.Op != cases[0].Op })
		if count < 0 {
			count = len(cases)
		}
		kept := min(n, count)
		for i := range kept {
			sample = append(sample, cases[(2*i+1)*count/(2*kept)])
		}
		cases = cases[count:]
	}
	return sample
}

// Run runs the case on dev, which was opened with opts.
func (c Case) Run(ctx context.Context, dev *jit.Device, opts jit.Options) Result {
	result := Result{Op: c.Op, Case: c.Name, Status: OK}
	if err := c.run(ctx, dev, opts); err != nil {
		result.Status, result.Reason = Fail, err.Error()
		if errors.Is(err, errors.ErrUnsupported) {
			result.Status = Unsupported
		}
	}
	return result
}

func (c Case) run(ctx context.Context, dev *jit.Device, opts jit.Options) (err error) {
	if c.strict != nil {
		c.strict(&opts)
		if dev, err = jit.Open(opts); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, dev.Close()) }()
	}
	r := newRig(ctx, dev, string(c.Op)+c.Name)
	defer func() { err = errors.Join(err, r.release()) }()
	c.build(r)
	return r.verify()
}

// ne is a shape or an order of axes, fastest first.
type ne [4]int

// dims pads sizes with ones.
func dims(sizes ...int) ne {
	n := ne{1, 1, 1, 1}
	copy(n[:], sizes)
	return n
}

func (n ne) String() string { return fmt.Sprintf("[%d,%d,%d,%d]", n[0], n[1], n[2], n[3]) }

// shape is n as package kernels takes it.
func (n ne) shape() []int { return []int{n[3], n[2], n[1], n[0]} }

func (n ne) count() int { return n[0] * n[1] * n[2] * n[3] }

func (n ne) times(m ne) ne { return ne{n[0] * m[0], n[1] * m[1], n[2] * m[2], n[3] * m[3]} }

// Orders of axes, named as ggml does: old axis 0 becomes the axis of the first digit, and so on.
var (
	unpermuted = ne{0, 1, 2, 3}
	p0132      = ne{0, 1, 3, 2}
	p0213      = ne{0, 2, 1, 3}
	p0312      = ne{0, 3, 1, 2}
	p0321      = ne{0, 3, 2, 1}
	p1023      = ne{1, 0, 2, 3}
	p1203      = ne{1, 2, 0, 3}
	p2103      = ne{2, 1, 0, 3}
)

// permuted is ggml's permute.
func permuted(t kernels.Tensor, to ne) kernels.Tensor {
	var order [4]int
	for old, axis := range to {
		order[3-axis] = 3 - old
	}
	return t.Permute(order[:]...)
}

// large is the number of elements from which a case counts as Large.
const large = 1 << 21
