package checked

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/prewgsl/prewgsl/internal/wgsl/instrument"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// Range is some bytes of a buffer.
type Range struct {
	Buffer       driver.Handle
	Offset, Size int64
}

// Origin is what the findings of a launch are about. Launches that follow each other and have the
// same one share a report, and so need no wait between them.
type Origin struct {
	*Shader
	Source *prewgsl.Source
	// Kernel names the template and the variant. Label, unless it is empty, says what the launch stands for.
	Kernel, Label string
}

// Launch is a dispatch or, if it has no Shader, a copy to its only range.
type Launch struct {
	Origin
	// Groups is the number of workgroups, or 0 if only the device knows it.
	Groups int64
	// Ranges has what is bound to each variable of the shader.
	Ranges []Range
	// Lent are the scratch buffers whose loan starts here.
	Lent []driver.Handle
	// Places gets the contents of the shader's uniform.
	Places []byte

	stampWords int64
}

const (
	// indirectGroups is how many workgroups of an indirect launch get room for stamps.
	indirectGroups = 4096
	// maxArena keeps the number of each bit of a bitmap, and of each byte, in a u32.
	maxArena   = 2<<30 - 16
	maxBitmaps = 1 << 32 / 32
	maxZeros   = 16 << 20
	// maxPending is fewer commands than the device keeps pipelines and bind groups for.
	maxPending = 256

	bytesPerWord = 32 * instrument.BytesPerBit // of a bitmap
)

// Run checks the launches of one submit. Its arena has a report, a bitmap for each scratch buffer, and
// the stamps of one launch at a time.
type Run struct {
	*Checker
	launches []Launch
	bitmaps  map[driver.Handle]span
	stampsAt int64
	words    int64

	arena    driver.Handle
	pending  []driver.Command
	open     Origin // what the report in the arena is about
	findings []error
	seen     map[string]bool
}

// A span is some words of the arena.
type span struct{ at, words int64 }

// Start lays out the arena, and fills in the Places of each launch.
func (c *Checker) Start(launches []Launch) *Run {
	r := &Run{Checker: c, launches: launches, bitmaps: map[driver.Handle]span{}, seen: map[string]bool{}}
	extents := map[driver.Handle]int64{}
	for _, l := range launches {
		if l.Shader != nil {
			r.stampsAt = max(r.stampsAt, int64(l.ReportWords()))
		}
		for _, bound := range l.Ranges {
			extents[bound.Buffer] = max(extents[bound.Buffer], bound.Offset+bound.Size)
		}
	}
	most := min(c.own.StorageBindingSize, c.own.BufferSize, maxArena) / 4
	for _, l := range launches {
		for _, buffer := range l.Lent {
			words := (extents[buffer] + bytesPerWord - 1) / bytesPerWord
			if _, isPlaced := r.bitmaps[buffer]; isPlaced || !c.options.Scratch || words == 0 || r.stampsAt == 0 {
				continue
			} else if r.stampsAt+words > min(most, maxBitmaps) {
				c.warn(fmt.Sprintf("reads of a scratch buffer of %d bytes are not checked, for lack of memory", extents[buffer]))
				continue
			}
			r.bitmaps[buffer] = span{r.stampsAt, words}
			r.stampsAt += words
		}
	}
	for i := range launches {
		if l := &launches[i]; l.Shader != nil {
			r.place(l, most-r.stampsAt)
			r.words = max(r.words, r.stampsAt+l.stampWords)
		}
	}
	return r
}

// place shares out the room for stamps. If it is too little, each variable gets a like share of its needs.
func (r *Run) place(l *Launch, room int64) {
	groups, needed := l.Groups, 0.0
	if groups == 0 {
		groups = indirectGroups
	}
	for i, v := range l.Variables {
		units, words := v.Needs(l.Ranges[i].Size, groups)
		needed += float64(units) * float64(words)
	}
	places := make([]instrument.Place, len(l.Variables))
	for i, v := range l.Variables {
		bound := l.Ranges[i]
		units, words := v.Needs(bound.Size, groups)
		if needed > float64(room) {
			units = int64(float64(units) * float64(room) / needed)
		}
		places[i] = instrument.Place{Stamps: uint32(r.stampsAt + l.stampWords), Units: uint32(units)}
		l.stampWords += units * words
		if b, isScratch := r.bitmaps[bound.Buffer]; isScratch {
			places[i].Bitmap = uint32(32*b.at + bound.Offset/instrument.BytesPerBit)
		}
	}
	_, _ = binary.Encode(l.Places, binary.LittleEndian, places) // The uniform has a place for each variable.
}

// ArenaSize is the number of bytes that the arena must have.
func (r *Run) ArenaSize() int64 { return 4 * r.words }

// Submit queues the launches some times, between two more commands unless those are zero. It waits
// wherever a report has to make way for the next.
func (r *Run) Submit(arena driver.Handle, runs int, first driver.Command, encode func(launch int) (driver.Command, error), last driver.Command) error {
	if err := r.reserveZeros(); err != nil {
		return err
	}
	r.arena = arena
	r.queue(first)
	for n := range runs * len(r.launches) {
		i := n % len(r.launches)
		if err := r.prepare(&r.launches[i]); err != nil {
			return err
		}
		command, err := encode(i)
		if r.queue(command); err == nil && len(r.pending) >= maxPending {
			err = r.flush()
		}
		if err != nil {
			return err
		}
	}
	r.queue(last)
	return r.flush()
}

func (r *Run) queue(command driver.Command) {
	if command != (driver.Command{}) {
		r.pending = append(r.pending, command)
	}
}

func (r *Run) flush() (err error) {
	if len(r.pending) > 0 {
		err, r.pending = r.driver.Submit(r.pending), r.pending[:0]
	}
	return err
}

// prepare readies the arena for a launch.
func (r *Run) prepare(l *Launch) error {
	if l.Shader != nil && (l.Origin != r.open || l.Prints) {
		if err := r.collect(); err != nil {
			return err
		}
		r.open = l.Origin
		r.clear(span{0, int64(l.ZeroedWords())})
	}
	for _, buffer := range l.Lent {
		r.clear(r.bitmaps[buffer])
	}
	r.clear(span{r.stampsAt, l.stampWords})
	for j, bound := range l.Ranges {
		// The host can't set a part of a word, so some bytes on either side count as written too.
		if b, isScratch := r.bitmaps[bound.Buffer]; isScratch && (l.Shader == nil || l.Variables[j].HasUnseenWrites) {
			first, end := bound.Offset/bytesPerWord, (bound.Offset+bound.Size+bytesPerWord-1)/bytesPerWord
			if err := r.flush(); err != nil {
				return err
			}
			if err := r.driver.Write(r.arena, 4*(b.at+first), bytes.Repeat([]byte{0xff}, int(4*(end-first)))); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Run) reserveZeros() error {
	if r.zerosSize >= min(r.ArenaSize(), maxZeros) {
		return nil
	}
	size := min(2*r.ArenaSize(), maxZeros)
	zeros, err := r.driver.NewBuffer(size)
	if err != nil {
		return err
	}
	if r.zeros != 0 {
		r.driver.Release(r.zeros)
	}
	r.zeros, r.zerosSize = zeros, size
	return nil
}

func (r *Run) clear(s span) {
	for at, end := 4*s.at, 4*(s.at+s.words); at < end; at += r.zerosSize {
		r.queue(driver.Command{From: r.zeros, To: r.arena, ToOffset: at, Size: min(end-at, r.zerosSize)})
	}
}

// Finish waits for the launches, and returns their findings.
func (r *Run) Finish() error {
	err := r.collect()
	if more := len(r.findings) - maxFindings; more > 0 {
		r.findings = append(r.findings[:maxFindings], fmt.Errorf("%w in %d more places", ErrFinding, more))
	}
	return errors.Join(append(r.findings, err)...)
}
