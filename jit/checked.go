package jit

import (
	"cmp"
	"slices"

	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit/internal/checked"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// Checks is a set of the things that checked mode looks for. With any of them, #assert and #print run,
// and [Batch.Submit] and [Program.Run] wait for their launches and return what was found.
type Checks = checked.Checks

// The checks.
const (
	CheckAsserts = checked.Asserts // nothing but #assert and #print
	CheckBounds  = checked.Bounds  // indices out of bounds
	CheckRaces   = checked.Races   // data races in a launch
	CheckScratch = checked.Scratch // reads of Batch.Scratch memory that nothing wrote
	CheckAll     = checked.All
)

// ErrFinding is behind each finding of checked mode, which is a [*prewgsl.Diagnostic].
var ErrFinding = checked.ErrFinding

// instrument adds the checks to a module, and their bindings to the pipeline.
func (d *Device) instrument(p *pipeline, m *wgsl.Module, entry *wgsl.EntryPoint) (_ *wgsl.Module, _ *wgsl.EntryPoint, err error) {
	if m, entry, p.checks, err = d.checker.Instrument(m, entry); err != nil {
		return nil, nil, err
	}
	p.hasReports = true
	for b, kind := range map[*wgsl.Binding]driver.SlotKind{p.checks.Arena: driver.ReadWrite, p.checks.Places: driver.Uniform} {
		p.insertSlot(slot{Binding: b, desc: driver.Slot{Binding: uint32(b.Index), Kind: kind}, minSize: int64(b.Type.Size()), isCheck: true})
	}
	return m, entry, nil
}

// boundTo returns what a launch binds to one of its kernel's bindings.
func (r *recording) boundTo(l *launch, b *wgsl.Binding) *bound {
	return &r.bounds[l.firstBound+slices.IndexFunc(l.kernel.pipeline.slots, func(s slot) bool { return s.Group == b.Group && s.Index == b.Index })]
}

func (r Range) forChecker() checked.Range {
	if r.buffer == nil {
		return checked.Range{Size: r.size}
	}
	return checked.Range{Buffer: r.buffer.memory.handle, Offset: r.offset, Size: r.size}
}

func (r *recording) forChecker() []checked.Launch {
	launches, loans := make([]checked.Launch, len(r.launches)), r.loans
	for i := range r.launches {
		l, to := &r.launches[i], &launches[i]
		for ; len(loans) > 0 && loans[0].firstLaunch <= i; loans = loans[1:] {
			to.Lent = append(to.Lent, loans[0].memory.handle)
		}
		if l.kernel == nil {
			to.Ranges = []checked.Range{r.bounds[l.firstBound+1].forChecker()}
			continue
		}
		to.Origin = checked.Origin{Shader: l.kernel.pipeline.checks, Source: l.kernel.source, Kernel: l.kernel.label}
		if l.note != nil && l.note.Label != nil {
			to.Label = l.note.Label.String()
		}
		if !l.isIndirect {
			to.Groups = int64(l.grid[0]) * int64(l.grid[1]) * int64(l.grid[2])
		}
		to.Places, to.Ranges = r.params.Bytes[r.boundTo(l, to.Shader.Places).offset:], make([]checked.Range, len(to.Variables))
		for j, v := range to.Variables {
			if v.Binding != nil {
				to.Ranges[j] = r.boundTo(l, v.Binding).forChecker()
			}
		}
	}
	return launches
}

// submitChecked runs a recording some times, and waits for it. It needs d.mu.
func (d *Device) submitChecked(r *recording, runs int) error {
	if len(r.launches) == 0 {
		return nil
	}
	run := d.checker.Start(r.forChecker())
	if err := cmp.Or(d.bindArena(r, run.ArenaSize()), d.reserveFlags(len(r.flags)), d.fillRing(r.params.Bytes)); err != nil {
		return err
	}
	zero, save, err := d.prepareFlags(len(r.flags), d.faults.live, d.faults.zeros)
	if err != nil {
		return err
	}
	encode := func(launch int) (driver.Command, error) {
		return d.encode(r, &r.launches[launch], d.queue.ring, 0, d.groups)
	}
	if err := run.Submit(d.arena.memory.handle, runs, zero, encode, save); err != nil {
		return err
	}
	d.faults.log.Add(r.describe(d.faults.log.NewFlow()), runs)
	return run.Finish()
}

// bindArena gives each launch the device's arena, grown to this size.
func (d *Device) bindArena(r *recording, size int64) error {
	if d.arena == nil || size > d.arena.size {
		m, err := d.newMemory(size)
		if err != nil {
			return err
		}
		if d.arena != nil {
			d.disown(d.arena.memory)
		}
		d.arena = d.own(m, size)
	}
	for i := range r.launches {
		if l := &r.launches[i]; l.kernel != nil {
			*r.boundTo(l, l.kernel.pipeline.checks.Arena) = d.arena.Whole()
		}
	}
	return nil
}
