package emit

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/gen/program"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

// A Dialect is one of the three forms of the same module.
type Dialect int

// The dialects.
const (
	JavaScript Dialect = iota
	TypeScript
	Declarations // the types of the JavaScript
)

// js returns a value as a literal. JSON escapes < and U+2028, so the module is also safe inside a page.
func js(value any) string {
	literal, _ := json.Marshal(value) // strings and lists of them cannot fail
	return string(literal)
}

// jsText is js for code, in which few of the many < and > and & need the longer spelling.
func jsText(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string cannot fail
	return strings.NewReplacer("</", `<\/`, "<!", `\x3c!`, "\n", "").Replace(out.String())
}

// JSRuntime returns the module that [ScriptOptions.Runtime] names.
func JSRuntime() string {
	return runtimeText(4, "js/machine.js", "js/key.js", "js/template.js", "js/struct.js") + "\nexport { struct, template };\n"
}

// ScriptOptions suit a module to a bundler, which makes one for each template.
type ScriptOptions struct {
	Runtime string // if set, the runtime is imported from this module, and the default export is the only shader
}

type scriptFile struct {
	code
	*program.Program
	dialect Dialect
	names   Scope
}

var (
	capitalized = regexp.MustCompile(`\b[A-Z]\w+`)
	typeStarts  = regexp.MustCompile(`(?m)^(interface|type) `)
)

// Script returns an ES module.
func Script(m *Module, dialect Dialect, o ScriptOptions) []byte {
	// A struct's name must hide none of the runtime's types, and none of the globals that it uses.
	used := capitalized.FindAllString(runtimeText(2, "types.ts", "machine.ts", "key.ts", "template.ts", "struct.ts"), -1)
	c := scriptFile{dialect: dialect, names: scopeOf(used...)}
	if c.linef("// %s", Banner); !m.Unexpanded {
		c.runtime(m, o)
	}
	var exports []string
	for _, s := range m.Shaders {
		base := exported(s.stem(), true)
		if m.Unexpanded {
			exports = append(exports, c.names.Claim(unexported(base)+"Template"))
			c.constant(comment(s.File)+", with its includes inlined.", exports[len(exports)-1], "string", func() string { return jsText(s.Text) })
		} else {
			exports = append(exports, c.shader(s, base))
		}
	}
	if o.Runtime != "" {
		c.linef("\nexport default %s;", exports[0])
		return c.Bytes()
	}
	format, end := "  [%s]: %s,", "};"
	if dialect == Declarations {
		format, end = "  %s: typeof %s;", "};\nexport default all;"
		c.linef("\ndeclare const all: {")
	} else {
		c.linef("\nexport default {")
	}
	for i, s := range m.Shaders {
		c.linef(format, js(s.File), exports[i])
	}
	c.linef("%s", end)
	return c.Bytes()
}

func (c *scriptFile) runtime(m *Module, o ScriptOptions) {
	parts := []string{"machine", "key", "template"}
	if slices.ContainsFunc(m.Shaders, func(s *Shader) bool { return s.Structs != nil }) {
		parts = append(parts, "struct")
	}
	if c.dialect != JavaScript {
		var formats []string
		for _, s := range m.Shaders {
			formats = append(formats, s.TexelFormats...)
		}
		slices.Sort(formats)
		c.linef("/// <reference lib=\"es2020\" />\n\n%s", typeStarts.ReplaceAllString(runtimeText(2, "types.ts"), "export $1 "))
		c.linef("export type TexelFormat = %s;", union(slices.Compact(formats), jsText))
	}
	switch {
	case c.dialect == Declarations:
		return
	case o.Runtime != "":
		c.linef("\nimport { struct, template } from %s;", js(o.Runtime))
	case c.dialect == TypeScript:
		c.linef("\n%s", join(parts, "\n", func(part string) string { return runtimeText(2, part+".ts") }))
	default:
		c.linef("\n%s", join(parts, "\n", func(part string) string { return runtimeText(4, "js/"+part+".js") }))
	}
	c.Program = m.assemble(everyShader)
	c.linef("\nconst program = { code: [")
	c.numbers("", ",", c.Code)
	c.linef("], texts: [\n%s] };", join(c.Texts, "", func(text string) string { return jsText(text) + ",\n" }))
}

func union[T any](items []T, spell func(T) string) string {
	if len(items) == 0 {
		return "never"
	}
	return join(items, " | ", spell)
}

// constant exports a value, its type, or both.
func (c *scriptFile) constant(doc, name, typ string, value func() string) {
	switch c.linef("\n/** %s */", doc); c.dialect {
	case JavaScript:
		c.linef("export const %s = %s;", name, value())
	case TypeScript:
		c.linef("export const %s: %s = %s;", name, typ, value())
	default:
		c.linef("export declare const %s: %s;", name, typ)
	}
}

// typef writes a line of a type's declaration.
func (c *scriptFile) typef(format string, args ...any) {
	if c.dialect != JavaScript {
		c.linef(format, args...)
	}
}

// variantType declares what a shader's source function takes.
func (c *scriptFile) variantType(s *Shader, base string) string {
	name := c.names.Claim(base + "Variant")
	var fields []string
	for _, axis := range s.Axes {
		typ, optional := c.names.Claim(base+exported(axis.Name, true)), ""
		values := union(axis.Values, func(value string) string {
			if n, err := strconv.ParseInt(value, 10, 48); err == nil && strconv.FormatInt(n, 10) == value {
				return js(value) + " | " + value
			}
			return jsText(value)
		})
		if onValue(axis) >= 0 {
			values += " | boolean"
		}
		if axis.Default >= 0 {
			optional = "?"
		}
		c.typef("export type %s = %s;", typ, values)
		fields = append(fields, fmt.Sprintf("  %s%s: %s;\n", js(axis.Name), optional, typ+orInherited(axis.Name, axis.Default >= 0)))
	}
	for _, in := range s.Unit.Inputs {
		typ := map[program.Kind]string{program.Integer: "number", program.Boolean: "boolean", program.String: "string | number"}[in.Kind]
		if in.Kind == program.Boolean && in.Default == "" {
			typ += " | 1"
		}
		fields = append(fields, fmt.Sprintf("  /** %s. */\n  %s?: %s | undefined;\n", describeInput(in), js(in.Name), typ+orInherited(in.Name, true)))
	}
	if fields == nil {
		fields = []string{"  [name: string]: never;\n"}
	}
	c.typef("export interface %s {\n%s}", name, strings.Join(fields, ""))
	return name
}

// orInherited lets a field with the name of one of Object's members be left out. TypeScript then checks that member in its place.
func orInherited(name string, isOptional bool) string {
	members := []string{"constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString", "toString", "valueOf"}
	if isOptional && slices.Contains(members, name) {
		return " | Object[" + js(name) + "]"
	}
	return ""
}

func (c *scriptFile) shader(s *Shader, base string) string {
	name := c.names.Claim(unexported(base) + "Shader")
	c.typef("")
	typ := "Shader<" + c.variantType(s, base) + ">"
	if s.Variants == 0 {
		typ = "Omit<" + typ + `, "variants" | "layout">`
	}
	c.constant("The variants of "+comment(s.File)+".", name, typ, func() string {
		var axes strings.Builder
		switches, inputs := []int{}, [][2]string{}
		for _, axis := range s.Axes {
			fallback := ""
			if axis.Default >= 0 {
				fallback = ", default: " + js(axis.Values[axis.Default])
			}
			fmt.Fprintf(&axes, "  { name: %s, values: %s%s },\n", js(axis.Name), js(axis.Values), fallback)
			switches = append(switches, onValue(axis))
		}
		for _, in := range s.Unit.Inputs {
			inputs = append(inputs, [2]string{in.Name, scriptKind(in)})
		}
		return fmt.Sprintf("/* @__PURE__ */ template(program, %s, %d, %s, [\n%s], %s, %s)",
			js(s.File), c.Units[&s.Unit].Registers, js(c.Units[&s.Unit].Entries), axes.String(), js(switches), js(inputs))
	})
	c.structs(s, base)
	return name
}

var floatLiteral = regexp.MustCompile(`^-?(\d+[fh]$|\d+[.eE]|\.\d|0[xX].*[.pP])`)

// scriptKind tells a float from other text, since a number in JavaScript does not say whether it is one.
func scriptKind(in *program.Input) string {
	if in.Kind == program.String && floatLiteral.MatchString(in.Default) {
		return "float"
	}
	return string(in.Kind)
}

func (c *scriptFile) structs(s *Shader, base string) {
	names := map[*reflection.Type]string{}
	for _, l := range s.Structs {
		short, suffix := l.names(true)
		name := c.names.Claim(base + short + suffix)
		names[l.Type] = name
		c.typef("\nexport interface %s {\n%s}", name, join(l.Fields, "", func(f reflection.Field) string {
			return fmt.Sprintf("  %s: %s;\n", js(f.Name), scriptType(f.Type, names))
		}))
		c.constant("Writes "+l.describe(s)+".", name, "Struct<"+name+">", func() string {
			return fmt.Sprintf("/* @__PURE__ */ struct(%s, %d, %d, [\n%s])", js(l.Path), l.Size, l.Align, join(l.Fields, "", func(f reflection.Field) string {
				return fmt.Sprintf("  [%s, %d, %s],\n", js(f.Name), f.Offset, scriptField(f.Type, names))
			}))
		})
	}
}

// scriptField returns a Field of runtime/struct.ts.
func scriptField(t *reflection.Type, structs map[*reflection.Type]string) string {
	switch {
	case t.Kind == reflection.Struct:
		return structs[t]
	case t.Kind == reflection.Atomic:
		return scriptField(t.Elem, structs)
	case t.Elem != nil:
		return fmt.Sprintf("[%d, %d, %s]", t.Count, t.Stride, scriptField(t.Elem, structs))
	}
	return js(t.Kind)
}

func scriptType(t *reflection.Type, structs map[*reflection.Type]string) string {
	switch {
	case t.Kind == reflection.Struct:
		return structs[t]
	case t.Kind == reflection.Vector:
		return "readonly [" + strings.Repeat(", number", t.Count)[2:] + "] | Numbers"
	case t.Kind != reflection.Array && t.Kind != reflection.Matrix:
		return "number"
	case t.Elem.Kind == reflection.Vector && t.Count > 0:
		return "ArrayLike<number> | ArrayLike<" + scriptType(t.Elem, structs) + ">"
	}
	return "ArrayLike<" + scriptType(t.Elem, structs) + ">"
}
