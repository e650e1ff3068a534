package reduce

import (
	"testing"
	"testing/fstest"

	"github.com/prewgsl/prewgsl/internal/gen/internal/gentest"
)

func TestWESL(t *testing.T) {
	const main = `//#param N 2
//#param S fast
//#param B false
//#variant level (LOW) HIGH -> Q_{level}
//#derive N > 4 -> WIDE TWICE={N}*2
//#exclude fog && level == HIGH
@if(lit) import package::lib::k; @else import package::absent::k;
const N = constants::N; const fog = constants::fog;
@if(fog || Q_HIGH) const a = package::lib::N;
@elif(WIDE) const a = constants::TWICE + k;
@elif(B && S) const a = constants::MISSING;
@if(N) const b = constants::S;
@if(DEVICE_F16 && TWICE) const c = package::lib::half;
`
	const lib = "@if(DEVICE_F16) enable f16;\nconst N = 1; const k = N; const half = 1h; const_assert k > 0;"
	c := gentest.Case{Main: main, Included: lib, Settings: []map[string]string{
		{}, {"N": "0"}, {"N": "-1", "S": "false", "B": "true"}, {"N": "8", "DEVICE_F16": "true"}, {"B": "true"},
	}}
	p, err := compileFiles(t, fstest.MapFS{"main.wesl": {Data: []byte(main)}, "lib.wesl": {Data: []byte(lib)}}, "main.wesl")
	if err != nil {
		t.Fatal(err)
	}
	// Of the 8 combinations, 2 are excluded. One lacks a module where N is 8, and 2 lack a constant where B alone is set.
	if expanded := compare(t, c, p); expanded != 6*len(c.Settings)-3 {
		t.Errorf("%d variants expand", expanded)
	}
}
