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

	"github.com/prewgsl/prewgsl/internal/outfile"
)

const magic = "\x93NUMPY"

// load reads a .npy file. Its 64-bit numbers stay as they are until Narrow or Fit.
func (a *Array) load(path string) error {
	a.Path = path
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
	return nil
}

var errNotNPY = errors.New("this is not a .npy file as numpy.save writes it")

// The header is a Python dict. Programs other than NumPy write its three keys in any order and with
// any spacing, which Go's .npy libraries misread.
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

// narrowTypes has the 32-bit type of each kind of 64-bit number.
var narrowTypes = map[byte]Type{'f': typeF32, 'i': typeI32, 'u': typeU32}

// Narrow turns 64-bit numbers, which WGSL lacks, into the 32-bit ones of the same kind. The type never
// depends on the values: one that doesn't fit is an error.
func (a *Array) Narrow() error { return a.narrowTo(narrowTypes[a.Type.kind]) }

func (a *Array) narrowTo(narrow Type) error {
	wide := a.Type
	if wide.bytes != 8 {
		return nil
	}
	data := make([]byte, 0, len(a.Data)/2+8)
	for element := range slices.Chunk(a.Data, wide.bytes) {
		bits := wide.load(element)
		fits := bits <= math.MaxUint32
		switch narrow.kind {
		case 'i':
			fits = bits <= math.MaxInt32 || wide.kind == 'i' && int64(bits) == int64(int32(bits))
		case 'f':
			bits, fits = narrow.fromFloat(math.Float64frombits(bits))
		}
		if !fits {
			return fmt.Errorf("%s: element %d is outside the range of %s, and WGSL has no %s: convert the array with astype",
				a.Path, len(data)/4, narrow, wide)
		}
		data = narrow.append(data, bits)
	}
	a.Type, a.Data, a.isLossy = narrow, data, true
	return nil
}

var npyKind = outfile.Prefixed("a .npy file", magic)

// CheckSaves reports a path that Save must not write: one of the inputs, a file that is of another kind,
// or one that comes twice. An array may go back to the file that it came from, unless that would lose something.
func CheckSaves(inputs []string, read []*Array, saves map[*Array][]string) error {
	var all []outfile.File
	for saved, paths := range saves {
		others := slices.Clone(inputs)
		for _, a := range read {
			if a.Path != "" && (a != saved || a.isLossy) {
				others = append(others, a.Path)
			}
		}
		if err := outfile.CheckNotInputs(others, paths...); err != nil {
			return err
		}
		for _, path := range paths {
			kind, err := saved.kindAt(path)
			if err != nil {
				return err
			}
			all = append(all, outfile.File{Path: path, Kind: kind})
		}
	}
	return outfile.Check(nil, all...)
}

// Save writes the array as a .npy file, or a texture as a PNG image if the path says so. NumPy has no
// bf16, so that is saved as f32.
func (a *Array) Save(path string) error {
	if a.Texture != nil && isPNG(path) {
		return a.savePNG(path)
	}
	typ, data := a.Type, a.Data
	if typ.kind == 'b' {
		typ, data = typeF32, nil
		for element := range slices.Chunk(a.Data, a.Type.bytes) {
			data = typ.append(data, a.Type.load(element)<<16)
		}
	}
	// Go's .npy libraries can't write f16, and take seconds for 64 MiB.
	sizes := strings.Join(strings.Fields(strings.Trim(fmt.Sprint(a.Shape), "[]")), ", ")
	if len(a.Shape) == 1 {
		sizes += "," // Python needs it to see a tuple.
	}
	dict := fmt.Sprintf("{'descr': '<%c%d', 'fortran_order': False, 'shape': (%s), }", typ.kind, typ.bytes, sizes)
	const preamble, alignment = 10, 64
	dict += strings.Repeat(" ", -(preamble+len(dict)+1)&(alignment-1)) + "\n"
	head := binary.LittleEndian.AppendUint16(append([]byte(magic), 1, 0), uint16(len(dict)))
	_, err := outfile.File{Path: path, Data: slices.Concat(head, []byte(dict), data), Kind: npyKind}.Write()
	return err
}
