//go:build cgo

package jit

import (
	"context"
	"errors"

	"github.com/cogentcore/webgpu/wgpu"

	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit/internal/builtin"
	"github.com/prewgsl/prewgsl/jit/internal/render"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// Shader is a variant as a module of cogentcore/webgpu, for pipelines that the program builds itself.
// It is safe for concurrent use.
type Shader struct {
	// Module has all the entry points. It lives until the device is closed, so don't release it.
	Module *wgpu.ShaderModule
	// Code is what Module was made from.
	Code string

	checked *wgsl.Module
	entries map[string]string
}

// Shader expands, checks and lowers a variant as [Device.Compile] does, once, on a device from [Adopt].
// Of the options, only [Override] counts.
func (d *Device) Shader(ctx context.Context, t *prewgsl.Template, v prewgsl.Variant, opts ...Option) (*Shader, error) {
	if t == nil {
		return nil, errNoTemplate
	}
	var adopted *builtin.Adopted
	if err := d.withAdopted(func(a *builtin.Adopted) error { adopted = a; return nil }); err != nil {
		return nil, err
	}
	s := settings{overrides: gather(opts).overrides}
	shader, err := adopted.Shaders.Do(ctx, callKey{t, variantKey{v.Key(), s.digest()}}, func() (any, error) {
		ctx := context.WithoutCancel(ctx) // Others may be waiting for this variant.
		src, err := d.Expand(ctx, t, v)
		if err != nil {
			return nil, err
		}
		shader := new(Shader)
		err = d.withAdopted(func(*builtin.Adopted) error { return shader.build(ctx, d, adopted, src.Text, labelOf(t, v), s) })
		return shader, diagnose(src, err)
	})
	if err != nil {
		return nil, err
	}
	return shader.(*Shader), nil
}

func (s *Shader) build(ctx context.Context, d *Device, adopted *builtin.Adopted, code, label string, with settings) (err error) {
	if s.checked, err = with.parse(code); err != nil {
		return err
	}
	// The program's layouts have no place for a flag that reports a long loop.
	lowered, err := d.lowerFor(ctx, s.checked, wgsl.Target{}, wgsl.LongLoops)
	if err != nil {
		return err
	}
	if err := adopted.Validate(ctx, lowered.Text); err != nil {
		return d.pointAt(err, lowered, -1)
	}
	s.Code, s.entries = lowered.Text, lowered.Entries
	s.Module, err = adopted.NewModule(label, s.Code)
	return err
}

// EntryPoint returns what Module calls an entry point of the template, or "" if there is no such one.
// The name differs only if the runtime keeps it for itself.
func (s *Shader) EntryPoint(name string) string { return s.entries[name] }

// BindGroupLayouts describes the bindings that some entry points use, or all of them if none is named.
// It has a descriptor for each group up to the last, which the caller may change.
func (s *Shader) BindGroupLayouts(entryPoints ...string) ([]wgpu.BindGroupLayoutDescriptor, error) {
	return render.BindGroups(s.checked, entryPoints)
}

// VertexLayout describes a buffer that has some inputs of a vertex entry point one after another, with no
// padding, as a Go struct of arrays does. With no input named it has all, in the order of the source.
func (s *Shader) VertexLayout(entryPoint string, inputs ...string) (wgpu.VertexBufferLayout, error) {
	return render.Vertices(s.checked, entryPoint, inputs)
}

// AdoptTexture shares a texture of the device given to [Adopt]. It can be used as far as its usage allows.
// The program still owns it, but must not destroy it before the result is released.
func (d *Device) AdoptTexture(texture *wgpu.Texture) (t *Texture, err error) {
	err = d.withAdopted(func(adopted *builtin.Adopted) error {
		handle, shape, err := adopted.Texture(texture)
		if err == nil {
			t = d.ownTexture(handle, shape)
		}
		return err
	})
	return t, err
}

// withAdopted runs f with the device open.
func (d *Device) withAdopted(f func(*builtin.Adopted) error) error {
	if err := d.enter(); err != nil {
		return err
	}
	defer d.leave()
	adopted, ok := d.driver.(*builtin.Adopted)
	if !ok {
		return errors.New("only a device from jit.Adopt shares objects with cogentcore/webgpu")
	}
	return f(adopted)
}
