package selftest

import (
	"math"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
)

func TestAFunctionWithNoReferenceFails(t *testing.T) {
	missing := missingReferences(functionCases(), []string{"sin", "sinc"})
	if len(missing) != 1 {
		t.Fatalf("got %d cases, want one for sinc", len(missing))
	}
	if result := missing[0].Run(t.Context(), open(t), jit.Options{}); result.Status != Fail || !strings.Contains(result.Reason, "sinc has no reference") {
		t.Error(result)
	}
}

func TestAccuracyCatchesMistakes(t *testing.T) {
	quotient := accuracy{reference: of2(div.reference), ulp: 2, draw: exactQuotient}
	third := rounded(f32, 1.0/3)
	for _, c := range []struct {
		x, y, got float64
		passes    bool
	}{
		{1, 3, third + 0x1p-25, true},
		{1, 3, third + 0x1p-24, false},
		{21, 7, 3 + 0x1p-22, false},
		{math.NaN(), 1, 0, false},
		{1, 3, math.NaN(), false},
		{1, 0, math.MaxFloat32, false},
		{1e-40, 1e-30, 0, true},
		{1e-30, 3, 0, false},
	} {
		if err := quotient.judge([]arguments{{c.x, c.y}})([]float64{c.got}, []float64{c.x / c.y}); (err == nil) != c.passes {
			t.Errorf("%+v: got the error %v", c, err)
		}
	}
}
