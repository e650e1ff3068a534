//go:build js

// Command browser is a page that edits a template, picks a variant and runs it on WebGPU.
// `make page` builds it into bin/page, to be served from localhost.
package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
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

func main() {
	edited, picked, launched := events("template", "input"), events("variant", "change"), events("launch", "submit")
	show("", expand())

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
			show("", expand())
		case <-picked:
			show("", expand())
		case <-launched:
			show(run(dev))
		}
	}
}

// chosen parses the template, offers its variants, and returns the one that is picked.
func chosen() (*prewgsl.Template, prewgsl.Variant, error) {
	t, err := prewgsl.Parse("template.wgsl", valueOf("template"))
	if err != nil {
		return nil, prewgsl.Variant{}, err
	}
	picked := valueOf("variant")
	var options []any
	for v := range t.Variants() {
		name := v.Name()
		options = append(options, js.Global().Get("Option").New(name, name, false, name == picked))
		if len(options) == maxListed {
			break
		}
	}
	element("variant").Call("replaceChildren", options...)
	v, err := t.Variant(valueOf("variant"))
	return t, v, err
}

func expand() error {
	element("expansion").Set("value", "")
	t, v, err := chosen()
	if err != nil {
		return err
	}
	src, err := t.Expand(v)
	if err != nil {
		return err
	}
	element("expansion").Set("value", strings.TrimSpace(src.Text))
	return nil
}

func numbers(id string) ([]float32, error) {
	var values []float32
	for word := range strings.FieldsSeq(strings.ReplaceAll(valueOf(id), ",", " ")) {
		value, err := strconv.ParseFloat(word, 32)
		if err != nil {
			return nil, fmt.Errorf("%s: %q is not a number", id, word)
		}
		values = append(values, float32(value))
	}
	return values, nil
}

func run(dev *jit.Device) (string, error) {
	ctx := context.Background()
	t, v, templateErr := chosen()
	a, aErr := numbers("a")
	b, bErr := numbers("b")
	if err := errors.Join(templateErr, aErr, bErr); err != nil {
		return "", err
	}
	if len(a) != len(b) {
		return "", fmt.Errorf("a has %d numbers and b has %d", len(a), len(b))
	}
	k, err := dev.Compile(ctx, t, v, jit.Evictable()) // each edit makes a new kernel
	if err != nil {
		return "", err
	}

	args := jit.Args{}
	for name, values := range map[string][]float32{"a": a, "b": b, "out": make([]float32, len(a))} {
		buffer, err := jit.Upload(dev, values)
		if err != nil {
			return "", err
		}
		defer func() { _ = buffer.Release() }()
		args[name] = buffer
	}
	batch := dev.Batch()
	batch.Dispatch(k, jit.Threads(len(a)), args)
	if err := batch.Submit(); err != nil {
		return "", err
	}
	out, err := jit.Read[float32](ctx, args["out"].(*jit.Buffer))
	return strings.Trim(fmt.Sprint(out), "[]"), err
}
