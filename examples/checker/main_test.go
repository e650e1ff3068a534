package main

import (
	"strings"
	"testing"
)

func TestChecker(t *testing.T) {
	for _, c := range []struct {
		filter string
		fails  bool
		want   []string
	}{
		{"", true, []string{"blur.wgsl:9:4: warning: 48 threads", "size=48 (2 of 6)", "blur.wgsl:11:", "variant: type=i32 (2 of 6)"}},
		{"type=f32|vec4f", false, []string{"variant: size=48 (2 of 4)", "type=vec4f size=64: dst is array<vec4<f32>>, of at least 16 bytes"}},
		{"type=f64", true, []string{`axis type has no value "f64"`}},
	} {
		var out strings.Builder
		if err := run(t.Context(), &out, "blur.wgsl", c.filter); (err != nil) != c.fails {
			t.Errorf("%q: the error is %v", c.filter, err)
		}
		for _, want := range c.want {
			if !strings.Contains(out.String(), want) {
				t.Errorf("%q: %q is missing from:\n%s", c.filter, want, &out)
			}
		}
	}
}
