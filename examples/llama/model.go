package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"slices"

	gguf "github.com/gpustack/gguf-parser-go"

	"github.com/prewgsl/prewgsl/kernels"
)

// model is a Llama on the host. Its weights have the names that GGUF gives them.
type model struct {
	width, hidden, layers, heads, kvHeads, headSize, vocabulary int

	epsilon  float32
	rotation kernels.Rotation
	weights  map[string]weight
}

type weight struct {
	typ   kernels.Type
	shape []int
	data  *io.SectionReader
}

func readModel(path string) (*model, error) {
	header, err := gguf.ParseGGUFFile(path, gguf.UseMMap(), gguf.SkipLargeMetadata())
	if err != nil {
		return nil, err
	}
	a := header.Architecture()
	switch {
	case a.Architecture != "llama":
		return nil, fmt.Errorf("the architecture is %q, not llama", a.Architecture)
	case len(header.SplitSizes) > 1 || header.Header.Magic != gguf.GGUFMagicGGUFLe:
		return nil, errors.New("the model must be one little-endian file")
	case a.BlockCount > header.Header.TensorCount:
		return nil, fmt.Errorf("%d tensors are too few for %d layers", header.Header.TensorCount, a.BlockCount)
	case a.RoPEFrequencyScale != 1:
		return nil, errors.New("RoPE can be scaled only by rope_freqs.weight")
	}
	m := &model{
		width: int(a.EmbeddingLength), layers: int(a.BlockCount), headSize: int(a.AttentionKeyLength),
		heads: int(a.AttentionHeadCount), kvHeads: int(a.AttentionHeadCountKV), epsilon: a.AttentionLayerNormRMSEpsilon,
		rotation: kernels.Rotation{Base: float64(a.RoPEFrequencyBase), Dims: int(a.RoPEDimensionCount)}, weights: map[string]weight{},
	}
	file, err := os.Open(path) // It stays open for the weights.
	if err != nil {
		return nil, err
	}
	for _, info := range header.TensorInfos {
		typ, err := kernels.ParseType(info.Type.String())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", info.Name, err)
		}
		w := weight{typ: typ, data: io.NewSectionReader(file, header.TensorDataStartOffset+int64(info.Offset), int64(info.Bytes()))}
		for _, size := range slices.Backward(info.Dimensions) { // GGUF has the fastest axis first.
			w.shape = append(w.shape, int(size))
		}
		m.weights[info.Name] = w
	}
	embeddings, up := m.weights["token_embd.weight"], m.weights["blk.0.ffn_up.weight"]
	if len(embeddings.shape) != 2 || len(up.shape) != 2 {
		return nil, errors.New("token_embd.weight and blk.0.ffn_up.weight must be matrices")
	}
	m.vocabulary, m.hidden = embeddings.shape[0], up.shape[0]
	if factors, ok := m.weights["rope_freqs.weight"]; ok {
		delete(m.weights, "rope_freqs.weight")
		m.rotation.Factors = make([]float32, factors.data.Size()/4)
		err = binary.Read(factors.data, binary.LittleEndian, m.rotation.Factors)
	}
	return m, err
}

// shapes has every weight of the model. One without output.weight uses its embeddings there.
func (m *model) shapes() map[string][]int {
	all, shared := m.heads*m.headSize, m.kvHeads*m.headSize
	shapes := map[string][]int{"token_embd.weight": {m.vocabulary, m.width}, "output_norm.weight": {m.width}}
	if _, ok := m.weights["output.weight"]; ok {
		shapes["output.weight"] = shapes["token_embd.weight"]
	}
	for layer := range m.layers {
		for name, shape := range map[string][]int{
			"attn_norm": {m.width}, "attn_q": {all, m.width}, "attn_k": {shared, m.width}, "attn_v": {shared, m.width}, "attn_output": {m.width, all},
			"ffn_norm": {m.width}, "ffn_gate": {m.hidden, m.width}, "ffn_up": {m.hidden, m.width}, "ffn_down": {m.width, m.hidden},
		} {
			shapes[weightName(layer, name)] = shape
		}
	}
	return shapes
}

func weightName(layer int, name string) string { return fmt.Sprintf("blk.%d.%s.weight", layer, name) }

func randomModel() *model {
	m := &model{width: 256, hidden: 512, layers: 2, heads: 4, kvHeads: 2, headSize: 64, vocabulary: 1000, epsilon: 1e-5}
	m.rotation.Base, m.weights = 10000, map[string]weight{}
	random, shapes := rand.New(rand.NewPCG(1, 2)), m.shapes()
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		shape := shapes[name]
		typ, values, mean := kernels.F32, make([]float32, shape[0]), 1.0
		if len(shape) == 2 {
			typ, values, mean = kernels.Q4_0, make([]float32, shape[0]*shape[1]), 0
		}
		for i := range values {
			values[i] = float32(mean + random.NormFloat64()/10)
		}
		data, _ := binary.Append(nil, binary.LittleEndian, values) // Neither this nor Quantize can fail.
		if typ == kernels.Q4_0 {
			data, _ = kernels.Quantize(typ, values)
		}
		m.weights[name] = weight{typ, shape, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))}
	}
	return m
}
