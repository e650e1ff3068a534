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
