package gen

import (
	"encoding/json"
	"strings"
)

// js returns a value as a literal. JSON escapes < and U+2028, so the module is also safe inside a page.
func js(value any) string {
	literal, _ := json.Marshal(value) // strings and lists of them cannot fail
	return string(literal)
}

const jsLookup = `
/**
 * @typedef {{name: string, key: string, values: string[], defines: string[], source: string}} Variant
 * @typedef {{name: string, values: string[], default?: string}} Axis
 */

/**
 * @param {string} file
 * @param {Axis[]} axes
 * @param {Variant[]} variants
 */
function template(file, axes, variants) {
  const byValues = new Map(variants.map((v) => [v.values.join(" "), v.source]));
  /** @param {string | Record<string, string | number>} [variant] */
  function source(variant = {}) {
    const settings = typeof variant === "string" ? variant.split(/\s+/).filter(Boolean).map((s) => s.split("=")) : Object.entries(variant);
    const chosen = new Map(settings.map(([axis, value]) => [axis, value]));
    const known = settings.every(([name]) => axes.some((axis) => axis.name === name));
    const code = known ? byValues.get(axes.map((axis) => chosen.get(axis.name) ?? axis.default).join(" ")) : undefined;
    if (code === undefined) throw new RangeError(file + " has no variant " + JSON.stringify(variant));
    return code;
  }
  return { axes, variants, source };
}`

func emitJS(shaders []*shader, o Options) []byte {
	var c code
	if c.linef("// %s", banner); !o.Unexpanded {
		c.linef("%s", jsLookup)
	}
	names := scope{}
	var exports []string
	for _, s := range shaders {
		base := unexported(exported(s.stem(), true))
		var name string
		if o.Unexpanded {
			name = names.claim(base + "Template")
			c.linef("\n/** %s, with its includes inlined. */\nexport const %s = %s;", comment(s.file), name, js(s.inlined))
		} else {
			name = names.claim(base + "Shader")
			writeJSVariants(&c, s, name, names.claim(base+"Sources"))
		}
		exports = append(exports, "  ["+js(s.file)+"]: "+name+",")
	}
	c.linef("\nexport default {\n%s\n};", strings.Join(exports, "\n"))
	return c.Bytes()
}

func writeJSVariants(c *code, s *shader, name, sources string) {
	c.linef("\nconst %s = [", sources)
	for _, source := range s.sources {
		c.linef("  %s,", js(source))
	}
	c.linef("];\n\n/** The variants of %s. */", comment(s.file))
	c.linef("export const %s = /* @__PURE__ */ template(%s, [", name, js(s.file))
	axes := s.template.Axes()
	for _, axis := range axes {
		fallback := ""
		if axis.Default >= 0 {
			fallback = ", default: " + js(axis.Values[axis.Default])
		}
		c.linef("  { name: %s, values: %s%s },", js(axis.Name), js(axis.Values), fallback)
	}
	c.linef("], [")
	for _, v := range s.variants {
		c.linef("  { name: %s, key: \"%s\", values: %s, defines: %s, source: %s[%d] },",
			js(v.axisName()), v.Key(), js(v.values()), js(v.Defines()), sources, v.source)
	}
	c.linef("]);")
}
