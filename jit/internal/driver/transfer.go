package driver

import "iter"

// Transfer is a run of bytes in a buffer, and the host's memory for it.
type Transfer struct {
	Buffer Handle
	Offset int64
	Data   []byte
}

// Transfers are laid end to end in staging memory, so that one submit and one map serve them all.
type Transfers []Transfer

// Size returns the number of bytes in all.
func (ts Transfers) Size() (size int) {
	for _, t := range ts {
		size += len(t.Data)
	}
	return size
}

// Chunk yields the parts of the transfers that lie in size bytes from start, each with its offset
// in that chunk.
func (ts Transfers) Chunk(start, size int) iter.Seq2[int, Transfer] {
	return func(yield func(int, Transfer) bool) {
		at := -start
		for _, t := range ts {
			from, to := max(-at, 0), min(size-at, len(t.Data))
			if from < to && !yield(at+from, Transfer{t.Buffer, t.Offset + int64(from), t.Data[from:to]}) {
				return
			}
			at += len(t.Data)
		}
	}
}

// Source makes Size bytes on demand. Fill writes those from at on, which is a multiple of Unit, and
// may be called from several goroutines at once. Unit is a multiple of 4, and at most MaxUnit.
type Source struct {
	Size, Unit int
	Fill       func(part []byte, at int)
}

// MaxUnit is less than any driver's staging memory.
const MaxUnit = 64 << 10

// Parts yields the start and the size of parts that have at most limit bytes.
func (s Source) Parts(limit int) iter.Seq2[int, int] {
	step := limit / s.Unit * s.Unit
	return func(yield func(int, int) bool) {
		for at := 0; at < s.Size; at += step {
			if !yield(at, min(step, s.Size-at)) {
				return
			}
		}
	}
}

// WriteVia is WriteFrom by way of Write, and of at most limit bytes of the host's memory.
func (s Source) WriteVia(d Device, buffer Handle, offset int64, limit int) error {
	data := make([]byte, min(s.Size, limit))
	for at, size := range s.Parts(max(len(data), s.Unit)) {
		s.Fill(data[:size], at)
		if err := d.Write(buffer, offset+int64(at), data[:size]); err != nil {
			return err
		}
	}
	return nil
}
