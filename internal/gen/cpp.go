package gen

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// MSVC refuses a string literal of over 16,380 bytes, and adjacent ones that come to over 65,535.
const (
	longestLiteral = 2000
	longestString  = 65_000
)

const cppKeywords = `alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
char32_t class compl concept const consteval constexpr constinit const_cast continue co_await co_return co_yield
decltype default delete do double dynamic_cast else enum explicit export extern false float for friend goto if
inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public
register reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch
template this thread_local throw true try typedef typeid typename union unsigned using virtual void volatile
wchar_t while xor xor_eq errno linux unix near far small`

func isCppKeyword(name string) bool { return slices.Contains(strings.Fields(cppKeywords), name) }

type cppFile struct {
	code
	names scope
}

func emitCpp(shaders []*shader, o Options) ([]byte, error) {
	c := cppFile{names: scope{}}
	c.linef("// %s\n\n#pragma once", banner)
	if !o.Unexpanded {
		c.linef("\n#include <string_view>")
	}
	if o.Package != "" {
		for part := range strings.SplitSeq(o.Package, "::") {
			if !syntax.IsIdentifier(part) || isCppKeyword(part) {
				return nil, fmt.Errorf("%q cannot name a C++ namespace", o.Package)
			}
		}
		c.linef("\nnamespace %s {", o.Package)
	}
	for _, s := range shaders {
		name := c.names.claim("wgsl_" + strings.Join(words(s.stem(), true), "_"))
		c.linef("\n// %s.", comment(s.file))
		switch {
		case o.Unexpanded:
			c.text(name, s.inlined)
		case len(s.template.Axes()) == 0:
			c.text(name, s.sources[0])
		default:
			c.variants(s, name)
		}
	}
	if o.Package != "" {
		c.linef("\n}  // namespace %s", o.Package)
	}
	return c.Bytes(), nil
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

type cppAxis struct {
	*template.Axis
	field, typ string
	constants  []string
}

func (c *cppFile) variantType(s *shader, base, variantType string) []cppAxis {
	var axes []cppAxis
	fields := scope{}
	for _, axis := range s.template.Axes() {
		field := strings.ToLower(snake(axis.Name))
		if isCppKeyword(field) {
			field += "_"
		}
		a := cppAxis{Axis: axis, field: fields.claim(field), typ: c.names.claim(base + exported(axis.Name, true))}
		constants := scope{}
		for _, value := range axis.Values {
			a.constants = append(a.constants, constants.claim("k"+cmp.Or(camel(value, true), "Value")))
		}
		c.linef("enum class %s { %s };", a.typ, strings.Join(a.constants, ", "))
		axes = append(axes, a)
	}
	c.linef("\nstruct %s {", variantType)
	for _, a := range axes {
		if a.Default >= 0 {
			c.linef("    %s %s = %[1]s::%[3]s;", a.typ, a.field, a.constants[a.Default])
		} else {
			c.linef("    %s %s;", a.typ, a.field)
		}
	}
	c.linef("};")
	return axes
}

func (c *cppFile) variants(s *shader, name string) {
	base := exported(s.stem(), true)
	variantType, entryType := c.names.claim(base+"Variant"), c.names.claim(base+"Entry")
	table, slots := c.names.claim(name+"_variants"), c.names.claim(name+"_slots")
	axes := c.variantType(s, base, variantType)
	c.linef("\nstruct %s {\n    %s variant;\n    const char* name;\n    const char* key;\n    const char* source;\n};", entryType, variantType)

	sources := make([]string, len(s.sources))
	for i, source := range s.sources {
		sources[i] = c.names.claim(name + "_source" + strconv.Itoa(i))
		c.linef("")
		c.text(sources[i], source)
	}
	c.linef("\ninline constexpr %s %s[] = {", entryType, table)
	for _, v := range s.variants {
		values := make([]string, len(axes))
		for i, a := range axes {
			values[i] = a.typ + "::" + a.constants[v.Value(i)]
		}
		c.linef("    {{%s}, %s, \"%s\", %s},", strings.Join(values, ", "), cppString(v.axisName()), v.Key(), sources[v.source])
	}
	c.linef("};\n\ninline constexpr int %s[] = {", slots)
	for row := range slices.Chunk(s.slots(), 16) {
		c.linef("    %s,", strings.ReplaceAll(strings.Trim(fmt.Sprint(row), "[]"), " ", ", "))
	}
	c.linef("};\n\n// Returns the variant's code, or nullptr if there is no such variant.")
	c.linef("constexpr const char* %s(%s v) {\n    unsigned slot = 0;", name, variantType)
	for _, a := range axes {
		c.linef("    if (static_cast<unsigned>(v.%s) >= %d) return nullptr;", a.field, len(a.Values))
		c.linef("    slot = slot * %d + static_cast<unsigned>(v.%s);", len(a.Values), a.field)
	}
	c.linef("    return %s[slot] < 0 ? nullptr : %s[%[1]s[slot]].source;\n}", slots, table)
	c.linef("\n// Returns the code of the variant with a name such as \"%s\", or nullptr.", comment(s.variants[0].axisName()))
	c.linef("constexpr const char* %s(std::string_view name) {\n    for (const auto& entry : %s) {", name, table)
	c.linef("        if (name == entry.name) return entry.source;\n    }\n    return nullptr;\n}")
}
