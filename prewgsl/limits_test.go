package prewgsl_test

import (
	"fmt"
	"strings"
	"testing"
)

// numbered repeats a format, with each number and the next.
func numbered(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func TestDepthLimitsAreExact(t *testing.T) {
	includes := func(n int) files {
		f := files{"main.wgsl": "#include \"1\"", fmt.Sprint(n): "x"}
		for i := 1; i < n; i++ {
			f[fmt.Sprint(i)] = fmt.Sprintf("#include \"%d\"", i+1)
		}
		return f
	}
	for _, c := range []struct {
		limit int
		build func(n int) files
	}{
		{64, includes},
		{256, func(n int) files { return only(strings.Repeat("#if 1\n", n) + "x\n" + strings.Repeat("#endif\n", n)) }},
		{256, func(n int) files {
			return only("#if " + strings.Repeat("(", n) + "1" + strings.Repeat(")", n) + "\nx\n#endif")
		}},
		{256, func(n int) files {
			return only(numbered(n-1, "#define M%d M%d\n") + fmt.Sprintf("#define M%d x\nM0", n-1))
		}},
		{16 << 20, func(n int) files { return only("x" + strings.Repeat(" ", n-1)) }},
	} {
		requireCode(t, c.build(c.limit), "x")
		_, err := c.build(c.limit + 1).expand("")
		requireError(t, err, "limit")
	}
	if _, err := only(numbered(6, "//#variant a%d_%d 0 1 2 3 4 5 6 7 8 9\n")).parse(); err != nil {
		t.Error(err)
	}
	_, err := only(numbered(2001, "//#variant a%d_%d 0 1\n")).parse()
	requireError(t, err, "main.wgsl:2001", "limit of 2000 axes")
}

func TestRunawaysAreRefused(t *testing.T) {
	long := strings.Repeat("A", 1<<20)
	loop := func(body string) string { return "#for I in 0..3000000\n" + body + "\n#endfor" }
	for name, text := range map[string]string{
		"output":       loop(strings.Repeat(";", 1000)),
		"huge loop":    "#for I in -9223372036854775807..9223372036854775807\n#endfor",
		"nested loops": loop(loop("")),
		"empty macros": "#define M60\n" + numbered(60, "#define M%d M%d M%[2]d\n") + "M0",
		"condition":    "#define M60 0\n" + numbered(60, "#define M%d M%d + M%[2]d\n") + "#if M0\n#endif",
		"arguments":    "#define F(x) x x x x x x x x\n" + strings.Repeat("F(", 60) + long + strings.Repeat(")", 60),
		"deep calls":   "#define F(x) x\n" + strings.Repeat("F(", 1000) + strings.Repeat(")", 1000),
		"long undef":   loop("#undef " + long),
		"long macro":   "#define " + long + "\n" + loop(long),
		"long sum":     "#if " + strings.Repeat("1+", 200_000) + "1\n#endif",
		"deep choice":  "#if " + strings.Repeat("1?1:", 1000) + "1\n#endif",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := only(text).expand("")
			requireError(t, err, "main.wgsl:", "limit")
		})
	}
}

func TestLargeTemplatesWork(t *testing.T) {
	const n = 30_000 // past the nodes whose parse is kept, and the first size of the table of macros
	text := numbered(n, "#define M%d %d\n#if M%[1]d == 7\nM%[1]d\n#endif\n") + fmt.Sprint("M", n-1)
	requireCode(t, only(text), fmt.Sprint("7 ", n))
}
