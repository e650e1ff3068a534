package gen

import (
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/gen/emit"
	"github.com/prewgsl/prewgsl/internal/gen/program"
	"github.com/prewgsl/prewgsl/internal/gen/reduce"
	"github.com/prewgsl/prewgsl/internal/inspect"
	"github.com/prewgsl/prewgsl/internal/template"
)

// A catalog holds texts about each variant as shared pieces, so that it does not grow with their number.
type catalog struct {
	program.Table
	hasKeys, hasLayouts          bool
	code, keys, defines, layouts program.Pieces
	isInvalid                    []bool
	texelFormats                 []string
}

func newCatalog(s *shader, lang string) *catalog {
	c := &catalog{Table: program.Table{Axes: s.Unit.Axes}, hasLayouts: lang == "js" || lang == "ts"}
	c.hasKeys = c.hasLayouts || lang == "cpp"
	for _, axis := range s.Axes {
		c.Sizes = append(c.Sizes, len(axis.Values))
	}
	return c
}

func (c *catalog) add(v template.Variant, e expansion, withCode bool) {
	values := make([]int32, len(c.Axes))
	for i := range values {
		values[i] = int32(v.Value(i))
	}
	number := c.Add(values)
	if c.isInvalid = append(c.isInvalid, e.isInvalid); withCode {
		c.code.Add(number, piecesOfCode(e.code))
	}
	var key []program.Piece
	for _, part := range e.key {
		key = append(key, program.Piece{Text: hex.EncodeToString(part)})
	}
	if c.keys.Add(number, key); !c.hasLayouts {
		return
	}
	var defines []program.Piece
	for _, define := range v.Defines() {
		defines = append(defines, program.Piece{Text: jsonItem(define)})
	}
	c.defines.Add(number, defines)
	c.layouts.Add(number, e.layout)
	for _, format := range e.texelFormats {
		if !slices.Contains(c.texelFormats, format) {
			c.texelFormats = append(c.texelFormats, format)
		}
	}
}

// jsonItem spells an item of a list. The host drops the last one's comma, which it knows by the line end.
func jsonItem(value any) string { return jsonOf(value) + ",\n" }

func jsonOf(value any) string {
	text, _ := json.Marshal(value) // Only plain data gets here.
	return string(text)
}

// piecesOfCode cuts code after each line, statement and brace. A piece's context is how its declaration starts.
func piecesOfCode(code string) []program.Piece {
	var pieces []program.Piece
	context, depth := "", 0
	for code != "" {
		end := strings.IndexAny(code, "\n;{}") + 1
		if end == 0 {
			end = len(code)
		}
		last := code[end-1]
		if last != '\n' && strings.HasPrefix(code[end:], "\n") {
			end++
		}
		if depth <= 0 && strings.TrimSpace(code[:end]) != "" {
			context, _, _ = strings.Cut(code[:end], "(")
		}
		pieces, code = append(pieces, program.Piece{Text: code[:end], Context: context}), code[end:]
		switch last {
		case '{':
			depth++
		case '}':
			depth--
		}
	}
	return pieces
}

// finish makes the shader's entries.
func (c *catalog) finish(s *shader, reduced *reduce.Result, effects effects) {
	has, missing := c.Has(), program.Fail(s.File+": this variant is excluded, or was left out when this code was generated")
	s.Unit.Entries = []*program.Node{program.If(has, c.code.Node(&c.Table), missing)}
	if reduced != nil {
		s.Unit.Entries[emit.EntrySource] = reduced.Code
	}
	combinations := 1
	for _, size := range c.Sizes {
		if combinations *= size; combinations > inspect.MaxListed { // A host goes through the excluded ones too.
			return
		}
	}
	s.Variants, s.TexelFormats = len(c.isInvalid), c.texelFormats
	key := program.Text("listed")
	if c.hasKeys {
		key = c.keys.Node(&c.Table)
	}
	if s.Unit.Entries = append(s.Unit.Entries, program.If(has, key, nil)); !c.hasLayouts {
		return
	}
	defines := program.Sequence(program.Text("["), c.defines.Node(&c.Table), program.Text("]"))
	invalid := program.Fail(s.File + ": this variant is not valid WGSL, so it has no layout")
	layout := []*program.Node{program.If(has, nil, missing), c.Switch(func(variant int) *program.Node {
		if c.isInvalid[variant] {
			return invalid
		}
		return nil
	}, nil)}
	for _, in := range s.Unit.Inputs {
		if effects.onBindings[in] {
			layout = append(layout, requireDefault(s, in))
		}
	}
	layout = append(layout, program.Text(`{"sized":`+strconv.FormatBool(!effects.onSizes)+","), c.layouts.Node(&c.Table))
	s.Unit.Entries = append(s.Unit.Entries, defines, program.Sequence(layout...))
}

// requireDefault fails if the host gives an input a value that the layouts were not worked out for.
func requireDefault(s *shader, in *program.Input) *program.Node {
	isDefault := program.Constant(0)
	n, err := strconv.ParseInt(strings.TrimSuffix(in.Default, reduce.Suffix(in)), 0, 64)
	switch {
	case in.Kind == program.String:
		isDefault = program.WordIs(in, in.Default)
	case in.Kind == program.Boolean && in.Default != "true":
		isDefault = program.Equals(program.Load(in.Value), 0)
	case in.Kind == program.Boolean:
		isDefault = program.Load(in.Value)
	case err == nil:
		isDefault = program.Equals(program.Load(in.Value), n)
	}
	failure := program.Fail(s.File + ": the layout depends on " + in.Name + ", and is known only for its default: make it an axis, or fix it with -D")
	return program.If(program.Load(in.Given), program.If(isDefault, nil, failure), nil)
}
