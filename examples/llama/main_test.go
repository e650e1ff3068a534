package main

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/kernels"
)

// expectAgreement runs the program on a file, or on none, and holds each step to the reference for m.
func expectAgreement(t *testing.T, m *model, file string, promptLength int) {
	t.Helper()
	const count = 4
	var args []string
	for i := range promptLength {
		args = append(args, strconv.Itoa(i*i*37%m.vocabulary))
	}
	var out strings.Builder
	o := options{model: file, logits: filepath.Join(t.TempDir(), "logits"), count: count, repeat: 1}
	if err := run(t.Context(), o, args, &out); err != nil {
		t.Fatal(err)
	}
	var tokens []int
	for _, word := range append(args, strings.Fields(out.String())...) {
		id, _ := strconv.Atoi(word)
		tokens = append(tokens, id)
	}
	data, err := os.ReadFile(o.logits)
	if err != nil || len(data) != 4*count*m.vocabulary || len(tokens) != promptLength+count {
		t.Fatalf("got the ids %q and %d bytes of logits (%v)", &out, len(data), err)
	}
	logits := floatsOf(t, kernels.F32, data)
	for step, want := range reference(t, m, tokens)[promptLength-1:][:count] {
		got, wrong := logits[step*m.vocabulary:][:m.vocabulary], 0.0
		for i, exact := range want {
			wrong += (float64(got[i]) - exact) * (float64(got[i]) - exact)
		}
		// The cache is in f16.
		if nmse := wrong / dot(want, want); !(nmse < 1e-4) || got[tokens[promptLength+step]] != slices.Max(got) {
			t.Errorf("step %d has an NMSE of %.3g, and chose %d", step, nmse, tokens[promptLength+step])
		}
	}
}

func TestTheRandomModelAgreesWithTheCPU(t *testing.T) {
	expectAgreement(t, randomModel(), "", mostAtOnce+1)
	expectAgreement(t, randomModel(), "", shortContext-2)
}

func weightOf(typ kernels.Type, data []byte, shape ...int) weight {
	return weight{typ, shape, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))}
}

// mixedModel has what real files have: K-quants, an output of its own, and factors for RoPE.
func mixedModel() *model {
	m := randomModel()
	m.rotation.Base = 500000
	for pair := range m.headSize / 2 {
		m.rotation.Factors = append(m.rotation.Factors, float32(1+pair%3))
	}
	blocks := func(typ kernels.Type, factors []int, shape ...int) weight {
		data := make([]byte, typ.Bytes(shape[0]*shape[1]))
		_, _ = rand.NewChaCha8([32]byte{}).Read(data) // never fails
		for block := range slices.Chunk(data, typ.Bytes(typ.BlockLength())) {
			for i, at := range factors {
				binary.LittleEndian.PutUint16(block[at:], 0x0400+uint16(i)*0x0b80) // 2^-14, and 7.5 times that
			}
		}
		return weightOf(typ, data, shape...)
	}
	m.weights["output.weight"] = blocks(kernels.Q6_K, []int{208}, m.vocabulary, m.width)
	m.weights["blk.0.attn_v.weight"] = blocks(kernels.Q6_K, []int{208}, m.kvHeads*m.headSize, m.width)
	m.weights["blk.1.ffn_down.weight"] = blocks(kernels.Q4_K, []int{0, 2}, m.width, m.hidden)
	return m
}

// fileOf returns a model as GGUF version 3.
func fileOf(t *testing.T, m *model, architecture string) []byte {
	t.Helper()
	var head, body []byte
	put := func(values ...any) {
		for _, value := range values {
			if text, ok := value.(string); ok {
				head = append(binary.LittleEndian.AppendUint64(head, uint64(len(text))), text...)
			} else {
				head, _ = binary.Append(head, binary.LittleEndian, value)
			}
		}
	}
	const isUint32, isFloat32, isString = uint32(4), uint32(6), uint32(8)
	sizes := map[string]int{"embedding_length": m.width, "block_count": m.layers, "attention.head_count": m.heads, "attention.head_count_kv": m.kvHeads}
	put([]byte("GGUF"), uint32(3), uint64(len(m.weights)+1), uint64(len(sizes)+3), "general.architecture", isString, architecture)
	put("llama.rope.freq_base", isFloat32, float32(m.rotation.Base), "llama.attention.layer_norm_rms_epsilon", isFloat32, m.epsilon)
	for key, size := range sizes {
		put("llama."+key, isUint32, uint32(size))
	}
	aligned := func(data []byte) []byte { return append(data, make([]byte, -len(data)&31)...) }
	add := func(name string, w weight) {
		put(name, uint32(len(w.shape)))
		for _, size := range slices.Backward(w.shape) {
			put(uint64(size))
		}
		const q5K = 13 // stands for every type that the kernels lack
		put(map[kernels.Type]uint32{kernels.Q4_0: 2, kernels.Q4_K: 12, kernels.Q6_K: 14, kernels.U32: q5K}[w.typ], uint64(len(body)))
		body = aligned(append(body, bytesOf(t, w)...))
	}
	for name, w := range m.weights {
		add(name, w)
	}
	factors, _ := binary.Append(nil, binary.LittleEndian, m.rotation.Factors)
	add("rope_freqs.weight", weightOf(kernels.F32, factors, len(m.rotation.Factors)))
	return append(aligned(head), body...)
}

func save(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.gguf")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAFileAgreesWithTheCPU(t *testing.T) {
	m := mixedModel()
	expectAgreement(t, m, save(t, fileOf(t, m, "llama")), 3)
}

func TestBadInputIsRefused(t *testing.T) {
	changed := func(change func(weights map[string]weight)) string {
		m := mixedModel()
		change(m.weights)
		return save(t, fileOf(t, m, "llama"))
	}
	good := fileOf(t, mixedModel(), "llama")
	for want, o := range map[string]options{
		`"qwen2", not llama`:    {model: save(t, fileOf(t, mixedModel(), "qwen2"))},
		"invalid GGUF":          {model: save(t, []byte("a page of text"))},
		"only":                  {model: save(t, good[:len(good)/2])},
		"exists already":        {logits: save(t, good)},
		"lacks blk.1.attn_q":    {model: changed(func(w map[string]weight) { delete(w, "blk.1.attn_q.weight") })},
		"no blk.0.attn_q.bias":  {model: changed(func(w map[string]weight) { w["blk.0.attn_q.bias"] = w["output_norm.weight"] })},
		`output.weight: "Q5_K"`: {model: changed(func(w map[string]weight) { w["output.weight"] = weightOf(kernels.U32, make([]byte, 176), 1, 256) })},
	} {
		o.count, o.repeat = 1, 1
		if err := run(t.Context(), o, nil, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if err := run(t.Context(), options{count: 1, repeat: 1}, []string{"1000"}, io.Discard); err == nil || !strings.Contains(err.Error(), "0 to 999") {
		t.Errorf("got %v for a token past the vocabulary", err)
	}
}
