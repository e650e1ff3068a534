//go:build js

// Command browser is a page that edits a template, picks a variant and runs it on WebGPU.
// `make page` builds it into bin/page, to be served from localhost.
package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall/js"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
)

const maxListed = 500

func element(id string) js.Value { return js.Global().Get("document").Call("getElementById", id) }
func valueOf(id string) string   { return element(id).Get("value").String() }

// events passes events to main, since a handler itself must not wait for the GPU.
func events(id, name string) <-chan struct{} {
	pending := make(chan struct{}, 1)
	element(id).Call("addEventListener", name, js.FuncOf(func(js.Value, []js.Value) any {
		select {
		case pending <- struct{}{}:
		default:
		}
		return nil
	}))
	return pending
}

func show(text string, err error) {
	if err != nil {
		text = err.Error()
	}
	element("result").Set("textContent", text)
	element("result").Get("classList").Call("toggle", "failed", err != nil)
}

func numberLines(id string) {
	var numbers strings.Builder
	for line := range strings.Count(valueOf(id), "\n") + 1 {
		fmt.Fprintln(&numbers, line+1)
	}
	element(id+"-numbers").Set("textContent", numbers.String())
}

// A page remembers the variant that was last picked, so that it outlives edits of the declarations.
type page struct{ picked prewgsl.Variant }

func main() {
	edited, picked, launched := events("template", "input"), events("variant", "change"), events("launch", "submit")
	var p page
	p.refresh()

	dev, err := jit.Open(jit.Options{})
	if err != nil {
		element("device").Set("textContent", "Templates expand, but nothing can run: "+err.Error())
	} else {
		element("device").Set("textContent", "Running on "+dev.Info().Adapter)
		element("run").Set("disabled", false)
	}
	for {
		select {
		case <-edited:
			p.refresh()
		case <-picked:
			p.pick()
		case <-launched:
			show(p.run(dev))
		}
	}
}

func parse() (*prewgsl.Template, error) { return prewgsl.Parse("template.wgsl", valueOf("template")) }

func (p *page) pick() {
	if t, err := parse(); err == nil {
		p.picked, _ = t.Variant(valueOf("variant"))
	}
	p.refresh()
}

// likeness counts the axes on which a variant agrees with the one that was picked.
func (p *page) likeness(t *prewgsl.Template, v prewgsl.Variant) (agreed int) {
	for _, axis := range t.Axes() {
		wanted, _ := p.picked.Value(axis.Name)
		if value, _ := v.Value(axis.Name); value == wanted {
			agreed++
		}
	}
	return agreed
}

// chosen parses the template, offers its variants, and returns the one most like the one that was picked.
func (p *page) chosen() (*prewgsl.Template, prewgsl.Variant, error) {
	t, err := parse()
	if err != nil {
		return nil, prewgsl.Variant{}, err
	}
	var names []string
	name, best := "", -1
	for v := range t.Variants() {
		if likeness := p.likeness(t, v); likeness > best {
			name, best = v.Name(), likeness
		}
		if names = append(names, v.Name()); len(names) > maxListed {
			break
		}
	}
	v, err := t.Variant(name)
	if err == nil && len(names) > maxListed {
		v = p.withPickedValues(t, v)
	}
	offer(names, v.Name())
	return t, v, err
}

// withPickedValues reaches a variant past the end of the list, one axis at a time.
func (p *page) withPickedValues(t *prewgsl.Template, v prewgsl.Variant) prewgsl.Variant {
	for _, axis := range t.Axes() {
		if wanted, ok := p.picked.Value(axis.Name); ok {
			if next, err := v.Switch(axis.Name + "=" + wanted); err == nil {
				v = next
			}
		}
	}
	return v
}

// offer fills the picker, and says if it leaves some variants out.
func offer(names []string, chosen string) {
	picker, option := element("variant"), js.Global().Get("Option")
	picker.Call("replaceChildren")
	listed := slices.Clone(names[:min(len(names), maxListed)])
	if !slices.Contains(listed, chosen) {
		listed = append(listed, chosen)
	}
	for _, name := range listed {
		picker.Call("add", option.New(name, name, false, name == chosen))
	}
	if len(names) > maxListed {
		rest := option.New(fmt.Sprintf("Only the first %d are listed", maxListed))
		rest.Set("disabled", true)
		picker.Call("add", rest)
	}
}

func (p *page) refresh() {
	code, warnings, err := p.expand()
	element("expansion").Set("value", code)
	element("warnings").Set("textContent", strings.Join(warnings, "\n"))
	numberLines("template")
	numberLines("expansion")
	show("", err)
}

// expand returns the chosen variant's code, with what checking it finds.
func (p *page) expand() (code string, warnings []string, err error) {
	t, v, err := p.chosen()
	if err != nil {
		return "", nil, err
	}
	src, err := t.Expand(v)
	if err != nil {
		return "", nil, err
	}
	result, err := t.Check(context.Background(), prewgsl.CheckOptions{Filter: v.Name()})
	if err != nil {
		return "", nil, err
	}
	for _, finding := range result.Findings {
		if finding.Severity != prewgsl.SeverityError {
			warnings = append(warnings, finding.Error())
		} else {
			err = errors.Join(err, &finding)
		}
	}
	return strings.TrimSpace(src.Text), warnings, err
}

func (p *page) run(dev *jit.Device) (string, error) {
	ctx := context.Background()
	t, v, err := p.chosen()
	if err != nil {
		return "", err
	}
	k, err := dev.Compile(ctx, t, v, jit.Evictable()) // Each edit makes a new kernel.
	if err != nil {
		return "", err
	}
	a, b := words("a"), words("b")
	if len(a) != len(b) || len(a) == 0 {
		return "", fmt.Errorf("a has %d numbers and b has %d: give each the same count, at least one", len(a), len(b))
	}
	inputs := map[string][]string{"a": a, "b": b, "out": slices.Repeat([]string{"0"}, len(a))}

	args := jit.Args{}
	var out *jit.Buffer
	var outType scalar
	for _, binding := range k.Bindings() {
		numbers, known := inputs[binding.Name]
		kind, isScalar := scalars[binding.Type.Name]
		if !known || !isScalar {
			return "", fmt.Errorf("this page binds a, b and out as arrays of f32, f16, i32 or u32, not %s: %s", binding.Name, binding.Type)
		}
		data, err := kind.encode(numbers)
		if err != nil {
			return "", fmt.Errorf("%s: %w", binding.Name, err)
		}
		buffer, err := jit.Upload(dev, data)
		if err != nil {
			return "", err
		}
		defer func() { _ = buffer.Release() }()
		if args[binding.Name] = buffer; binding.Name == "out" {
			out, outType = buffer, kind
		}
	}
	if out == nil {
		return "", errors.New("the shader never uses out, so there is nothing to show")
	}
	batch := dev.Batch()
	batch.Dispatch(k, jit.Threads(len(a)), args)
	if err := batch.Submit(); err != nil {
		return "", err
	}
	data, err := jit.Read[byte](ctx, out)
	if err != nil {
		return "", err
	}
	return outType.decode(data, len(a)), nil
}

func words(id string) []string { return strings.Fields(strings.ReplaceAll(valueOf(id), ",", " ")) }
