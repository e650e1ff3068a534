package hostdata

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/prewgsl/prewgsl/internal/gen"
)

const magic = "\x93NUMPY"

// load reads a .npy file. WGSL has no 64-bit numbers, so those become 32-bit ones if they fit.
func (a *Array) load(path string) error {
	file, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if bytes.HasPrefix(file, []byte("PK")) {
		return fmt.Errorf("%s is an archive, as numpy.savez writes: save one array with numpy.save", path)
	}
	if err := a.decode(file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (a *Array) decode(file []byte) error {
	descr, fortran, err := a.readHeader(file)
	if err != nil {
		return err
	}
	if a.Type, err = typeOfDescr(descr); err != nil {
		return err
	}
	if len(a.Data) != a.Size() {
		return fmt.Errorf("the shape %v needs %d bytes of data, and the file has %d", a.Shape, a.Size(), len(a.Data))
	}
	if descr[0] == '>' {
		for element := range slices.Chunk(a.Data, a.Type.bytes) {
			slices.Reverse(element)
		}
	}
	if fortran {
		a.fromFortranOrder()
	}
	if a.Type.bytes == 8 {
		return a.narrow()
	}
	return nil
}

var errNotNPY = errors.New("this is not a .npy file as numpy.save writes it")

// The header is a Python dict. npyio takes only NumPy's own order, spacing and commas, and misreads
// the shape in what other programs write, so its three keys are found here.
var headerKeys = sync.OnceValue(func() [3]*regexp.Regexp {
	return [3]*regexp.Regexp{
		regexp.MustCompile(`['"]descr['"]\s*:\s*['"]?(\[.*\]|[^'"]+)`),
		regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`),
		regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`),
	}
})

// readHeader sets the shape, and the data as the file has it.
func (a *Array) readHeader(file []byte) (descr string, fortran bool, err error) {
	rest, ok := bytes.CutPrefix(file, []byte(magic))
	if !ok || len(rest) < 6 || rest[0] < 1 || rest[0] > 3 {
		return "", false, errNotNPY
	}
	length := typeU32
	if rest[0] == 1 {
		length.bytes = 2
	}
	size, rest := length.load(rest[2:]), rest[2+length.bytes:]
	if size > uint64(len(rest)) {
		return "", false, errNotNPY
	}
	var values [3]string
	for i, key := range headerKeys() {
		match := key.FindSubmatch(rest[:size])
		if match == nil {
			return "", false, errNotNPY
		}
		values[i] = string(match[1])
	}
	a.Data = rest[size:]
	// Python 2 put an L after each size.
	if sizes := strings.TrimRight(strings.ReplaceAll(values[2], "L", ""), ", "); sizes != "" {
		a.Shape, err = parseShape(sizes + "]")
	}
	return values[0], values[1] == "True", err
}

func typeOfDescr(descr string) (Type, error) {
	wide := []Type{{"f64", 'f', 8}, {"i64", 'i', 8}, {"u64", 'u', 8}}
	for _, t := range slices.Concat(allTypes, wide) {
		if t.kind != 'b' && strings.TrimLeft(descr, "<>|=") == fmt.Sprintf("%c%d", t.kind, t.bytes) {
			return t, nil
		}
	}
	return Type{}, fmt.Errorf("its type, %.40s, is neither an integer nor a float: convert it with astype", descr)
}

func (a *Array) fromFortranOrder() {
	width := a.Type.bytes
	strides, stride := make([]int, len(a.Shape)), width
	for axis, size := range a.Shape {
		strides[axis], stride = stride, stride*size
	}
	ordered, index, at := make([]byte, 0, len(a.Data)), make([]int, len(a.Shape)), 0
	for len(ordered) < len(a.Data) {
		ordered = append(ordered, a.Data[at:at+width]...)
		for axis, size := range slices.Backward(a.Shape) {
			index[axis]++
			if at += strides[axis]; index[axis] < size {
				break
			}
			at, index[axis] = at-size*strides[axis], 0
		}
	}
	a.Data = ordered
}

func (a *Array) narrow() error {
	wide, data := a.Type, make([]byte, 0, len(a.Data)/2+8)
	a.Type = map[byte]Type{'f': typeF32, 'i': typeI32, 'u': typeU32}[wide.kind]
	if wide.kind == 'i' && needsU32(a.Data) {
		a.Type = typeU32
	}
	a.narrowed = true
	for element := range slices.Chunk(a.Data, wide.bytes) {
		bits := wide.load(element)
		fits := bits == uint64(uint32(bits))
		switch a.Type.kind {
		case 'i':
			fits = int64(bits) == int64(int32(bits))
		case 'f':
			bits, fits = typeF32.fromFloat(math.Float64frombits(bits))
		}
		if !fits {
			return fmt.Errorf("element %d is too large for %s, and WGSL has no %s", len(data)/4, a.Type, wide)
		}
		data = a.Type.append(data, bits)
	}
	a.Data = data
	return nil
}

// needsU32 reports whether 64-bit integers, which NumPy makes by default, are too large for i32 and none is negative.
func needsU32(data []byte) bool {
	var all uint64
	for element := range slices.Chunk(data, 8) {
		all |= binary.LittleEndian.Uint64(element)
	}
	return all>>31 == 1
}

// Save writes the array as a .npy file. NumPy has no bf16, so that is saved as f32.
func (a *Array) Save(path string) error {
	typ, data := a.Type, a.Data
	if typ.kind == 'b' {
		typ, data = typeF32, nil
		for element := range slices.Chunk(a.Data, a.Type.bytes) {
			data = typ.append(data, a.Type.load(element)<<16)
		}
	}
	// npy.Write panics on f16 and takes 6 s for 64 MiB, so the header is written here.
	var sizes []byte
	for _, size := range a.Shape {
		sizes = fmt.Appendf(sizes, "%d, ", size)
	}
	dict := fmt.Sprintf("{'descr': '<%c%d', 'fortran_order': False, 'shape': (%s), }", typ.kind, typ.bytes, sizes)
	const preamble, alignment = 10, 64
	dict += strings.Repeat(" ", -(preamble+len(dict)+1)&(alignment-1)) + "\n"
	head := binary.LittleEndian.AppendUint16(append([]byte(magic), 1, 0), uint16(len(dict)))
	_, err := gen.File{Path: path, Data: slices.Concat(head, []byte(dict), data)}.Write()
	return err
}
