package jit

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/prewgsl/prewgsl/internal/timing"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/fault"
)

const (
	// A pass this long hides the jitter of submitting and waiting.
	timingPass       = 4 * time.Millisecond
	maxTimedLaunches = 8192
)

// Time returns how long one run takes when runs follow each other without a pause. It is the
// median of five timings, each the difference between a long and a short pass of runs, which
// leaves out the cost of waiting. A GPU that was idle first runs the program for a second, so that
// its clock has risen. The program runs many times, and so changes its buffers.
func (p *Program) Time(ctx context.Context) (took time.Duration, err error) {
	err = p.fixed(func(p *Program) error {
		took, err = p.time(ctx)
		return err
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
	runs, err := p.runsPerPass(ctx)
	if d := p.device; err == nil && !d.info.Software && len(p.commands) > 0 {
		if err = d.clock.Raise(func() (time.Duration, error) { return p.timePass(ctx, runs) }); err == nil {
			defer d.clock.NoteBusy()
		}
	}
	if err != nil {
		return 0, err
	}
	return timing.PerRun(runs, func(runs int) (time.Duration, error) { return p.timePass(ctx, runs) })
}

// runsPerPass returns how many runs make a pass that is long enough to time.
func (p *Program) runsPerPass(ctx context.Context) (int, error) {
	for runs := 1; ; runs *= 2 {
		took, err := p.timePass(ctx, runs)
		// Under four runs the short pass is empty, and so lacks a part of the cost of waiting.
		enough := took >= timingPass && runs >= 4 || took >= 10*timingPass
		if err != nil || enough || 2*runs*max(len(p.commands), 1) > maxTimedLaunches {
			return runs, err
		}
	}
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

// LaunchTime is the GPU time of one launch.
type LaunchTime struct {
	// Kernel is the template and variant, or "copy".
	Kernel string
	Time   time.Duration
}

// Profile runs the program once and returns the GPU time of each launch.
// It needs a device with timestamps: see [Info]. Call Time first for figures at the full clock speed.
func (p *Program) Profile(ctx context.Context) (profile []LaunchTime, err error) {
	err = p.fixed(func(p *Program) error {
		profile, err = p.profile(ctx)
		return err
	})
	return profile, err
}

func (p *Program) profile(ctx context.Context) ([]LaunchTime, error) {
	var times []time.Duration
	err := p.locked(func() (err error) {
		if d := p.device; !d.info.Timestamps {
			return errors.New("the " + d.info.Driver + " driver has no timestamps on this adapter: use Program.Time")
		}
		zero, save, err := p.prepareRun()
		if err != nil || len(p.commands) == 0 {
			return err
		}
		if len(p.flags) == 0 {
			times, err = p.device.driver.Profile(ctx, p.commands)
		} else if times, err = p.device.driver.Profile(ctx, slices.Concat([]driver.Command{zero}, p.commands, []driver.Command{save})); err == nil {
			times = times[1 : len(times)-1]
		}
		if err == nil {
			p.device.faults.log.Add(p.flow, 1)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	profile := make([]LaunchTime, len(times))
	for i, took := range times {
		profile[i] = LaunchTime{Kernel: "copy", Time: took}
		if k := p.launches[i].kernel; k != nil {
			profile[i].Kernel = k.String()
		}
	}
	return profile, nil
}
