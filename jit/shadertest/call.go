package shadertest

import (
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/x448/float16"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
	"github.com/prewgsl/prewgsl/jit/internal/pack"
)

// maxNumbers bounds the kernel, which has a statement for each.
const maxNumbers = 4096

// call is the code around one call of a function. Each number travels as a word of its own, since a
// parameter may hold a bool, which has no layout in a buffer.
type call struct {
	globals, body strings.Builder
	words         []uint32
	outputs       []output
}

// output is a number that comes back.
type output struct {
	number
	word int
}

// number is a scalar of a WGSL value, with its place in Go and the WGSL that names it.
type number struct {
	value reflect.Value
	typ   *wgsl.Type
	path  string
}

func findFunction(m *wgsl.Module, name string) (*check.Symbol, error) {
	var names []string
	for _, s := range m.Globals {
		if s.Kind != check.FunctionSymbol || s.Entry != nil {
			continue
		}
		if names = append(names, s.Name.Text); s.Name.Text == name {
			return s, nil
		}
	}
	return nil, fmt.Errorf("the shader has no such function, other than an entry point%s", diag.Suggest(name, names))
}

func newCall(m *wgsl.Module, name string, args []any, result reflect.Value) (*call, error) {
	f, err := findFunction(m, name)
	if err != nil {
		return nil, err
	}
	if len(args) != len(f.Parameters) {
		return nil, fmt.Errorf("it takes %d arguments, not %d", len(f.Parameters), len(args))
	}
	c := &call{words: []uint32{0}} // The first word gives the kernel a use for its buffer, and so for its faults.
	c.body.WriteString("prewgsl_words[0] = 1u; ")
	var passed []string
	var written []number
	for i, p := range f.Parameters {
		variable, value, typ := "prewgsl_arg_"+p.Name.Text, reflect.ValueOf(args[i]), p.Type
		declared, space := &c.body, ""
		switch {
		case !value.IsValid():
			return nil, fmt.Errorf("%s is nil", p.Name.Text)
		case typ.Kind != wgsl.Pointer:
			copied := reflect.New(value.Type()).Elem()
			copied.Set(value)
			value, passed = copied, append(passed, variable)
		case typ.Space != types.FunctionSpace && typ.Space != types.PrivateSpace:
			return nil, fmt.Errorf("%s is %s, and only function and private pointers can be passed", p.Name.Text, typ)
		case value.Kind() != reflect.Pointer || value.IsNil():
			return nil, fmt.Errorf("%s is %s, so it needs a Go pointer to a value", p.Name.Text, typ)
		default:
			if typ.Space == types.PrivateSpace {
				declared, space = &c.globals, "<private>"
			}
			value, typ, passed = value.Elem(), typ.Elem, append(passed, "&"+variable)
			written = append(written, number{value, typ, variable})
		}
		fmt.Fprintf(declared, "var%s %s: %s; ", space, variable, typ)
		if err := c.walk(number{value, typ, variable}, c.send); err != nil {
			return nil, err
		}
	}
	switch {
	case f.Type != nil:
		c.body.WriteString("var prewgsl_result = ")
		written = append(written, number{result, f.Type, "prewgsl_result"})
	case result.Type().Size() != 0:
		return nil, fmt.Errorf("it returns nothing, so its result is struct{} in Go, not %s", result.Type())
	}
	fmt.Fprintf(&c.body, "%s(%s); ", name, strings.Join(passed, ", "))
	for _, value := range written {
		if err := c.walk(value, c.receive); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// name says which part of the call a value is, in the shader's own words.
func (n number) name() string {
	if path, isArgument := strings.CutPrefix(n.path, "prewgsl_arg_"); isArgument {
		return path
	}
	return "the " + strings.TrimPrefix(n.path, "prewgsl_")
}

func (n number) mismatch() error {
	return fmt.Errorf("%s is %s in Go and %s in WGSL", n.name(), n.value.Type(), n.typ)
}

// walk visits each scalar of a value. A nil slice gets the length that the shader has.
func (c *call) walk(n number, visit func(number) error) error {
	v, t := n.value, n.typ
	isList := t.Kind == wgsl.Vector || t.Kind == wgsl.Matrix || t.Kind == wgsl.Array
	var parts []number
	switch {
	case len(c.words)+t.Count > maxNumbers:
		return fmt.Errorf("the arguments and the result have more than %d numbers", maxNumbers)
	case v.Kind() == reflect.Struct && (t.Kind == wgsl.Struct || t.Kind == wgsl.Vector):
		pairs, err := pack.Match(v.Type(), t)
		if err != nil {
			return fmt.Errorf("%s: %w", n.name(), err)
		}
		for _, pair := range pairs {
			// NewAt reaches unexported fields too, as the packer of parameters does.
			field := reflect.NewAt(pair.Go.Type, v.FieldByIndex(pair.Go.Index).Addr().UnsafePointer()).Elem()
			parts = append(parts, number{field, pair.WGSL.Type, n.path + "." + pair.WGSL.Name})
		}
	case isList && (v.Kind() == reflect.Array || v.Kind() == reflect.Slice):
		if v.Kind() == reflect.Slice && v.IsNil() {
			v.Set(reflect.MakeSlice(v.Type(), t.Count, t.Count))
		}
		if v.Len() != t.Count {
			return fmt.Errorf("%s has %d elements in Go and is %s in WGSL", n.name(), v.Len(), t)
		}
		for i := range t.Count {
			parts = append(parts, number{v.Index(i), t.Elem, fmt.Sprintf("%s[%d]", n.path, i)})
		}
	default:
		return visit(n)
	}
	for _, part := range parts {
		if err := c.walk(part, visit); err != nil {
			return err
		}
	}
	return nil
}

func (n number) isFloat() bool   { return n.typ.Kind == wgsl.F32 || n.typ.Kind == wgsl.F16 }
func (n number) isInteger() bool { return n.typ.Kind == wgsl.I32 || n.typ.Kind == wgsl.U32 }

// overflows reports whether a finite value would arrive as an infinity.
func (n number) overflows(value float64) bool {
	narrow := float32(value)
	if n.typ.Kind == wgsl.F16 {
		narrow = float16.Fromfloat32(narrow).Float32()
	}
	return math.IsInf(float64(narrow), 0) && !math.IsInf(value, 0)
}

// send sets a number of an argument.
func (c *call) send(n number) error {
	var wide float64 // This holds every value that WGSL's numbers do.
	switch v := n.value; {
	case v.Kind() == reflect.Bool && n.typ.Kind == wgsl.Bool:
		if v.Bool() {
			wide = 1
		}
	case v.CanFloat() && n.isFloat(), (v.CanInt() || v.CanUint()) && (n.isFloat() || n.isInteger()):
		wide = v.Convert(reflect.TypeFor[float64]()).Float()
	default:
		return n.mismatch()
	}
	word, carrier := uint32(int64(wide)), "u32"
	switch {
	case n.overflows(wide), n.typ.Kind == wgsl.I32 && wide != float64(int32(word)), n.typ.Kind == wgsl.U32 && wide != float64(word):
		return fmt.Errorf("%s is %v, which %s can't hold", n.name(), n.value, n.typ)
	case n.isFloat():
		word, carrier = math.Float32bits(float32(wide)), "f32"
	}
	fmt.Fprintf(&c.body, "%s = %s(bitcast<%s>(prewgsl_words[%d])); ", n.path, n.typ, carrier, len(c.words))
	c.words = append(c.words, word)
	return nil
}

// receive stores a number after the call.
func (c *call) receive(n number) error {
	carrier := "u32"
	switch v := n.value; {
	case v.CanFloat() && n.isFloat():
		carrier = "f32"
	case v.Kind() == reflect.Bool && n.typ.Kind == wgsl.Bool, (v.CanInt() || v.CanUint()) && n.isInteger():
	default:
		return n.mismatch()
	}
	fmt.Fprintf(&c.body, "prewgsl_words[%d] = bitcast<u32>(%s(%s)); ", len(c.words), carrier, n.path)
	c.outputs, c.words = append(c.outputs, output{n, len(c.words)}), append(c.words, 0)
	return nil
}

// finish puts the words that came back into their Go values.
func (c *call) finish() error {
	for _, o := range c.outputs {
		word := c.words[o.word]
		integer := int64(word)
		if o.typ.Kind == wgsl.I32 {
			integer = int64(int32(word))
		}
		switch v := o.value; {
		case o.isFloat():
			v.SetFloat(float64(math.Float32frombits(word)))
		case v.Kind() == reflect.Bool:
			v.SetBool(word != 0)
		case v.CanInt() && !v.OverflowInt(integer):
			v.SetInt(integer)
		case v.CanUint() && integer >= 0 && !v.OverflowUint(uint64(integer)):
			v.SetUint(uint64(integer))
		default:
			return fmt.Errorf("%s is %d, which %s can't hold", o.name(), integer, v.Type())
		}
	}
	return nil
}
