package jit

import (
	"context"
	"slices"
	"time"

	"github.com/prewgsl/prewgsl/internal/timing"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/fault"
)

const maxTimedLaunches = 8192

// Time returns how long one run takes when runs follow each other without a pause. It is the
// median of five timings, each the difference between a long and a short pass of runs, which
// leaves out the cost of waiting. A GPU that was idle first runs the program for a second, so that
// its clock has risen. The program runs many times, and so changes its buffers.
func (p *Program) Time(ctx context.Context) (took time.Duration, err error) {
	err = p.fixed(func(p *Program) error {
		if took, err = p.time(ctx); err != nil {
			return err
		}
		return p.locked(func() error {
			p.timed = took
			return nil
		})
	})
	return took, err
}

func (p *Program) time(ctx context.Context) (time.Duration, error) {
	// The first run pays for lazy compilation and first use of the buffers.
	if _, err := p.timePass(ctx, 1); err != nil {
		return 0, err
	}
	if err := p.ownFaults(ctx); err != nil {
		return 0, err
	}
	pass := func(runs int) (time.Duration, error) { return p.timePass(ctx, runs) }
	runs, err := timing.RunsPerPass(maxTimedLaunches/max(len(p.commands), 1), pass)
	if d := p.device; err == nil && !d.info.Software && len(p.commands) > 0 {
		if err = d.clock.Raise(func() (time.Duration, error) { return pass(runs) }); err == nil {
			defer d.clock.NoteBusy()
		}
	}
	if err != nil {
		return 0, err
	}
	return timing.PerRun(runs, pass)
}

func (p *Program) timePass(ctx context.Context, runs int) (time.Duration, error) {
	var start time.Time
	err := p.locked(func() error {
		commands := slices.Repeat(p.commands, runs)
		start = time.Now()
		return p.submit(commands, runs)
	})
	if err == nil {
		err = p.device.drain(ctx)
	}
	return time.Since(start), err
}

// ownFaults waits, and returns the faults of what the program writes.
func (p *Program) ownFaults(ctx context.Context) error {
	return p.device.fetch(ctx, nil, driver.Transfer{}, func(log *fault.Log) error { return log.Report(p.flow.Outputs()...) })
}
