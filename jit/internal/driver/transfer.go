package driver

import (
	"context"
	"iter"
)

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

// CutAtWords splits data that lies at offset into whole words, which a driver can move, and the bytes on either side.
func CutAtWords(offset int64, data []byte) (head, words, tail []byte) {
	start := min(int(-offset&3), len(data))
	end := start + (len(data)-start)&^3
	return data[:start], data[start:end], data[end:]
}

// Fetch waits for submitted work, and fills those of two transfers that are not empty.
func Fetch(ctx context.Context, d Device, data, more Transfer) error {
	switch {
	case len(data.Data) > 0 && len(more.Data) > 0:
		return d.Read(ctx, data.Buffer, data.Offset, data.Data, more)
	case len(data.Data) > 0:
		return d.Read(ctx, data.Buffer, data.Offset, data.Data)
	case len(more.Data) > 0:
		return d.Read(ctx, more.Buffer, more.Offset, more.Data)
	}
	return d.Wait(ctx)
}

// Loan is some bytes of a buffer on the host, aligned for any element. They last until End.
type Loan struct {
	Data   []byte
	lender Lender
}

// Take is Fetch of any range of a buffer. It makes a copy only if the device can't lend its memory.
func (l *Loan) Take(ctx context.Context, d Device, buffer Handle, offset int64, size int, more Transfer) (err error) {
	if size == 0 {
		return Fetch(ctx, d, Transfer{}, more)
	}
	lead := int(offset & 3)
	words := (lead + size + 3) &^ 3
	if lender, ok := d.(Lender); ok && lead == 0 {
		if l.Data, err = lender.Lend(ctx, buffer, offset, words, more); l.Data != nil {
			l.Data, l.lender = l.Data[:size], lender
		}
		if l.Data != nil || err != nil {
			return err
		}
	}
	l.Data = make([]byte, words)
	err = Fetch(ctx, d, Transfer{buffer, offset &^ 3, l.Data}, more)
	l.Data = l.Data[:copy(l.Data, l.Data[lead:lead+size])]
	return err
}

// End gives back any memory that was lent.
func (l *Loan) End() {
	if l.lender != nil {
		l.lender.EndLoan()
	}
	*l = Loan{}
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
