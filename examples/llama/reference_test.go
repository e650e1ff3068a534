package main

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/prewgsl/prewgsl/kernels"
)

func bytesOf(t *testing.T, w weight) []byte {
	t.Helper()
	data, err := io.ReadAll(io.NewSectionReader(w.data, 0, w.data.Size()))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func floatsOf(t *testing.T, typ kernels.Type, data []byte) []float32 {
	t.Helper()
	values, err := kernels.Dequantize(typ, data)
	if typ == kernels.F32 {
		values = make([]float32, len(data)/4)
		_, err = binary.Decode(data, binary.LittleEndian, values)
	}
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func dot[T float32 | float64](a []T, b []float64) (sum float64) {
	for i, value := range a {
		sum += float64(value) * b[i]
	}
	return sum
}

// reference returns the logits that follow each token, in plain float64.
func reference(t *testing.T, m *model, tokens []int) (logits [][]float64) {
	t.Helper()
	weights := map[string][]float32{}
	for name, w := range m.weights {
		weights[name] = floatsOf(t, w.typ, bytesOf(t, w))
	}
	if weights["output.weight"] == nil {
		weights["output.weight"] = weights["token_embd.weight"]
	}
	times := func(name string, x []float64) (y []float64) {
		for row := range slices.Chunk(weights[name], len(x)) {
			y = append(y, dot(row, x))
		}
		return y
	}
	norm := func(name string, x []float64) (y []float64) {
		for i, value := range x {
			y = append(y, value/math.Sqrt(dot(x, x)/float64(len(x))+float64(m.epsilon))*float64(weights[name][i]))
		}
		return y
	}
	add := func(x, change []float64) {
		for i := range x {
			x[i] += change[i]
		}
	}
	keys, values := make([][][]float64, m.layers), make([][][]float64, m.layers)
	for position, token := range tokens {
		var x []float64
		for _, value := range weights["token_embd.weight"][token*m.width:][:m.width] {
			x = append(x, float64(value))
		}
		for layer := range m.layers {
			name := func(part string) string { return weightName(layer, part) }
			normed := norm(name("attn_norm"), x)
			keys[layer] = append(keys[layer], rotated(m, times(name("attn_k"), normed), position))
			values[layer] = append(values[layer], times(name("attn_v"), normed))
			add(x, times(name("attn_output"), attend(m, rotated(m, times(name("attn_q"), normed), position), keys[layer], values[layer])))
			normed = norm(name("ffn_norm"), x)
			active := times(name("ffn_up"), normed)
			for i, gate := range times(name("ffn_gate"), normed) {
				active[i] *= gate / (1 + math.Exp(-gate))
			}
			add(x, times(name("ffn_down"), active))
		}
		logits = append(logits, times("output.weight", norm("output_norm.weight", x)))
	}
	return logits
}

func rotated(m *model, x []float64, position int) []float64 {
	for i := 0; i < len(x); i += 2 {
		angle := float64(position) * math.Pow(m.rotation.Base, -float64(i%m.headSize)/float64(m.headSize))
		if m.rotation.Factors != nil {
			angle /= float64(m.rotation.Factors[i%m.headSize/2])
		}
		sin, cos := math.Sincos(angle)
		x[i], x[i+1] = x[i]*cos-x[i+1]*sin, x[i]*sin+x[i+1]*cos
	}
	return x
}

func attend(m *model, q []float64, keys, values [][]float64) []float64 {
	mixed := make([]float64, len(q))
	for head := range m.heads {
		own, shared := head*m.headSize, head/(m.heads/m.kvHeads)*m.headSize
		shares, total := make([]float64, len(keys)), 0.0
		for i, key := range keys {
			shares[i] = math.Exp(dot(q[own:][:m.headSize], key[shared:]) / math.Sqrt(float64(m.headSize)))
			total += shares[i]
		}
		for i, value := range values {
			for j := range m.headSize {
				mixed[own+j] += shares[i] / total * value[shared+j]
			}
		}
	}
	return mixed
}
