//go:build js

package main

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/x448/float16"
)

// A scalar converts between the text and the bits of one WGSL type.
type scalar struct {
	name  string
	size  int
	parse func(text string) (bits uint32, err error)
	value func(bits uint32) any
}

// scalars holds each by the type of the binding that has it.
var scalars = map[string]scalar{
	"array<f32>": {"an f32", 4, func(text string) (uint32, error) {
		value, err := strconv.ParseFloat(text, 32)
		return math.Float32bits(float32(value)), err
	}, func(bits uint32) any { return math.Float32frombits(bits) }},
	"array<f16>": {"an f16", 2, func(text string) (uint32, error) {
		value, err := strconv.ParseFloat(text, 32)
		return uint32(float16.Fromfloat32(float32(value))), err
	}, func(bits uint32) any { return float16.Frombits(uint16(bits)).Float32() }},
	"array<i32>": {"an i32", 4, func(text string) (uint32, error) {
		value, err := strconv.ParseInt(text, 10, 32)
		return uint32(value), err
	}, func(bits uint32) any { return int32(bits) }},
	"array<u32>": {"a u32", 4, func(text string) (uint32, error) {
		value, err := strconv.ParseUint(text, 10, 32)
		return uint32(value), err
	}, func(bits uint32) any { return bits }},
}

func (s scalar) encode(numbers []string) (data []byte, err error) {
	for _, text := range numbers {
		bits, err := s.parse(text)
		if err != nil {
			return nil, fmt.Errorf("%q is not %s", text, s.name)
		}
		data = binary.LittleEndian.AppendUint32(data, bits)[:len(data)+s.size]
	}
	// A binding's size is a multiple of four bytes.
	return append(data, make([]byte, len(data)%4)...), nil
}

func (s scalar) decode(data []byte, count int) string {
	texts := make([]string, count)
	for i := range texts {
		var word [4]byte
		copy(word[:s.size], data[i*s.size:])
		texts[i] = fmt.Sprint(s.value(binary.LittleEndian.Uint32(word[:])))
	}
	return strings.Join(texts, " ")
}
