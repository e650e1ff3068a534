package syntax_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/internal/wgsl/internal/wgsltest"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

func mustParse(t *testing.T, source string) *syntax.File {
	t.Helper()
	file, err := syntax.Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestTokensAndCommentsCoverTheSource(t *testing.T) {
	for _, name := range wgsltest.Samples {
		source := wgsltest.Read(t, name)
		tokens, spans, err := syntax.Scan(source)
		if err != nil || len(spans) == 0 || !slices.Equal(spans, mustParse(t, source).Comments) {
			t.Fatalf("%s: got the comments %v, and %v", name, spans, err)
		}
		for _, token := range tokens {
			spans = append(spans, token.Span)
		}
		slices.SortFunc(spans, func(a, b syntax.Span) int { return int(a.Start - b.Start) })
		var end int32
		for _, span := range spans {
			if span.Start < end || strings.TrimSpace(source[end:span.Start]) != "" {
				t.Fatalf("%s: %v follows %d", name, span, end)
			}
			end = span.End
		}
		if int(end) != len(source) {
			t.Errorf("%s: the tokens end at %d", name, end)
		}
	}
}

func TestNodesRunFromTokenToToken(t *testing.T) {
	for _, name := range wgsltest.Samples {
		source := wgsltest.Read(t, name)
		file, starts, ends, ids := mustParse(t, source), map[int32]bool{}, map[int32]bool{}, map[int32]bool{}
		tokens, _, _ := syntax.Scan(source)
		for _, token := range tokens {
			starts[token.Start], ends[token.End] = true, true
			if token.Kind == syntax.Decrement {
				starts[token.Start+1] = true
			}
		}
		file.Root.Walk(func(n *syntax.Node) bool {
			if ids[n.ID] || int(n.ID) >= file.NodeCount {
				t.Errorf("%s: the ID %d is taken or out of range", name, n.ID)
			}
			ids[n.ID] = true
			end := n.Start
			for child := range n.Children() {
				if child.Start < end || child.End > n.End || !starts[child.Start] || !ends[child.End] && child.Kind != syntax.Empty {
					t.Errorf("%s: the %s at %v is misplaced in the %s at %v", name, child.Kind, child.Span, n.Kind, n.Span)
				}
				end = child.End
			}
			return true
		})
	}
}

func TestScanCarriesOnPastErrors(t *testing.T) {
	const source = "#if A<B\nvar<a> b: c<d<e>>= f >>= 1; /* open"
	tokens, comments, err := syntax.Scan(source)
	var got []string
	for _, token := range tokens {
		got = append(got, source[token.Start:token.End])
	}
	if want := "# if A < B var < a > b : c < d < e > > = f >>= 1 ; "; strings.Join(got, " ") != want || tokens[0].Kind != syntax.Invalid {
		t.Errorf("got %q", got)
	}
	if len(comments) != 1 || source[comments[0].Start:comments[0].End] != "/* open" {
		t.Errorf("got the comments %v", comments)
	}
	if e := wgsltest.ErrorsOf(t, err)[0]; e.Offset != 0 || e.End != 1 {
		t.Errorf("got %+v", e)
	}
}

func TestPathAndNameSpan(t *testing.T) {
	for marked, want := range map[string]string{
		"@ /* id */ i^d(1) override a = 1;":  "Module ValueDecl Attribute: id at 11",
		"const ab^: u32 = 1;":                "Module ValueDecl DeclaredName: ab at 6",
		"const a = ^vec2<f32>(1);":           "Module ValueDecl CallExpr IdentExpr: vec2 at 10",
		"fn f() { _ = g(a . b^c); }":         "Module FunctionDecl Block PhonyStmt CallExpr MemberExpr: bc at 19",
		"fn f() { return;^discard; } // end": "Module FunctionDecl Block DiscardStmt: discard; at 16",
	} {
		before, after, _ := strings.Cut(marked, "^")
		file := mustParse(t, before+after)
		path := file.Path(len(before))
		var kinds []string
		for _, n := range path {
			kinds = append(kinds, n.Kind.String())
		}
		name := file.NameSpan(path[len(path)-1])
		if got := fmt.Sprintf("%s: %s at %d", strings.Join(kinds, " "), file.Source[name.Start:name.End], name.Start); got != want {
			t.Errorf("%s: got %s", marked, got)
		}
	}
}

// A pass copies the source, and replaces the ranges of the nodes that it cares about.
func ExampleNode_Walk() {
	file, _ := syntax.Parse("fn f() { a[i + 1] = b[j]; /* kept */ }")
	var copied int32
	file.Root.Walk(func(n *syntax.Node) bool {
		if n.Kind != syntax.IndexExpr {
			return true
		}
		index := n.Second()
		fmt.Print(file.Source[copied:index.Start], "checked(", file.Text(index), ")")
		copied = index.End
		return false
	})
	fmt.Println(file.Source[copied:])
	// Output: fn f() { a[checked(i + 1)] = b[checked(j)]; /* kept */ }
}

func TestEachSpellingHasOneName(t *testing.T) {
	const count = 3000
	var source strings.Builder
	for i := range count {
		fmt.Fprintf(&source, "const n%d = n%d;", i, i/2)
	}
	file := mustParse(t, source.String())
	file.Root.Walk(func(n *syntax.Node) bool {
		if n.Name != nil && (n.Name.Text != file.Text(n) || n.Name != file.NameOf(n.Name.Text) || n.Name != &file.Names[n.Name.ID]) {
			t.Fatalf("%s has the name %+v", file.Text(n), n.Name)
		}
		return true
	})
	if len(file.Names) != count+2 || file.NameOf("n") != nil {
		t.Errorf("got %d names", len(file.Names))
	}
}

func TestEveryLineBreakEndsAComment(t *testing.T) {
	for _, mark := range "\n\v\f\r\u0085\u2028\u2029" {
		if file := mustParse(t, "// é — x"+string(mark)+"const a = 1; // y"); file.Root.First == nil || len(file.Comments) != 2 {
			t.Errorf("%U does not end a comment", mark)
		}
	}
}
