package selftest

import (
	"os"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func open(t *testing.T) *jit.Device {
	t.Helper()
	dev, err := jit.Open(jit.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = dev.Close() })
	return dev
}

// Each case takes a compile, so this runs the pitfalls and every third of the other small ones.
// The rest are left to the selftest command, which CI runs on every driver.
func TestKernels(t *testing.T) {
	dev := open(t)
	cases, err := Cases()
	if err != nil {
		t.Fatal(err)
	}
	for i, c := range cases {
		if c.Large || i%3 != 0 && !strings.Contains(c.Name, "pitfall=") {
			continue
		}
		t.Run(string(c.Op)+"/"+c.Name, func(t *testing.T) {
			if result := c.Run(t.Context(), dev, jit.Options{}); result.Status != OK {
				t.Error(result)
			}
		})
	}
}

func TestRigCatchesMistakes(t *testing.T) {
	dev := open(t)
	for _, mistake := range []struct {
		want  string
		build func(r *rig)
	}{
		{"has ff ff ff ff", func(r *rig) { r.expect(r.output(f32, dims(1)), []float64{1}, nil) }},
		{"element 0 is NaN", func(r *rig) { r.expect(r.output(f16, dims(1)), []float64{1}, near(f16, 1, 1)) }},
		{"a guard", func(r *rig) { kernels.Fill(r.batch, r.output(f32, dims(1)).Strided(1, nil, nil), 0) }},
		{"unsupported", func(r *rig) { r.copy(r.output(i16, dims(1)), r.literal(f32, 1)) }},
	} {
		result := Case{build: mistake.build}.Run(t.Context(), dev, jit.Options{})
		if result.Status == OK || !strings.Contains(result.Reason, mistake.want) {
			t.Errorf("got %v, want a reason with %q", result, mistake.want)
		}
	}
}

func TestTheDocsShowTodaysSupportTable(t *testing.T) {
	cases, err := Cases()
	if err != nil {
		t.Fatal(err)
	}
	var results []Result
	for _, c := range cases {
		results = append(results, Result{Op: c.Op, Status: OK})
	}
	page, err := os.ReadFile("../../docs/kernels.md")
	if table := SupportTable(results); err != nil || !strings.Contains(string(page), table) {
		t.Errorf("docs/kernels.md (%v) should show what selftest --table prints:\n%s", err, table)
	}
}
