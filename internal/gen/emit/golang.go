package emit

import (
	"cmp"
	"fmt"
	"go/format"
	"go/token"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/gen/program"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

type goFile struct {
	code
	*program.Program
	data    code // kept from gofmt, which would spend most of the time on it
	names   Scope
	machine string // starts the machine's names, so that a package can hold several outputs
}

// goShader holds the Go names of a template.
type goShader struct {
	*Shader
	base, variantType, all, lookup, text string
	axes                                 []goAxis
	structs                              map[*reflection.Type]string
}

type goAxis struct {
	*template.Axis
	field, typ string
	constants  []string
}

// Go returns a file of Go.
func Go(m *Module) ([]byte, error) {
	if !token.IsIdentifier(m.Package) {
		return nil, fmt.Errorf("%q cannot name a Go package: choose one with --package", m.Package)
	}
	g := goFile{Program: m.assemble(hasChoices), names: Scope{}, machine: unexported(exported(m.Shaders[0].stem(), false)) + "Machine"}
	g.linef("// %s\n\npackage %s\n", Banner, m.Package)
	_, machine, _ := strings.Cut(program.GoMachine, "\nimport ")
	imports, machine, _ := strings.Cut(machine, ")")
	if g.Program != nil {
		g.linef("import %s)\n", imports)
	}
	var shaders []*goShader
	for _, s := range m.Shaders {
		shaders = append(shaders, g.name(s, m.Unexpanded))
	}
	for _, s := range shaders {
		g.shader(s, m.Unexpanded)
	}
	if g.Program != nil {
		g.WriteString(strings.ReplaceAll(remarks.ReplaceAllString(strings.ReplaceAll(machine, "\r", ""), ""), "machine", g.machine))
		g.data.linef("\nvar %s = %[1]sProgram{[]int32{", g.machine)
		g.data.numbers("\t", ", ", g.Code)
		g.data.linef("}, []string{\n%s}}", join(g.Texts, "", func(text string) string { return "\t" + goString(text) + ",\n" }))
	}
	text, err := format.Source(g.Bytes())
	if err != nil {
		return nil, fmt.Errorf("the generated Go does not parse, which is a fault in prewgsl: %w", err)
	}
	return append(text, g.data.Bytes()...), nil
}

// goString returns a raw string where that can hold the text, since it reads best.
func goString(text string) string {
	if strings.ContainsAny(text, "`\r\ufeff\x00") {
		return strconv.Quote(text)
	}
	return "`" + text + "`"
}

// name claims the names that come from axes and structs. They go first, so that adding a param never changes one.
func (g *goFile) name(shader *Shader, unexpanded bool) *goShader {
	s := &goShader{Shader: shader, base: exported(shader.stem(), false), structs: map[*reflection.Type]string{}}
	if len(s.Axes) > 0 {
		s.variantType = g.names.Claim(s.base + "Variant")
	}
	fields := scopeOf("String", "Source")
	for _, axis := range s.Axes {
		a := goAxis{Axis: axis, field: fields.Claim(exported(axis.Name, false))}
		a.typ = g.names.Claim(s.base + a.field)
		for _, value := range axis.Values {
			a.constants = append(a.constants, g.names.Claim(a.typ+cmp.Or(camel(value, false), "Value")))
		}
		s.axes = append(s.axes, a)
	}
	switch {
	case unexpanded:
		s.text = g.names.Claim(s.base + "Template")
	case s.HasText:
		s.text = g.names.Claim(s.base + "Source")
	case s.axes != nil:
		s.all, s.lookup = g.names.Claim(s.base+"Variants"), g.names.Claim("Lookup"+s.base)
	}
	for _, l := range s.sizedStructs() {
		name, _ := l.names(false)
		s.structs[l.Type] = g.names.Claim(s.base + name)
	}
	return s
}

func (g *goFile) shader(s *goShader, unexpanded bool) {
	if s.axes != nil {
		g.variantType(s)
	}
	switch file := comment(s.File); {
	case unexpanded:
		g.data.linef("\n// %s is %s with its includes inlined, for prewgsl.Parse.\nconst %[1]s = %[3]s", s.text, file, goString(s.Text))
	case s.HasText:
		g.data.linef("\n// %s is the code of %s.\nconst %[1]s = %[3]s", s.text, file, goString(s.Text))
	}
	if !unexpanded && !s.isConstant() {
		g.expander(s)
	}
	g.structs(s)
}

func (g *goFile) variantType(s *goShader) {
	for _, a := range s.axes {
		g.linef("// %s is the %s axis of %s.\ntype %[1]s string\n", a.typ, a.Name, comment(s.File))
		g.linef("// The values of %s.\nconst (", a.typ)
		for i, value := range a.Values {
			g.linef("%s %s = %q", a.constants[i], a.typ, value)
		}
		g.linef(")\n")
	}
	g.linef("// %s is a variant of %s.\ntype %[1]s struct {", s.variantType, comment(s.File))
	for _, a := range s.axes {
		if a.Default >= 0 {
			g.linef("%s %s // %s if empty", a.field, a.typ, a.constants[a.Default])
		} else {
			g.linef("%s %s", a.field, a.typ)
		}
	}
	g.linef("}\n\n// String returns the variant's name, as prewgsl's Template.Variant takes it.")
	g.linef("func (v %s) String() string {", s.variantType)
	var parts []string
	for i, a := range s.axes {
		if a.Default >= 0 {
			g.linef("if v.%s == \"\" {\nv.%[1]s = %s\n}", a.field, a.constants[a.Default])
		}
		parts = append(parts, fmt.Sprintf("%q + string(v.%s)", strings.Repeat(" ", min(i, 1))+a.Name+"=", a.field))
	}
	g.linef("return %s\n}\n", strings.Join(parts, " + "))
}

// options declares a function for each input, and returns the type of their results.
func (g *goFile) options(s *goShader) string {
	option := g.names.Claim(s.base + "Option")
	g.linef("// %s gives %s a param, or a macro of the device.", option, comment(s.File))
	g.linef("type %s struct{ set func(registers []int64, words []string) }\n", option)
	for _, in := range s.Unit.Inputs {
		name, typ, target, value := g.names.Claim(s.base+exported(in.Name, false)), "int64", fmt.Sprintf("r[%d]", s.register(in)), "value"
		switch in.Kind {
		case program.Boolean:
			typ, value = "bool", g.machine+"Truth(value)"
		case program.String:
			typ, target = "string", fmt.Sprintf("w[%d]", in.Index)
		}
		g.linef("// %s sets %s.\nfunc %[1]s(value %[3]s) %[4]s {", name, describeInput(in), typ, option)
		g.linef("return %s{func(r []int64, w []string) { %s, r[%d] = %s, 1 }}\n}\n", option, target, s.register(in)+1, value)
	}
	return option
}

func (g *goFile) expander(s *goShader) {
	option, expand := g.options(s), g.names.Claim("Expand"+s.base)
	if s.axes == nil {
		g.linef("// %s builds the code of %s. It fails on a bad value.", expand, comment(s.File))
		g.linef("func %s(options ...%s) (string, error) {", expand, option)
	} else {
		g.linef("// %s builds the code of a variant. It fails on an excluded one, or a bad value.", expand)
		g.linef("func %s(v %s, options ...%s) (string, error) {", expand, s.variantType, option)
	}
	g.linef("var registers [%d]int64\nvar words [%d]string", g.Units[&s.Unit].Registers, len(s.Unit.Inputs))
	for i, a := range s.axes {
		g.linef("switch v.%s {", a.field)
		for value, constant := range a.constants {
			if value == a.Default {
				constant += `, ""`
			}
			if g.linef("case %s:", constant); value > 0 {
				g.linef("registers[%d] = %d", i, value)
			}
		}
		g.linef("default:\nreturn \"\", errors.New(%q + strconv.Quote(string(v.%s)))\n}", a.Name+" has no value ", a.field)
	}
	g.linef("for _, option := range options {\nif option.set != nil {\noption.set(registers[:], words[:])\n}\n}")
	g.linef("return %s.run(%d, registers[:], words[:])\n}\n", g.machine, g.Units[&s.Unit].Entries[EntrySource])
	if s.axes != nil {
		g.lookups(s, expand)
	}
}

func (g *goFile) lookups(s *goShader, expand string) {
	g.linef("// Source returns the variant's code. It reports false if there is no such variant.")
	g.linef("func (v %s) Source() (string, bool) {\ncode, err := %s(v)\nreturn code, err == nil\n}\n", s.variantType, expand)

	g.linef("// %s returns the code of the variant with a name that [%s.String] gives.", s.lookup, s.variantType)
	g.linef("func %s(name string) (string, bool) {\nvar v %s", s.lookup, s.variantType)
	g.linef("for _, setting := range strings.Fields(name) {\nswitch axis, value, _ := strings.Cut(setting, \"=\"); axis {")
	for _, a := range s.axes {
		g.linef("case %q:\nv.%s = %s(value)", a.Name, a.field, a.typ)
	}
	g.linef("default:\nreturn \"\", false\n}\n}\nreturn v.Source()\n}\n")
	if s.Variants == 0 {
		return
	}
	g.linef("// %s lists the variants of %s.\nvar %[1]s = func() []%[3]s {", s.all, comment(s.File), s.variantType)
	g.linef("all := make([]%s, 0, %d)\nvar r [%d]int64\nfor n := 0; len(all) < cap(all); n++ {", s.variantType, s.Variants, g.Units[&s.Unit].Registers)
	g.linef("for i, rest := %d, n; i >= 0; i-- {", len(s.axes)-1)
	g.linef("size := [...]int{%s}[i]", join(s.axes, ", ", func(a goAxis) string { return strconv.Itoa(len(a.Values)) }))
	g.linef("r[i], rest = int64(rest%%size), rest/size\n}")
	g.linef("if key, _ := %s.run(%d, r[:], nil); key != \"\" {\nall = append(all, %s{", g.machine, g.Units[&s.Unit].Entries[EntryKey], s.variantType)
	for i, a := range s.axes {
		g.linef("[...]%s{%s}[r[%d]],", a.typ, join(a.Values, ", ", strconv.Quote), i)
	}
	g.linef("})\n}\n}\nreturn all\n}()\n")
}

var goScalars = map[reflection.Kind]string{reflection.I32: "int32", reflection.U32: "uint32", reflection.F32: "float32", reflection.F16: "uint16"}

func (g *goFile) structs(s *goShader) {
	for _, l := range s.sizedStructs() {
		name := s.structs[l.Type]
		if _, suffix := l.names(false); suffix != "" {
			short := name
			name = g.names.Claim(short + suffix)
			g.linef("// %s is right only for %s.\ntype %[1]s = %[3]s\n", short, comment(l.Assumes), name)
		}
		g.linef("// %s is %s. It has WGSL's layout, in %d bytes.\ntype %[1]s struct {", name, l.describe(s.Shader), l.Size)
		pad := func(size int) {
			if size > 0 {
				g.linef("_ [%d]byte", size)
			}
		}
		fields := Scope{}
		members, after := l.members()
		for _, m := range members {
			pad(m.before)
			arrays := join(m.counts, "", func(n int) string { return fmt.Sprintf("[%d]", n) })
			g.linef("%s %s%s `wgsl:%q` // %s", fields.Claim(exported(m.Name, false)), arrays, cmp.Or(goScalars[m.element.Kind], s.structs[m.element]), m.Name, m.note)
		}
		pad(after)
		g.linef("}\n")
	}
}
