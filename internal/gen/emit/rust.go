package emit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/gen/program"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

const rustKeywords = `abstract as async await become box break const continue do dyn else enum extern false final fn for
gen if impl in let loop macro match mod move mut override priv pub ref return static struct trait true try type typeof
unsafe unsized use virtual where while yield`

// rustItem goes before each item, since a file that include! reads can have no inner attributes.
const rustItem = "#[rustfmt::skip]\n#[allow(dead_code, unused_imports, missing_docs, nonstandard_style, clippy::all, clippy::pedantic)]"

type rustFile struct {
	code
	*program.Program
}

// rustNames claims names for fields or modules.
func rustNames(scope Scope, names []string, spell func(string) string) []string {
	claimed := scope.claimAll(names, func(name string) string {
		if name = spell(name); slices.Contains([]string{"self", "Self", "super", "crate"}, name) {
			return name + "_"
		}
		return name
	})
	return each(claimed, func(name string) string {
		if slices.Contains(strings.Fields(rustKeywords), name) {
			return "r#" + name
		}
		return name
	})
}

// rustString leaves only printable ASCII, since rustc refuses some other characters in a literal.
func rustString(text string) string {
	out := []byte{'"'}
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r != '\n' && r < ' ' || r > '~':
			out = fmt.Appendf(out, `\u{%x}`, r)
		default:
			out = append(out, byte(r))
		}
	}
	return string(append(out, '"'))
}

// Rust returns a file with a module for each template.
func Rust(m *Module) []byte {
	c := rustFile{Program: m.assemble(everyShader)}
	c.linef("// %s", Banner)
	modules := rustNames(scopeOf("machine", "std", "core", "rustfmt", "clippy"), each(m.Shaders, (*Shader).stem), lowerSnake)
	for i, s := range m.Shaders {
		c.linef("\n/// %s.\n%s\npub mod %s {", comment(s.File), rustItem, modules[i])
		if m.Unexpanded {
			c.linef("    /// The template, with its includes inlined.\n    pub const TEMPLATE: &str = %s;", rustString(s.Text))
		} else {
			c.shader(s)
		}
		c.linef("}")
	}
	if c.Program != nil {
		c.linef("\n%s\npub use self::machine::Error;\n\n%[1]s\nmod machine {\n%s", rustItem, runtimeText(4, "machine.rs"))
		c.linef("\npub(super) static PROGRAM: Program = Program { code: &[")
		c.numbers("", ",", c.Code)
		c.linef("], texts: &[\n%s] };\n}", join(c.Texts, "", func(text string) string { return rustString(text) + ",\n" }))
	}
	return c.Bytes()
}

func (c *rustFile) shader(s *Shader) {
	c.linef("    use super::machine::{Bytes, Error, PROGRAM};")
	names := scopeOf(strings.Fields("Bytes Error PROGRAM Variant Defines Self Option Result String Default From")...)
	fields, derives := rustNames(Scope{}, each(s.Axes, func(a *template.Axis) string { return a.Name }), lowerSnake), ", Default"
	var members string
	var registers []string
	for i, axis := range s.Axes {
		field, typ := fields[i], names.Claim(exported(axis.Name, true))
		if c.axis(axis, typ); axis.Default < 0 {
			derives = ""
		}
		members, registers = members+fmt.Sprintf("        pub %s: %s,\n", field, typ), append(registers, "self."+field+" as i64")
	}
	more, words := c.defines(s)
	indent, receiver, call := "    ", "", "expand"
	if s.Axes != nil {
		c.linef("\n    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash%s)]\n    pub struct Variant {\n%s    }\n\n    impl Variant {", derives, members)
		indent, receiver, call = "        ", "self", "self.expand"
	}
	parameters := strings.TrimPrefix(receiver+", d: &Defines", ", ")
	if more == nil {
		parameters = strings.Replace(parameters, "d:", "_:", 1)
	}
	c.linef("%s/// Builds the code with every param at its default.", indent)
	c.linef("%spub fn source(%s) -> Result<String, Error> { %s(&Defines::default()) }", indent, receiver, call)
	c.linef("%s/// Builds the code. It fails on an excluded variant or a bad value.", indent)
	c.linef("%spub fn expand(%s) -> Result<String, Error> {", indent, parameters)
	c.linef("%s    PROGRAM.run(%d, &[%s], %d, &[%s])\n%[1]s}",
		indent, c.Units[&s.Unit].Entries[EntrySource], strings.Join(append(registers, more...), ", "), c.Units[&s.Unit].Registers, strings.Join(words, ", "))
	if s.Axes != nil {
		c.linef("    }")
	}
	c.structs(s, names)
}

func (c *rustFile) axis(axis *template.Axis, typ string) {
	names := scopeOf("Self", "ALL").claimAll(axis.Values, func(value string) string {
		if magnitude, isNegative := strings.CutPrefix(value, "-"); isNegative {
			value = "minus " + magnitude
		}
		return exported(value, true)
	})
	var derives string
	var values, declared []string
	for i, name := range names {
		if values = append(values, "Self::"+name); i == axis.Default {
			name, derives = "#[default] "+name, ", Default"
		}
		declared = append(declared, name)
	}
	c.linef("\n    // %s", describeAxis(axis))
	c.linef("    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash%s)]\n    pub enum %s { %s }", derives, typ, strings.Join(declared, ", "))
	c.linef("    impl %s {\n        pub const ALL: [Self; %d] = [%s];", typ, len(values), strings.Join(values, ", "))
	c.linef("        pub const fn name(self) -> &'static str { [%s][self as usize] }\n    }", join(axis.Values, ", ", rustString))
	if on := onValue(axis); on >= 0 {
		c.linef("    impl From<bool> for %s {\n        fn from(on: bool) -> Self { if on { %s } else { %s } }\n    }", typ, values[on], values[1-on])
	}
}

// defines declares the struct of the inputs. It returns expressions for their registers and their words.
func (c *rustFile) defines(s *Shader) (registers, words []string) {
	lifetime, fields := "", rustNames(Scope{}, s.inputNames(), lowerSnake)
	if s.takesWords() {
		lifetime = "<'a>"
	}
	c.linef("\n    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Default)]\n    pub struct Defines%s {", lifetime)
	for i, in := range s.Unit.Inputs {
		field := fields[i]
		typ, value, word := "i64", "d."+field+".unwrap_or_default()", `""`
		switch in.Kind {
		case program.Boolean:
			typ, value = "bool", value+" as i64"
		case program.String:
			typ, value, word = "&'a str", "0", value
		}
		c.linef("        /// %s.\n        pub %s: Option<%s>,", describeInput(in), field, typ)
		registers, words = append(registers, value, "d."+field+".is_some() as i64"), append(words, word)
	}
	c.linef("    }")
	return registers, words
}

var rustScalars = map[reflection.Kind]string{reflection.I32: "i32", reflection.U32: "u32", reflection.F32: "f32", reflection.F16: "u16"}

func (c *rustFile) structs(s *Shader, scope Scope) {
	names := map[*reflection.Type]string{}
	for _, l := range s.sizedStructs() {
		short, suffix := l.names(true)
		name := scope.Claim(short + suffix)
		names[l.Type] = name
		c.linef("\n    /// This is %s, with WGSL's layout.", l.describe(s))
		c.linef("    #[repr(C)]\n    #[derive(Clone, Copy, Debug, PartialEq)]\n    pub struct %s {", name)
		var zeros, puts, checks string
		pad := func(end, size int) {
			if size > 0 {
				c.linef("        pub _pad%d: [u8; %d],", end-size, size)
				zeros += fmt.Sprintf(" _pad%d: [0; %d],", end-size, size)
			}
		}
		fields := rustNames(Scope{}, l.fieldNames(), snake)
		members, after := l.members()
		for i, m := range members {
			pad(m.Offset, m.before)
			field, typ := fields[i], cmp.Or(rustScalars[m.element.Kind], names[m.element])
			zero := typ + "::default()"
			for _, count := range slices.Backward(m.counts) {
				typ, zero = fmt.Sprintf("[%s; %d]", typ, count), fmt.Sprintf("[%s; %d]", zero, count)
			}
			c.linef("        pub %s: %s, // %s", field, typ, m.describe(field))
			zeros += fmt.Sprintf(" %s: %s,", field, zero)
			puts += fmt.Sprintf(" self.%s.put(&mut out[%d..]);", field, m.Offset)
			checks += fmt.Sprintf("    const _: () = assert!(std::mem::offset_of!(%s, %s) == %d);\n", name, field, m.Offset)
		}
		pad(l.Size, after)
		c.linef("    }\n%s    const _: () = assert!(std::mem::size_of::<%s>() == %d);", checks, name, l.Size)
		c.linef("    impl Default for %s {\n        fn default() -> Self { Self {%s } }\n    }", name, zeros)
		c.linef("    impl Bytes for %s {\n        fn put(&self, out: &mut [u8]) {%s }\n    }", name, puts)
		c.linef("    impl %s {\n        pub fn to_bytes(&self) -> [u8; %d] { let mut out = [0; %[2]d]; self.put(&mut out); out }\n    }", name, l.Size)
	}
}
