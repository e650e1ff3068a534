package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/prewgsl/prewgsl/kernels"
)

// maxNMSE leaves room for devices that round a matrix product's inputs to f16.
const maxNMSE = 1e-6

// compareWithCPU computes the first and the last token in float64, and returns the normalized
// mean squared error of got.
func (l *block) compareWithCPU(input, got []float32) (float64, error) {
	var matrices [3][]float32
	for i, packed := range [][]byte{l.gate, l.up, l.down} {
		var err error
		if matrices[i], err = kernels.Dequantize(kernels.Q4_0, packed); err != nil {
			return 0, err
		}
	}
	var wrong, total float64
	for _, token := range slices.Compact([]int{0, l.tokens - 1}) {
		x := input[token*l.width:][:l.width]
		normed := l.normalize(x)
		gate, up := product(matrices[0], normed), product(matrices[1], normed)
		for i, g := range gate {
			gate[i] = g / (1 + math.Exp(-g)) * up[i]
		}
		for i, y := range product(matrices[2], gate) {
			want := y + float64(x[i])
			wrong += math.Pow(float64(got[token*l.width+i])-want, 2)
			total += want * want
		}
	}
	if nmse := wrong / total; nmse <= maxNMSE {
		return nmse, nil
	}
	return 0, fmt.Errorf("the result differs from the CPU's: NMSE %.1e", wrong/total)
}

func (l *block) normalize(x []float32) []float64 {
	var squares float64
	for _, value := range x {
		squares += float64(value) * float64(value)
	}
	normed := make([]float64, len(x))
	for i, value := range x {
		normed[i] = float64(value) / math.Sqrt(squares/float64(len(x))+epsilon) * float64(l.norm[i])
	}
	return normed
}

func product(matrix []float32, vector []float64) (result []float64) {
	for row := range slices.Chunk(matrix, len(vector)) {
		var sum float64
		for i, weight := range row {
			sum += float64(weight) * vector[i]
		}
		result = append(result, sum)
	}
	return result
}
