package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

const (
	// mostAtOnce is how many tokens of a prompt go through the layers together.
	mostAtOnce = 512
	// Attention takes one launch less if it knows that the context is no longer than this.
	shortContext = 256
	// The result is the likeliest token and, this many bytes on, the logits. So one read can fetch both.
	logitsAt = 256
)

// decoder is a model on a device, with the keys and values of the tokens that it has seen.
type decoder struct {
	*model
	dev      *jit.Device
	tensors  map[string]kernels.Tensor
	length   *jit.Var[uint32] // how many tokens those are
	capacity int
	programs map[step]*jit.Program
}

// step is what a program is recorded for: some new tokens, in a context with room for so many.
type step struct{ tokens, room int }

func newDecoder(dev *jit.Device, m *model, prompt, capacity int) (d *decoder, err error) {
	d = &decoder{m, dev, map[string]kernels.Tensor{}, jit.NewVar[uint32](0), capacity, map[step]*jit.Program{}}
	shapes := m.shapes()
	var data []byte
	for name, w := range m.weights {
		if !slices.Equal(w.shape, shapes[name]) {
			return nil, fmt.Errorf("a Llama has no %s of the shape %v", name, w.shape)
		}
		delete(shapes, name)
		data = slices.Grow(data[:0], int(w.data.Size()))[:w.data.Size()]
		if _, err = w.data.ReadAt(data, 0); err == nil {
			d.tensors[name], err = kernels.Upload(dev, w.typ, data, w.shape...)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	for name := range shapes {
		return nil, fmt.Errorf("the model lacks %s", name)
	}
	add := func(typ kernels.Type, shape []int, names ...string) {
		for i := 0; i < len(names) && err == nil; i++ {
			d.tensors[names[i]], err = kernels.New(dev, typ, shape...)
		}
	}
	rows := min(prompt, mostAtOnce)
	add(kernels.I32, []int{rows}, "tokens")
	add(kernels.F32, []int{rows, m.width}, "x", "normed", "change")
	add(kernels.F32, []int{rows, m.heads * m.headSize}, "q", "mixed")
	add(kernels.F32, []int{rows, m.kvHeads * m.headSize}, "k", "v")
	add(kernels.F32, []int{rows, m.hidden}, "gate", "up", "active")
	add(kernels.F32, []int{logitsAt/4 + m.vocabulary}, "result")
	for layer := range m.layers {
		add(kernels.F16, []int{capacity, m.kvHeads, m.headSize}, weightName(layer, "keys"), weightName(layer, "values"))
	}
	return d, err
}

// record returns the program that takes the last n of d.length tokens to the likeliest next one.
// It is written an operation at a time. Record joins them into a few launches for each layer.
func (d *decoder) record(n, room int) (*jit.Program, error) {
	b, first := d.dev.Batch(), 0
	at := func(name string) kernels.Tensor { return d.tensors[name].Slice(0, first, n).Temporary() }
	heads := func(name string) kernels.Tensor { return at(name).Reshape(n, -1, d.headSize) }
	kernels.GetRows(b, at("x"), d.tensors["token_embd.weight"], d.tensors["tokens"].Slice(0, 0, n))
	for layer := range d.layers {
		weights := func(name string) kernels.Tensor { return d.tensors[weightName(layer, name)] }
		cache := func(name string) kernels.Tensor { return weights(name).Slice(0, 0, room).Prefix(0, d.length) }
		kernels.RMSNorm(b, at("normed"), at("x"), weights("attn_norm"), d.epsilon)
		kernels.MulMat(b, at("q"), weights("attn_q"), at("normed"))
		kernels.MulMat(b, at("k"), weights("attn_k"), at("normed"))
		kernels.MulMat(b, at("v"), weights("attn_v"), at("normed"))
		kernels.Attention(b, heads("mixed"), heads("q"), cache("keys"), cache("values"),
			kernels.AttentionOptions{Causal: true, NewKeys: heads("k"), NewValues: heads("v"), Rotation: &d.rotation})
		if layer == d.layers-1 {
			first = n - 1 // From here on, only the last token matters.
		}
		kernels.MulMat(b, at("change"), weights("attn_output"), at("mixed"))
		kernels.Add(b, at("x"), at("x"), at("change"))
		kernels.RMSNorm(b, at("normed"), at("x"), weights("ffn_norm"), d.epsilon)
		kernels.MulMat(b, at("gate"), weights("ffn_gate"), at("normed"))
		kernels.MulMat(b, at("up"), weights("ffn_up"), at("normed"))
		kernels.SwiGLU(b, at("active"), at("gate"), at("up"))
		kernels.MulMat(b, at("change"), weights("ffn_down"), at("active"))
		kernels.Add(b, at("x"), at("x"), at("change"))
	}
	kernels.RMSNorm(b, at("normed"), at("x"), d.tensors["output_norm.weight"], d.epsilon)
	result := d.tensors["result"].Buffer()
	logits, likeliest := kernels.View(result, logitsAt, kernels.F32, 1, d.vocabulary), kernels.View(result, 0, kernels.I32, 1)
	kernels.MulMat(b, logits, cmp.Or(d.tensors["output.weight"], d.tensors["token_embd.weight"]), at("normed"))
	kernels.ArgMax(b, likeliest, logits, 1)
	return b.Record()
}

// next adds some tokens, and returns the likeliest to follow them. logits may be nil.
func (d *decoder) next(ctx context.Context, tokens []int32, logits io.Writer) (id int32, err error) {
	for part := range slices.Chunk(tokens, mostAtOnce) {
		s := step{len(part), d.capacity}
		if d.length.Set(d.length.Get() + uint32(s.tokens)); s.tokens == 1 && d.length.Get() <= shortContext {
			s.room = min(s.room, shortContext)
		}
		if d.programs[s] == nil {
			if d.programs[s], err = d.record(s.tokens, s.room); err != nil {
				return 0, err
			}
		}
		if err := errors.Join(jit.Write(d.tensors["tokens"].Buffer(), part), d.programs[s].Run()); err != nil {
			return 0, err
		}
	}
	wanted := d.tensors["result"].Buffer().Whole()
	if logits == nil {
		wanted = d.tensors["result"].Buffer().Range(0, 4)
	}
	readErr := jit.ReadFunc(ctx, wanted, func(result []byte) {
		if id = int32(binary.LittleEndian.Uint32(result)); logits != nil {
			_, err = logits.Write(result[logitsAt:])
		}
	})
	return id, errors.Join(readErr, err)
}
