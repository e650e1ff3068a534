// Package bench times the kernels beside two yardsticks: a baseline that handles one element a
// thread with general indexing, and the ceiling, which is a plain copy of 16 bytes a thread.
//
// Case names write shapes as package kernels does, with the fastest axis last.
package bench

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/prewgsl/prewgsl/internal/suite"
	"github.com/prewgsl/prewgsl/internal/timing"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

// Result is the timing of one case. Bytes count each input read once and the output written once.
type Result struct {
	Op                 kernels.Op `json:"op"`
	Case               string     `json:"case"`
	Seconds            float64    `json:"seconds"`
	BaselineSeconds    float64    `json:"baseline_seconds"`
	GBPerSecond        float64    `json:"gb_per_second"`
	CeilingGBPerSecond float64    `json:"ceiling_gb_per_second"`
	GFLOPPerSecond     float64    `json:"gflop_per_second,omitempty"`
}

// Case is one thing to time.
type Case struct {
	Op    kernels.Op
	Name  string
	setUp func(s *Session) work
}

// work is a case with its tensors in place.
type work struct {
	record, baseline func(b *jit.Batch) // A case may have no baseline.
	bytes, flops     int
	// hostOps, if set, is how many operations record adds. They are then timed with the host's
	// share, planned and submitted anew each time, where otherwise a recording is replayed.
	hostOps int
	// result, if set, is read back after every run, and that counts towards the time.
	result *jit.Buffer
	// call, if set, is the work itself, for a case that records nothing.
	call func()
}

// suites list the cases, a file for each group of operations.
var suites []func(s *Session) []Case

// Session holds a device and the random data that its cases share.
type Session struct {
	ctx context.Context
	dev *jit.Device
	// software devices get smaller cases.
	software bool
	// elements is the length of a large f32 tensor.
	elements int
	arenas   []*jit.Buffer
	next     int // the arena that the case being set up gets next
	owned    []kernels.Tensor
	noise    *jit.Buffer // random data that no case writes
	ceiling  float64
	err      error
}

// NewSession sizes the cases to dev.
func NewSession(ctx context.Context, dev *jit.Device) *Session {
	s := &Session{ctx: ctx, dev: dev, software: dev.Info().Software, elements: 32 << 20}
	if s.software {
		s.elements = 512 << 10
	}
	limits := dev.Limits()
	for int64(s.arenaBytes()) > min(limits.StorageBindingSize, limits.BufferSize) {
		s.elements /= 4
	}
	return s
}

// arenaBytes has room for twice the elements, and for the padding of a view.
func (s *Session) arenaBytes() int { return 9 * s.elements }

// Cases returns the cases of the given operations, or of all if there are none.
func (s *Session) Cases(ops ...string) ([]Case, error) {
	var all []Case
	for _, list := range suites {
		all = append(all, list(s)...)
	}
	return suite.Select(all, func(c Case) kernels.Op { return c.Op }, ops)
}

const warmUpTime = 2 * time.Second

// WarmUp compiles the cases' kernels and then keeps the GPU busy for a while. A GPU's clock sinks
// while the host compiles, and cases that are timed soon after read several times too slow.
func (s *Session) WarmUp(cases []Case, withBaseline bool) error {
	if s.software {
		return nil
	}
	for _, c := range cases {
		w, unsent := s.setUp(c.setUp), s.dev.Batch()
		if w.record != nil {
			w.record(unsent)
		}
		if withBaseline && w.baseline != nil {
			w.baseline(unsent)
		}
		if program, err := unsent.Record(); err == nil { // The case reports any error when it runs.
			s.fail(program.Release())
		}
		s.releaseOwned()
	}
	busy, b := repeat(100, s.setUp(ceilingWork).record), s.dev.Batch()
	for start := time.Now(); s.err == nil && time.Since(start) < warmUpTime; {
		busy(b)
		s.fail(errors.Join(b.Submit(), s.dev.Wait(s.ctx)))
	}
	return s.err
}

func (s *Session) releaseOwned() {
	for _, t := range s.owned {
		s.fail(t.Release())
	}
	s.owned = nil
}

// Run times a case, and its baseline too if asked.
func (s *Session) Run(c Case, withBaseline bool) (result Result, err error) {
	if s.ceiling == 0 {
		w := s.setUp(ceilingWork)
		s.ceiling = float64(w.bytes) / s.seconds(w, w.record) / 1e9
	}
	w := s.setUp(c.setUp)
	result = Result{Op: c.Op, Case: c.Name, Seconds: s.seconds(w, w.record), CeilingGBPerSecond: s.ceiling}
	result.GBPerSecond = float64(w.bytes) / result.Seconds / 1e9
	result.GFLOPPerSecond = float64(w.flops) / result.Seconds / 1e9
	if withBaseline && w.baseline != nil {
		result.BaselineSeconds = s.seconds(w, w.baseline)
	}
	s.releaseOwned()
	if err, s.err = s.err, nil; err != nil {
		return Result{}, fmt.Errorf("%s(%s): %w", c.Op, c.Name, err)
	}
	return result, nil
}

func (s *Session) setUp(build func(*Session) work) work {
	s.next = 0
	return build(s)
}

func (s *Session) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *Session) seconds(w work, record func(*jit.Batch)) float64 {
	if s.err != nil {
		return 0
	}
	if w.call != nil {
		return s.called(w.call).Seconds()
	}
	b := s.dev.Batch()
	if w.hostOps > 0 {
		return s.sustained(b, record).Seconds() / float64(w.hostOps)
	}
	record(b)
	program, err := b.Record()
	if s.fail(err); err != nil {
		return 0
	}
	took, err := program.Time(s.ctx) // This also raises the GPU's clock.
	if err == nil && w.result != nil {
		took, err = s.roundTrip(program, w.result)
	}
	s.fail(errors.Join(err, program.Release()))
	return took.Seconds()
}

// called returns the time until the device has done what call gives it.
func (s *Session) called(call func()) time.Duration {
	took, _ := timing.PerRun(1, func(runs int) (time.Duration, error) { // The session keeps any error.
		defer s.releaseOwned()
		start := time.Now()
		for range runs {
			call()
		}
		s.fail(s.dev.Wait(s.ctx))
		return time.Since(start), s.err
	})
	return took
}

// roundTrip returns the time to run a program and read its result, with the GPU idle in between.
func (s *Session) roundTrip(program *jit.Program, result *jit.Buffer) (time.Duration, error) {
	const longPass = 32
	data := make([]byte, result.Size())
	return timing.PerRun(longPass, func(runs int) (took time.Duration, err error) {
		start := time.Now()
		for ; runs > 0 && err == nil; runs-- {
			err = errors.Join(program.Run(), jit.ReadInto(s.ctx, result, data))
		}
		return time.Since(start), err
	})
}

// sustained returns the time to record, submit and finish a batch among others.
func (s *Session) sustained(b *jit.Batch, record func(*jit.Batch)) time.Duration {
	longPass := 256
	if s.software {
		longPass = 4
	}
	pass := func(batches int) (time.Duration, error) {
		start := time.Now()
		for range batches {
			record(b)
			s.fail(b.Submit())
		}
		s.fail(s.dev.Wait(s.ctx))
		return time.Since(start), s.err
	}
	// The session keeps any error. The first pass is a warm-up.
	_, _ = pass(longPass / 4)
	took, _ := timing.PerRun(longPass, pass)
	return took
}

// arena returns a buffer of random data that no other tensor of this case uses.
func (s *Session) arena() *jit.Buffer {
	if s.next == len(s.arenas) {
		s.arenas = append(s.arenas, s.randomBuffer(s.arenaBytes()))
	}
	s.next++
	return s.arenas[s.next-1]
}

// randomBuffer holds bits that are numbers of moderate size in every float type.
func (s *Session) randomBuffer(size int) *jit.Buffer {
	block := make([]uint32, min(size+3, 4<<20)/4)
	random := rand.New(rand.NewPCG(uint64(len(s.arenas)), 0))
	for i := range block {
		block[i] = random.Uint32()&0x83ff83ff | 0x3c003c00
	}
	buffer, err := s.dev.NewBuffer(int64(size))
	for at := 0; err == nil && at < size; at += 4 * len(block) {
		words := block[:min(len(block), (size-at)/4)]
		err = jit.Write(buffer.Range(int64(at), int64(4*len(words))), words)
	}
	s.fail(err)
	return buffer
}

// tensor returns a dense tensor of random values, which lasts as long as the case.
func (s *Session) tensor(typ kernels.Type, shape ...int) kernels.Tensor {
	count := 1
	for _, size := range shape {
		count *= size
	}
	if typ.Bytes(count) <= s.arenaBytes() {
		return kernels.View(s.arena(), 0, typ, shape...)
	}
	return s.freshTensor(typ, count).Reshape(shape...)
}

// freshTensor is for work whose time depends on the values, since an arena has earlier cases' results.
func (s *Session) freshTensor(typ kernels.Type, count int) kernels.Tensor {
	t := kernels.View(s.randomBuffer(typ.Bytes(count)), 0, typ, count)
	s.owned = append(s.owned, t)
	return t
}

func bytesOf(tensors ...kernels.Tensor) (total int) {
	for _, t := range tensors {
		total += t.Type().Bytes(t.Len())
	}
	return total
}

func shapeName(shape []int) string { return strings.ReplaceAll(fmt.Sprint(shape), " ", ",") }
