// Package shadertest calls one WGSL function from a Go test, with no kernel around it.
//
//	got := shadertest.Call[float32](t, "color.wgsl", "luminance", [3]float32{1, 1, 0})
//
// The function runs on a real device, as one thread, and its arguments arrive only at run time.
package shadertest

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// Shader is one variant of a template file. The fields are as for [prewgsl.ParseFile] and [prewgsl.Template.Variant].
type Shader struct {
	Path        string
	IncludeDirs []string
	Variant     string
	Defines     []string
}

var shared = sync.OnceValues(func() (*jit.Device, error) { return jit.Open(jit.Options{Printed: prints}) })

// Device returns the device that all calls share, for making the buffers and textures that a function uses.
// Don't close it.
func Device(t testing.TB) *jit.Device {
	t.Helper()
	d, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// Call runs a function of a shader, which is a path or a [Shader], and returns its result as an R.
// R is struct{} for a function that returns nothing. Any error fails the test.
//
// Values have the shapes that [jit.Args] takes. A number can be of any Go type that holds its value, so
// plain constants do, and an f16 is a float. A pointer parameter takes a Go pointer, through which the
// function's writes come back. If the function uses bindings, give them as a last argument of type [jit.Args].
func Call[R any, S string | Shader](t testing.TB, shader S, function string, args ...any) R {
	t.Helper()
	s, ok := any(shader).(Shader)
	if !ok {
		s.Path = any(shader).(string)
	}
	var result R
	if err := s.call(t.Context(), Device(t), function, args, reflect.ValueOf(&result).Elem()); err != nil {
		t.Fatalf("calling %s: %v", function, err)
	}
	return result
}

func (s Shader) call(ctx context.Context, d *jit.Device, function string, args []any, result reflect.Value) error {
	bindings := jit.Args{}
	if n := len(args); n > 0 {
		if given, ok := args[n-1].(jit.Args); ok {
			maps.Copy(bindings, given)
			args = args[:n-1]
		}
	}
	src, module, err := s.load(ctx, d)
	if err != nil {
		return err
	}
	c, err := newCall(module, function, args, result)
	if err != nil {
		return err
	}
	k, err := s.compile(ctx, d, module, c)
	if err != nil {
		return relocate(err, src)
	}
	words, err := jit.Upload(d, c.words)
	if err != nil {
		return err
	}
	bindings["prewgsl_words"] = words
	b := d.Batch()
	b.Dispatch(k, jit.Groups(1), bindings)
	if err = prints.submit(b, src); err == nil {
		err = jit.ReadInto(ctx, words, c.words)
	}
	if err == nil {
		err = c.finish()
	}
	return errors.Join(relocate(err, src), words.Release())
}

// load expands the shader for the device, and checks it.
func (s Shader) load(ctx context.Context, d *jit.Device) (*prewgsl.Source, *wgsl.Module, error) {
	t, err := prewgsl.ParseFile(s.Path, s.IncludeDirs...)
	if err != nil {
		return nil, nil, err
	}
	v, err := t.Variant(s.Variant, s.Defines...)
	if err != nil {
		return nil, nil, err
	}
	src, err := d.Expand(ctx, t, v)
	if err != nil {
		return nil, nil, err
	}
	module, err := wgsl.Parse(src.Text)
	if errs, ok := errors.AsType[wgsl.Errors](err); ok {
		return nil, nil, src.Diagnose(errs[0].Offset, errs[0].Message)
	}
	return src, module, err
}

//go:embed call.wgsl
var kernelText string

func (s Shader) compile(ctx context.Context, d *jit.Device, module *wgsl.Module, c *call) (*jit.Kernel, error) {
	free := 0
	for slices.ContainsFunc(module.Bindings, func(b *wgsl.Binding) bool { return b.Group == 0 && b.Index == free }) {
		free++
	}
	// The expansion may still have the template's declarations, which are comments that start with //#.
	t, err := prewgsl.Parse(s.Path+expanded, strings.ReplaceAll(module.Source, "//#", "// ")+kernelText)
	if err != nil {
		return nil, err
	}
	v, err := t.Variant("", fmt.Sprint("PREWGSL_CALL_BINDING=", free), "PREWGSL_CALL_GLOBALS="+c.globals.String(), "PREWGSL_CALL_BODY="+c.body.String())
	if err != nil {
		return nil, err
	}
	return d.Compile(ctx, t, v, jit.Entry("prewgsl_call"))
}
