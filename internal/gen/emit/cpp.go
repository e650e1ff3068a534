package emit

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/prewgsl/prewgsl/internal/gen/program"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

// MSVC refuses a string literal of over 16,380 bytes, and adjacent ones that come to over 65,535.
const (
	longestLiteral = 4000
	longestString  = 65_000
)

type cppFile struct {
	code
	*program.Program
	names   Scope
	guard   macroGuard
	machine string // the namespace of this version of the runtime
	tables  string // starts the names of the program's arrays
}

// cppShader holds the C++ names of a template.
type cppShader struct {
	*Shader
	name, base, variantType, entryType, list string
	axes                                     []cppAxis
}

type cppAxis struct {
	*template.Axis
	field, typ string
	constants  []string
}

// Cpp returns a C++17 header.
func Cpp(m *Module) ([]byte, error) {
	for part := range strings.SplitSeq(m.Package, "::") {
		if m.Package != "" && (!syntax.IsIdentifier(part) || isCppKeyword(part)) {
			return nil, fmt.Errorf("%q cannot name a C++ namespace", m.Package)
		}
	}
	c := cppFile{Program: m.assemble(hasChoices), names: Scope{}, guard: macroGuard{}}
	c.linef("// %s\n\n#pragma once", Banner)
	if !m.Unexpanded {
		c.linef("\n#include <cstddef>\n#include <cstdint>\n#include <string_view>")
	}
	if c.Program != nil {
		c.runtime(slices.ContainsFunc(m.Shaders, func(s *Shader) bool { return len(s.Axes) > 0 }))
	}
	head := c.Len()
	if m.Package != "" {
		c.linef("\nnamespace %s {", m.Package)
	}
	var shaders []*cppShader
	for _, s := range m.Shaders {
		shaders = append(shaders, c.name(s, m.Unexpanded))
	}
	if c.Program != nil {
		c.program("pre" + shaders[0].name)
	}
	for _, s := range shaders {
		if c.linef("\n// %s.", comment(s.File)); s.HasText {
			c.text(s.name, s.Text)
		}
		if !m.Unexpanded && !s.isConstant() {
			c.expander(s)
		}
		c.structs(s)
	}
	if m.Package != "" {
		c.linef("\n}  // namespace %s", m.Package)
	}
	return slices.Concat(c.Bytes()[:head], c.guard.around(c.Bytes()[head:])), nil
}

// runtime names its namespace and its guards after its text, so that a program can hold headers from any versions of gen.
func (c *cppFile) runtime(hasAxes bool) {
	version := fmt.Sprintf("v%08x", uint32(xxh3.HashString(runtimeText(4, "machine.hpp", "lookup.hpp"))))
	c.machine = "::prewgsl::" + version
	part := func(name, includes string) {
		c.linef("\n#ifndef PREWGSL_%s_%s\n#define PREWGSL_%[1]s_%[2]s\n%s", name, version, includes)
		c.linef("namespace prewgsl {\ninline namespace %s {\n%s\n}\n}\n#endif", version, runtimeText(4, name+".hpp"))
	}
	if part("machine", "#include <string>"); hasAxes {
		part("lookup", "#include <new>\n#ifndef __GNUC__\n#include <atomic>\n#endif")
	}
}

func (c *cppFile) program(tables string) {
	c.tables = tables
	// A compiler reads a string far faster than a list of numbers. Each page is within MSVC's limit.
	const pageSize = 1 << 13
	c.linef("\ninline constexpr const char32_t* %s_code[] = {", tables)
	for page := range slices.Chunk(c.Code, pageSize) {
		for row := range slices.Chunk(page, 256) {
			c.linef(`U"%s"`, join(row, "", func(n int32) string { return `\x` + strconv.FormatInt(int64(n), 16) }))
		}
		c.linef(",")
	}
	c.linef("};\n\ninline constexpr %s::Text %s_texts[] = {", c.machine, tables)
	for _, text := range append(slices.Clip(c.Texts), "") { // C++ has no empty arrays.
		c.WriteByte('{')
		for start := 0; start == 0 || start < len(text); start += longestLiteral {
			if start > 0 {
				c.WriteByte('\n')
			}
			c.WriteString(cppString(text[start:min(start+longestLiteral, len(text))]))
		}
		c.linef(",%d},", len(text))
	}
	c.linef("};")
}

// cppEscape leaves only printable ASCII, so that no compiler's idea of the file's encoding matters.
func cppEscape(out []byte, text string, quote byte) []byte {
	out = append(out, quote)
	for i := range len(text) {
		switch c := text[i]; {
		case c == quote || c == '\\' || c == '?' && i > 0 && text[i-1] == '?': // ?? starts a trigraph
			out = append(out, '\\', c)
		case c == '\n':
			out = append(out, `\n`...)
		case c < ' ' || c > '~':
			out = append(out, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
		default:
			out = append(out, c)
		}
	}
	return append(out, quote)
}

func cppString(text string) string { return string(cppEscape(nil, text, '"')) }

// text declares a NUL-terminated array.
func (c *cppFile) text(name, text string) {
	out := fmt.Appendf(c.AvailableBuffer(), "inline constexpr char %s[] =", name)
	switch {
	case text == "":
		out = append(out, ` ""`...)
	case len(text) <= longestString:
		for line := range strings.Lines(text) {
			for ; line != ""; line = line[min(len(line), longestLiteral):] {
				out = cppEscape(append(out, "\n    "...), line[:min(len(line), longestLiteral)], '"')
			}
		}
	default:
		out = append(out, " {"...)
		for i := range len(text) {
			if i%32 == 0 {
				out = append(out, "\n    "...)
			}
			out = append(cppEscape(out, text[i:i+1], '\''), ',')
		}
		out = append(out, "0}"...)
	}
	c.Write(append(out, ";\n"...))
}

// name claims the names that come from axes. They go first, so that adding a param or a struct never changes one.
func (c *cppFile) name(shader *Shader, unexpanded bool) *cppShader {
	s := &cppShader{Shader: shader, name: c.names.Claim("wgsl_" + strings.Join(Words(shader.stem(), true), "_")), base: exported(shader.stem(), true)}
	if unexpanded || len(s.Axes) == 0 {
		return s
	}
	s.variantType, s.entryType, s.list = c.names.Claim(s.base+"Variant"), c.names.Claim(s.base+"Entry"), c.names.Claim(s.name+"_variants")
	fields := Scope{}
	for _, axis := range s.Axes {
		a := cppAxis{Axis: axis, field: fields.Claim(cppSetting(axis.Name)), typ: c.names.Claim(s.base + exported(axis.Name, true))}
		constants := Scope{}
		for _, value := range axis.Values {
			a.constants = append(a.constants, constants.Claim("k"+cmp.Or(camel(value, true), "Value")))
		}
		s.axes = append(s.axes, a)
	}
	return s
}

func (c *cppFile) variantType(s *cppShader) {
	for _, a := range s.axes {
		c.guard.add(a.field)
		c.linef("enum class %s { %s };  // %s", a.typ, strings.Join(a.constants, ", "), describeAxis(a.Axis))
	}
	c.linef("\nstruct %s {", s.variantType)
	for _, a := range s.axes {
		if a.Default >= 0 {
			c.linef("    %s %s = %[1]s::%[3]s;", a.typ, a.field, a.constants[a.Default])
		} else {
			c.linef("    %s %s;", a.typ, a.field)
		}
	}
	c.linef("};")
}

// defines declares the struct of the inputs. It returns expressions for their registers and their words.
func (c *cppFile) defines(s *cppShader, name string) (registers, words []string) {
	c.linef("\nstruct %s {", name)
	fields := Scope{}.claimAll(s.inputNames(), cppSetting)
	c.guard.add(fields...)
	for i, in := range s.Unit.Inputs {
		field, typ := fields[i], c.machine+"::Optional<std::int64_t>"
		value, given, word := "d."+field+".value", "d."+field+".given", "{}"
		switch in.Kind {
		case program.Boolean:
			typ = c.machine + "::Optional<bool>"
		case program.String:
			typ, value, given, word = "std::string", "0", "!d."+field+".empty()", "d."+field
		}
		c.linef("    %s %s{};  // %s.", typ, field, describeInput(in))
		registers, words = append(registers, value, given), append(words, word)
	}
	c.linef("};")
	return registers, words
}

func (c *cppFile) expander(s *cppShader) {
	shader, entries := "pre"+s.name+"_shader", c.Units[&s.Unit].Entries
	var parameters, values []string
	axes := "0, nullptr, nullptr"
	if s.axes != nil {
		c.variantType(s)
		var settings []string
		for i, a := range s.axes {
			values = append(values, "static_cast<int>(v."+a.field+")")
			for _, value := range a.Values {
				settings = append(settings, cppString(strings.Repeat(" ", min(i, 1))+a.Name+"="+value))
			}
		}
		c.linef("\ninline constexpr int %s_sizes[] = {%s};", shader, join(s.axes, ", ", func(a cppAxis) string { return strconv.Itoa(len(a.Values)) }))
		c.linef("inline constexpr const char* %s_settings[] = {%s};", shader, strings.Join(settings, ", "))
		parameters, axes = append(parameters, s.variantType+" v"), fmt.Sprintf("%d, %s_sizes, %[2]s_settings", len(s.axes), shader)
	}
	c.linef("inline constexpr %s::Shader %s{%s_code, %[3]s_texts, %d, %d, %d, %s};",
		c.machine, shader, c.tables, entries[EntrySource], entries[min(EntryKey, len(entries)-1)], c.Units[&s.Unit].Registers, axes)

	registers, words := values, []string{"{}"}
	if s.Unit.Inputs != nil {
		name := c.names.Claim(s.base + "Defines")
		more, all := c.defines(s, name)
		if registers, parameters = slices.Concat(values, more), append(parameters, "const "+name+"& d = {}"); s.takesWords() {
			words = all
		}
	}
	c.linef("\n// Builds the code. It fails on an excluded variant or a bad value.")
	c.linef("inline %s::Expansion %s(%s) {", c.machine, c.names.Claim(s.name+"_expand"), strings.Join(parameters, ", "))
	c.linef("    std::int64_t registers[%d] = {%s};", c.Units[&s.Unit].Registers, strings.Join(registers, ", "))
	c.linef("    const std::string_view words[] = {%s};", strings.Join(words, ", "))
	c.linef("    return %s::run(%s, %d, registers, words);\n}", c.machine, shader, entries[EntrySource])
	if s.axes != nil {
		c.lookups(s, shader, values)
	}
}

func (c *cppFile) lookups(s *cppShader, shader string, values []string) {
	c.linef("\n// These return a variant's code with every param at its default, or nullptr if there is no such variant.")
	c.linef("inline const char* %s(%s v) {\n    const std::int64_t values[] = {%s};", s.name, s.variantType, strings.Join(values, ", "))
	c.linef("    return %s::find(%s, values);\n}", c.machine, shader)
	defaults := join(s.axes, ", ", func(a cppAxis) string { return strconv.Itoa(a.Default) })
	c.linef("template <class = void>  // This lets {} mean the variant with every default.")
	c.linef("const char* %s(std::string_view name) {\n    std::int64_t values[] = {%s};", s.name, defaults)
	c.linef("    return %s::find(%s, values, name);\n}", c.machine, shader)
	if s.Variants == 0 {
		return
	}
	c.linef("\nstruct %s {\n    %s variant;\n    const char* name;\n    const char* key;\n    const char* source;\n};", s.entryType, s.variantType)
	var fields []string
	for i, a := range s.axes {
		fields = append(fields, fmt.Sprintf("static_cast<%s>(values[%d])", a.typ, i))
	}
	c.linef("\ninline %s %s_variant(const std::int64_t* values) { return {%s}; }", s.variantType, shader, strings.Join(fields, ", "))
	c.linef("inline %s::List<%s, %d, %d, %s, %[5]s_variant> %s;", c.machine, s.entryType, s.Variants, len(s.axes), shader, s.list)
}

var cppScalars = map[reflection.Kind]string{
	reflection.I32: "std::int32_t", reflection.U32: "std::uint32_t", reflection.F32: "float", reflection.F16: "std::uint16_t",
}

func (c *cppFile) structs(s *cppShader) {
	names := map[*reflection.Type]string{}
	for _, l := range s.sizedStructs() {
		short, suffix := l.names(true)
		name := c.names.Claim(s.base + short + suffix)
		names[l.Type] = name
		c.linef("\n// This is %s, with WGSL's layout.\nstruct %s {", l.describe(s.Shader), name)
		checks, types := fmt.Sprintf("static_assert(sizeof(%s) == %d);", name, l.Size), scopeOf(name)
		members, after := l.members()
		for _, m := range members {
			types[names[m.element]] = 1 // A member may not have the name of a type that its struct uses.
		}
		fields := types.claimAll(l.fieldNames(), func(name string) string { return cppField(snake(name)) })
		c.guard.add(fields...)
		for i, m := range members {
			c.pad(m.Offset-m.before, m.Offset)
			field, arrays := fields[i], join(m.counts, "", func(n int) string { return fmt.Sprintf("[%d]", n) })
			c.linef("    %s %s%s;  // %s", cmp.Or(cppScalars[m.element.Kind], names[m.element]), field, arrays, m.describe(field))
			checks += fmt.Sprintf("\nstatic_assert(offsetof(%s, %s) == %d);", name, field, m.Offset)
		}
		c.pad(l.Size-after, l.Size)
		c.linef("};\n%s", checks)
	}
}

// pad fills a gap with unnamed bit-fields, which a list of values in braces skips. A large gap gets an array.
func (c *cppFile) pad(from, to int) {
	const mostInBitFields = 256
	switch size := to - from; {
	case size > mostInBitFields:
		c.linef("    char padding_at_%d_[%d];", from, size)
	case size > 0 && (from|to)%4 == 0:
		c.linef("    std::uint32_t%s;", strings.Repeat(", : 32", size/4)[1:])
	case size > 0:
		c.linef("    std::uint16_t%s;", strings.Repeat(", : 16", size/2)[1:])
	}
}
