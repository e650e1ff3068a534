package scan

import (
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// matrix returns the space of a matrix's rows, or of its columns.
func matrix(rows, columns int, down bool) layout.Space {
	l, _ := layout.Dense(formats.F32, []int{rows, columns})
	if down {
		l.Sizes[0], l.Sizes[1], l.Strides[0], l.Strides[1] = columns, rows, 1, columns
	}
	x := layout.Tensor{Layout: l}
	return linesOf(&x, &x)
}

func TestLinesAreSplitOnlyIfTheyAreFewOrLong(t *testing.T) {
	limits := jit.DefaultLimits()
	for _, c := range []struct {
		rows, columns int
		down, splits  bool
	}{
		{1, 1000, false, false}, {1, 128256, false, true}, {1, 1 << 30, false, true}, {4096, 4096, false, false},
		{1000000, 10, true, true}, {64, 500000, true, false},
	} {
		s := matrix(c.rows, c.columns, c.down)
		p := planWalk(&s, 16, 2, &limits)
		cut, err := p.cutUp(&s, &limits)
		if err != nil || cut >= 0 || p.segments() > 1 != c.splits || p.across != c.down || p.segmentLength > 16*p.team*maxSteps {
			t.Errorf("%+v: got %d segments of %d for %v, a cut along %d, and %v", c, p.segments(), p.segmentLength, p.teams, cut, err)
		}
	}
}

func TestASortPastTheBindingLimitIsRefused(t *testing.T) {
	limits, s := jit.DefaultLimits(), matrix(1, 1<<24, false)
	p := planSort(&s, 1<<24, &limits)
	if _, err := p.cutUp(&s, &limits); err == nil || !strings.Contains(err.Error(), "scratch memory") {
		t.Errorf("got %v, want an error about scratch memory", err)
	}
}
