package pack

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/prewgsl/prewgsl/internal/wgsl"
)

// Elements lays out slices of one Go type as the elements of a binding. It is safe for concurrent use.
type Elements struct {
	layout *Layout
	// The elements lie stride bytes apart from start on. There are at most limit, unless that is zero.
	start         int64
	stride, limit int
	// size is that of the last element, which in a binding of one value has no padding after it.
	size int

	goSize int
	steps  []step
	// isSame says that the Go memory has the layout already.
	isSame bool
}

// Elements matches a Go type with an element of the binding's array or, if it has none, with all of it.
func (l *Layout) Elements(host reflect.Type) (*Elements, error) {
	e := &Elements{layout: l, goSize: int(host.Size()), limit: 1, stride: l.typ.ArrayStride(), size: l.typ.Size()}
	element, array := l.typ, l.typ
	if n := len(array.Fields); n == 1 || n > 1 && l.stride != 0 {
		array = array.Fields[n-1].Type
	}
	if array.Kind == wgsl.Array {
		element, e.start, e.limit = array.Elem, l.arrayStart, array.Count
		e.stride, e.size = array.Stride(), array.Stride()
	}
	var p planner
	if err := p.add(withoutPadding(host, element), element, 0, 0, "an element"); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(p.steps, func(s step) bool { return s.element != nil }); i >= 0 {
		return nil, fmt.Errorf("%s is a slice in Go: make it an array", p.steps[i].path)
	}
	e.steps = p.steps
	// binary.Size refuses a type with pointers, which a read must not overwrite with padding.
	e.isSame = e.goSize == e.stride && binary.Size(reflect.New(host).Interface()) > 0 &&
		!slices.ContainsFunc(e.steps, func(s step) bool { return s.from != s.to })
	return e, nil
}

// Extent returns where the first count elements lie in the binding.
func (e *Elements) Extent(count int) (offset, size int64, err error) {
	switch {
	case count < 0 || int64(count) > 1<<52/int64(e.stride):
		return 0, 0, fmt.Errorf("a buffer can't have %d elements", count)
	case e.limit > 0 && count > e.limit:
		return 0, 0, fmt.Errorf("%s has room for %d of the Go type, not %d", e.layout.typ, e.limit, count)
	}
	return e.start, e.bytes(count), nil
}

func (e *Elements) bytes(count int) int64 {
	return max(int64(count-1)*int64(e.stride)+int64(e.size), 0)
}

// BufferSize returns the size of a binding with count elements, or with more if its type needs them.
func (e *Elements) BufferSize(count int) (int64, error) {
	offset, size, err := e.Extent(count)
	if count == 0 && e.limit == 0 {
		return offset, err
	}
	return max(offset+size, int64(e.layout.typ.Size())), err
}

// Count returns the number of elements in a binding of this size.
func (e *Elements) Count(size int64) (int, error) {
	count := int((size - e.start + int64(e.stride-e.size)) / int64(e.stride))
	if e.limit > 0 {
		return min(count, e.limit), nil
	}
	return count, e.layout.CheckSize(size)
}

// Filler returns a function that lays out any run of whole elements, each of unit bytes, straight into a
// driver's staging memory. It is nil if the values need no conversion, or their size doesn't suit that.
func (e *Elements) Filler(values unsafe.Pointer) (unit int, fill func(part []byte, at int)) {
	if e.isSame || e.size != e.stride || e.stride%4 != 0 || e.stride > blockSize {
		return 0, nil
	}
	return e.stride, func(part []byte, at int) {
		// Staging memory may be uncached, and is then fast only if it is written in order and without gaps.
		var block [blockSize]byte
		first := at / e.stride
		for to := range slices.Chunk(part, blockSize/e.stride*e.stride) {
			e.convertBlock(unsafe.Add(values, first*e.goSize), block[:len(to)], true)
			first += copy(to, block[:]) / e.stride
		}
	}
}

// A Mover takes or fills the bytes that lie at some distance from the first element.
type Mover func(at int64, data []byte) error

// Pack lays out count Go values, and hands them to write in pieces.
func (e *Elements) Pack(values unsafe.Pointer, count int, write Mover) error {
	return e.inPieces(values, count, write, true)
}

// Unpack fills count Go values from the pieces that read gives.
func (e *Elements) Unpack(values unsafe.Pointer, count int, read Mover) error {
	return e.inPieces(values, count, read, false)
}

const (
	// A piece is long enough for all cores and for the driver's pipeline of copies, and bounds the host's memory.
	pieceSize = 16 << 20
	// A core is worth starting for this many bytes.
	leastShare = 256 << 10
	// Each step runs over a block that fits the first cache.
	blockSize = 8 << 10
)

var pieces = sync.Pool{New: func() any { return new([]byte) }}

func (e *Elements) inPieces(values unsafe.Pointer, count int, move Mover, isPacking bool) error {
	if e.isSame || count == 0 {
		return move(0, unsafe.Slice((*byte)(values), e.bytes(count)))
	}
	room := pieces.Get().(*[]byte)
	defer pieces.Put(room)
	perPiece := min(max(pieceSize/e.stride, 1), count)
	*room = slices.Grow((*room)[:0], perPiece*e.stride)
	for first := 0; first < count; first += perPiece {
		n := min(perPiece, count-first)
		host, piece := unsafe.Add(values, first*e.goSize), (*room)[:n*e.stride]
		if isPacking {
			clear(piece) // The padding must not carry what the piece held before.
			e.convert(host, piece, true)
		}
		if err := move(int64(first)*int64(e.stride), piece[:e.bytes(n)]); err != nil {
			return err
		}
		if !isPacking {
			e.convert(host, piece, false)
		}
	}
	return nil
}

// convert copies between Go values and a piece on several cores, since one is slower than the bus.
func (e *Elements) convert(host unsafe.Pointer, piece []byte, isPacking bool) {
	count := len(piece) / e.stride
	workers := max(min(len(piece)/leastShare, runtime.GOMAXPROCS(0), count), 1)
	share := func(worker int) {
		perBlock, end := max(blockSize/e.stride, 1), count*(worker+1)/workers
		for first := count * worker / workers; first < end; first += perBlock {
			n := min(perBlock, end-first)
			e.convertBlock(unsafe.Add(host, first*e.goSize), piece[first*e.stride:][:n*e.stride], isPacking)
		}
	}
	var wg sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		wg.Go(func() { share(worker) })
	}
	share(0)
	wg.Wait()
}

func (e *Elements) convertBlock(host unsafe.Pointer, block []byte, isPacking bool) {
	count := len(block) / e.stride
	for i := range e.steps {
		s := &e.steps[i]
		inGo, inBlock := strided{unsafe.Add(host, s.from), e.goSize}, strided{unsafe.Pointer(&block[s.to]), e.stride}
		if isPacking {
			copyEach(inBlock, inGo, s.size, count)
		} else {
			copyEach(inGo, inBlock, s.size, count)
		}
	}
}

// strided is the same member of many elements.
type strided struct {
	first  unsafe.Pointer
	stride int
}

func (s strided) at(i int) unsafe.Pointer { return unsafe.Add(s.first, i*s.stride) }

// copyEach copies size bytes of each element. The sizes of scalars and vectors need no call of memmove.
func copyEach(to, from strided, size, count int) {
	switch size {
	case 4:
		copyAs[[4]byte](to, from, count)
	case 8:
		copyAs[[8]byte](to, from, count)
	case 12:
		copyAs[[12]byte](to, from, count)
	case 16:
		copyAs[[16]byte](to, from, count)
	default:
		for i := range count {
			copy(unsafe.Slice((*byte)(to.at(i)), size), unsafe.Slice((*byte)(from.at(i)), size))
		}
	}
}

func copyAs[T any](to, from strided, count int) {
	for i := range count {
		*(*T)(to.at(i)) = *(*T)(from.at(i))
	}
}
