package gen

import (
	"bytes"
	"cmp"
	"fmt"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/template"
)

// code is generated text.
type code struct{ bytes.Buffer }

func (c *code) linef(format string, args ...any) {
	fmt.Fprintf(c, format, args...)
	c.WriteByte('\n')
}

type goFile struct {
	code
	sources code // kept from gofmt, which would spend most of the time on them
	names   scope
}

// goAxis holds the Go names of an axis.
type goAxis struct {
	*template.Axis
	field, typ string
	constants  []string
}

func emitGo(shaders []*shader, o Options) ([]byte, error) {
	pkg := cmp.Or(o.Package, packageAt(o.Output))
	if !token.IsIdentifier(pkg) {
		return nil, fmt.Errorf("%q cannot name a Go package: choose one with --package", pkg)
	}
	g := goFile{names: scope{}}
	g.linef("// %s\n\npackage %s\n", banner, pkg)
	if !o.Unexpanded && slices.ContainsFunc(shaders, func(s *shader) bool { return len(s.template.Axes()) > 0 }) {
		g.linef(`import "strings"`)
	}
	for _, s := range shaders {
		g.shader(s, o.Unexpanded)
	}
	text, err := format.Source(g.Bytes())
	if err != nil {
		return nil, fmt.Errorf("the generated Go does not parse, which is a fault in prewgsl: %w", err)
	}
	return append(text, g.sources.Bytes()...), nil
}

// packageAt returns the package of the Go files beside output, or else its folder's name.
func packageAt(output string) string {
	dir, _ := filepath.Abs(filepath.Dir(output))
	entries, _ := os.ReadDir(dir) // the folder need not exist yet
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || name == filepath.Base(output) {
			continue
		}
		f, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name), nil, parser.PackageClauseOnly|parser.ParseComments)
		if err == nil && (len(f.Comments) == 0 || !strings.HasPrefix(f.Comments[0].List[0].Text, "//go:build ignore")) {
			return f.Name.Name
		}
	}
	return strings.ToLower(strings.Join(words(filepath.Base(dir), true), ""))
}

// goString returns a raw string where that can hold the text, since it reads best.
func goString(text string) string {
	if strings.ContainsAny(text, "`\r\ufeff") {
		return strconv.Quote(text)
	}
	return "`" + text + "`"
}

func (g *goFile) shader(s *shader, unexpanded bool) {
	base, file := exported(s.stem(), false), comment(s.file)
	var axes []goAxis
	var variantType string
	if len(s.template.Axes()) > 0 {
		variantType = g.names.claim(base + "Variant")
		axes = g.variantType(s, base, variantType)
	}
	switch {
	case unexpanded:
		name := g.names.claim(base + "Template")
		g.sources.linef("\n// %s is %s with its includes inlined, for prewgsl.Parse.", name, file)
		g.sources.linef("const %s = %s", name, goString(s.inlined))
	case axes == nil:
		name := g.names.claim(base + "Source")
		g.sources.linef("\n// %s is the code of %s.\nconst %[1]s = %[3]s", name, file, goString(s.sources[0]))
	default:
		g.lookups(s, base, variantType, axes)
	}
	g.structs(s, base)
}

func (g *goFile) variantType(s *shader, base, variantType string) []goAxis {
	fields := scope{"String": 1, "Source": 1}
	var axes []goAxis
	for _, axis := range s.template.Axes() {
		a := goAxis{Axis: axis, field: fields.claim(exported(axis.Name, false))}
		a.typ = g.names.claim(base + a.field)
		g.linef("// %s is the %s axis of %s.\ntype %[1]s string\n", a.typ, axis.Name, comment(s.file))
		g.linef("// The values of %s.\nconst (", a.typ)
		for _, value := range axis.Values {
			name := g.names.claim(a.typ + cmp.Or(camel(value, false), "Value"))
			g.linef("%s %s = %q", name, a.typ, value)
			a.constants = append(a.constants, name)
		}
		g.linef(")\n")
		axes = append(axes, a)
	}
	g.linef("// %s is a variant of %s.\ntype %[1]s struct {", variantType, comment(s.file))
	for _, a := range axes {
		if a.Default >= 0 {
			g.linef("%s %s // %s if empty", a.field, a.typ, a.constants[a.Default])
		} else {
			g.linef("%s %s", a.field, a.typ)
		}
	}
	g.linef("}\n\n// String returns the variant's name, as prewgsl's Template.Variant takes it.")
	g.linef("func (v %s) String() string {", variantType)
	var parts []string
	for i, a := range axes {
		if a.Default >= 0 {
			g.linef("if v.%s == \"\" {\nv.%[1]s = %s\n}", a.field, a.constants[a.Default])
		}
		parts = append(parts, fmt.Sprintf("%q + string(v.%s)", strings.Repeat(" ", min(i, 1))+a.Name+"=", a.field))
	}
	g.linef("return %s\n}\n", strings.Join(parts, " + "))
	return axes
}

func (g *goFile) lookups(s *shader, base, variantType string, axes []goAxis) {
	all, lookup := g.names.claim(base+"Variants"), g.names.claim("Lookup"+base)
	slots, sources := g.names.claim(unexported(base)+"Slots"), g.names.claim(unexported(base)+"Sources")

	g.linef("// Source returns the variant's code. It reports false if there is no such variant.")
	g.linef("func (v %s) Source() (string, bool) {\nslot := 0", variantType)
	stride := len(s.slots())
	for _, a := range axes {
		stride /= len(a.Values)
		g.linef("switch v.%s {", a.field)
		for i, constant := range a.constants {
			if i == a.Default {
				constant += `, ""`
			}
			if g.linef("case %s:", constant); i > 0 {
				g.linef("slot += %d", i*stride)
			}
		}
		g.linef("default:\nreturn \"\", false\n}")
	}
	g.linef("if i := %s[slot]; i >= 0 {\nreturn %s[i], true\n}\nreturn \"\", false\n}\n", slots, sources)

	g.linef("// %s returns the code of the variant with a name such as \"%s\".", lookup, comment(s.variants[0].axisName()))
	g.linef("func %s(name string) (string, bool) {\nvar v %s", lookup, variantType)
	g.linef("for _, setting := range strings.Fields(name) {\nswitch axis, value, _ := strings.Cut(setting, \"=\"); axis {")
	for _, a := range axes {
		g.linef("case %q:\nv.%s = %s(value)", a.Name, a.field, a.typ)
	}
	g.linef("default:\nreturn \"\", false\n}\n}\nreturn v.Source()\n}\n")

	g.sources.linef("\n// %s lists the variants of %s.\nvar %[1]s = []%[3]s{", all, comment(s.file), variantType)
	for _, v := range s.variants {
		values := make([]string, len(axes))
		for i, a := range axes {
			values[i] = a.constants[v.Value(i)]
		}
		g.sources.linef("\t{%s},", strings.Join(values, ", "))
	}
	g.sources.linef("}\n\nvar %s = [...]int32{", slots)
	for row := range slices.Chunk(s.slots(), 16) {
		numbers := make([]string, len(row))
		for i, slot := range row {
			if slot >= 0 {
				slot = s.variants[slot].source
			}
			numbers[i] = strconv.Itoa(slot)
		}
		g.sources.linef("\t%s,", strings.Join(numbers, ", "))
	}
	g.sources.linef("}\n\nvar %s = [...]string{", sources)
	for _, source := range s.sources {
		g.sources.linef("\t%s,", goString(source))
	}
	g.sources.linef("}")
}
