package wgsl_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/internal/wgsl/internal/wgsltest"
)

// Nothing of one shader may show in the next, which has its memory.
func TestBorrowAgreesWithParse(t *testing.T) {
	sources := []string{"", "const a = b;", "fn f( {", "\x00"}
	for _, name := range wgsltest.Samples {
		text, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		sources = append(sources, string(text), string(text[:len(text)/2]))
	}
	describe := func(m *wgsl.Module) string {
		lowered, err := m.Lower(wgsl.Target{Lacks: wgsl.Lowerable})
		if err != nil {
			return err.Error()
		}
		return lowered.Text
	}
	for _, source := range sources {
		var want, got string
		m, wantErr := wgsl.Parse(source)
		if wantErr == nil {
			want = describe(m)
		}
		for _, other := range sources {
			err := wgsl.Borrow(source, func(m *wgsl.Module) { got = describe(m) })
			_ = wgsl.Borrow(other, func(*wgsl.Module) {})
			if got != want || fmt.Sprint(err) != fmt.Sprint(wantErr) {
				t.Fatalf("%.40q: got %.200q, %v, want %.200q, %v", source, got, err, want, wantErr)
			}
		}
	}
}
