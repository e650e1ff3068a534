package prewgsl_test

import (
	"fmt"
	"log"
	"strings"
	"testing/fstest"

	"github.com/prewgsl/prewgsl/prewgsl"
)

var shaders = fstest.MapFS{"scale.wgsl": {Data: []byte(`//#variant type f32 i32 -> T={type}
//#variant sign (KEEP) FLIP -> {sign}
//#param FACTOR 2
fn scale(x: T) -> T {
#ifdef FLIP
    return x * -FACTOR;
#else
    return x * FACTOR;
#endif
}
`)}}

func Example() {
	t, err := prewgsl.ParseFS(shaders, "scale.wgsl")
	if err != nil {
		log.Fatal(err)
	}
	v, err := t.Variant("type=i32 sign=FLIP FACTOR=3")
	if err != nil {
		log.Fatal(err)
	}
	src, err := t.Expand(v)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(src.Text)
	// Output:
	// fn scale(x: i32) -> i32 {
	//     return x * -3;
	// }
}

func ExampleTemplate_Variants() {
	t, err := prewgsl.ParseFS(shaders, "scale.wgsl")
	if err != nil {
		log.Fatal(err)
	}
	for v := range t.Variants() {
		fmt.Println(v.Name(), v.Defines())
	}
	// Output:
	// type=f32 sign=KEEP [FACTOR=2 T=f32]
	// type=f32 sign=FLIP [FACTOR=2 FLIP T=f32]
	// type=i32 sign=KEEP [FACTOR=2 T=i32]
	// type=i32 sign=FLIP [FACTOR=2 FLIP T=i32]
}

func ExampleSource_Diagnose() {
	t, err := prewgsl.Parse("tile.wgsl", "#for I in 0..2\nvar row##I: flot;\n#endfor\n")
	if err != nil {
		log.Fatal(err)
	}
	src, err := t.Expand(prewgsl.Variant{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(src.Diagnose(strings.LastIndex(src.Text, "flot"), "unknown type"))
	// Output:
	// tile.wgsl:2:13: error: unknown type
	//   var row##I: flot;
	//               ^
}

func ExampleTemplate_Summaries() {
	t, err := prewgsl.Parse("a.wgsl", "//#variant n 1 2 3 4 5\n#if n == 4\n#error not four\n#endif\n#if n > 1\nconst many = true;\n#endif\n")
	if err != nil {
		log.Fatal(err)
	}
	for s, err := range t.Summaries("") {
		if err != nil {
			log.Fatal(err)
		}
		if fmt.Println(s.Variant, s.Size, s.SameAs, s.Err != nil); s.Err != nil {
			break
		}
	}
	// Output:
	// n=1 0 -1 false
	// n=2 19 -1 false
	// n=3 19 1 false
	// n=4 0 -1 true
}

func ExampleTemplate_Explain() {
	t, err := prewgsl.Parse("a.wgsl", "#ifdef FAST\nconst steps = 1;\n#endif\n")
	if err != nil {
		log.Fatal(err)
	}
	e, err := t.Explain(prewgsl.Variant{})
	if err != nil {
		log.Fatal(err)
	}
	for _, branch := range e.Branches {
		fmt.Println(branch.At, branch.Directive, branch.Taken, branch.Because)
	}
	fmt.Println(e.Draft)
	// Output:
	// a.wgsl:1 #ifdef FAST false [FAST is not defined]
	// [//#variant fast (OFF) ON -> FAST]
}
