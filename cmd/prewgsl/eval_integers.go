package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"go/token"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/kernels"
)

// This file keeps eval's own choice of types from costing an integer its last digits.

// wholeFloats is the size up to which f32 holds every integer.
const wholeFloats = 1 << 24

// withExactParams passes each large whole parameter that would be a float as an integer, and returns
// an expression that first rounds it. It is then still a float, and keeps its digits.
func withExactParams(expression string, params []string, operands kernels.Operands) string {
	for _, setting := range params {
		name, text, _ := strings.Cut(setting, "=")
		whole, err := strconv.ParseInt(text, 10, 64)
		_, isFloat := operands[name].(float64)
		if !isFloat || err != nil || !token.IsIdentifier(name) || whole < math.MinInt32 || whole > math.MaxUint32 || max(whole, -whole) <= wholeFloats {
			continue
		}
		if operands[name] = int32(whole); whole > 0 {
			operands[name] = uint32(whole)
		}
		expression = fmt.Sprintf("let %s = round(%[1]s); %s", name, expression)
	}
	return expression
}

// mayBeRoundedIntegers reports whether floats are all integers of 32 bits, and some are too large to be sure of.
func mayBeRoundedIntegers(floats []byte) (hasLarge bool) {
	for element := range slices.Chunk(floats, 4) {
		x := math.Float32frombits(binary.LittleEndian.Uint32(element))
		if float32(int64(x)) != x || x < math.MinInt32 || x > math.MaxUint32 {
			return false
		}
		hasLarge = hasLarge || max(x, -x) >= wholeFloats
	}
	return hasLarge
}

// exactResult returns a result of whole f32 values, or those values as integers if f32 has rounded some.
func exactResult(ctx context.Context, result kernels.Tensor, expression string, operands kernels.Operands) (kernels.Tensor, error) {
	dev, last := result.Buffer().Device(), strings.LastIndexByte(expression, ';')+1
	named := expression[:last] + "let x = " + expression[last:] + "; "
	for unsigned, typ := range []kernels.Type{kernels.I32, kernels.U32} {
		whole, err := kernels.New(dev, typ, result.Shape()...)
		if err != nil {
			return result, err
		}
		// An element is 2 if the type can't hold it, and otherwise 1 if f32 can't.
		changes, err := kernels.New(dev, kernels.I32, result.Shape()...)
		if err != nil {
			return result, err
		}
		b := dev.Batch()
		kernels.Eval(b, whole, expression, operands)
		kernels.Eval(b, changes, named+fmt.Sprintf("let i = %s(x); select(i %% 256 != %[1]s(f32(i) %% 256), 2, x != i || x >= %d)", typ, int64(1)<<(31+unsigned)), operands)
		if err := b.Submit(); err != nil {
			return result, err
		}
		found, err := kernels.Read[int32](ctx, changes)
		if err != nil || slices.Max(found) == 1 {
			return whole, err
		}
	}
	return result, nil
}
