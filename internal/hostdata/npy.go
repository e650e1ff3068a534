package hostdata

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/prewgsl/prewgsl/internal/gen"
)

// load reads a .npy file. WGSL has no 64-bit numbers, so those become 32-bit ones if they fit.
func (a *Array) load(path string) error {
	file, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := a.decode(file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (a *Array) decode(file []byte) error {
	rest := bytes.NewBuffer(file)
	header, err := readHeader(rest)
	if err != nil {
		return err
	}
	descr := strings.Trim(header.Descr.Type, "'")
	if a.Type, err = typeOfDescr(descr); err != nil {
		return err
	}
	a.Shape, a.Data = header.Descr.Shape, rest.Bytes()
	if err := checkShape(a.Shape); err != nil {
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
	if header.Descr.Fortran {
		a.fromFortranOrder()
	}
	if a.Type.bytes == 8 {
		return a.narrow()
	}
	return nil
}

var errNotNPY = errors.New("this is not a .npy file as numpy.save writes it")

func readHeader(file *bytes.Buffer) (header npy.Header, err error) {
	// The library allocates whatever length the file claims, and panics on some damaged headers.
	if head := file.Bytes(); len(head) < 12 || head[6] == 2 && int(typeU32.load(head[8:])) > len(head) {
		return header, errNotNPY
	}
	defer func() {
		if recover() != nil {
			err = errNotNPY
		}
	}()
	r, err := npy.NewReader(file)
	if err != nil {
		return header, fmt.Errorf("%w (%w)", errNotNPY, err)
	}
	return r.Header, nil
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
	for element := range slices.Chunk(a.Data, wide.bytes) {
		bits := wide.load(element)
		fits := bits == uint64(uint32(bits))
		switch wide.kind {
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
	head := binary.LittleEndian.AppendUint16(append(npy.Magic[:], 1, 0), uint16(len(dict)))
	_, err := gen.File{Path: path, Data: slices.Concat(head, []byte(dict), data)}.Write()
	return err
}
