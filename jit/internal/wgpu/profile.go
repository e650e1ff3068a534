package wgpu

// #include "shim.h"
import "C"

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// profiler holds what Profile makes on first use.
type profiler struct {
	mu                   sync.Mutex
	timestamps, resolved C.Object
	period               float64 // nanoseconds a tick
}

// Profile implements [driver.Device].
func (d *Device) Profile(ctx context.Context, commands []driver.Command) ([]time.Duration, error) {
	if !d.info.Timestamps {
		return nil, driver.ErrNoTimestamps
	}
	p := &d.profiler
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := d.prepareProfiler(ctx); err != nil {
		return nil, err
	}
	times := make([]time.Duration, 0, len(commands))
	for part := range slices.Chunk(commands, commandsPerSubmission) {
		ticks, err := d.ticks(ctx, part)
		if err != nil {
			return nil, err
		}
		for i := range part {
			times = append(times, time.Duration(float64(max(ticks[i+1]-ticks[i], 0))*p.period))
		}
	}
	return times, nil
}

// ticks runs the commands, and returns the GPU's clock before them and after each.
func (d *Device) ticks(ctx context.Context, commands []driver.Command) ([]int64, error) {
	if err := d.submit(ctx, commands, &d.profiler); err != nil {
		return nil, err
	}
	ticks := make([]int64, len(commands)+1)
	raw := make([]byte, 8*len(ticks))
	if err := d.Read(ctx, driver.Handle(d.profiler.resolved), 0, raw); err != nil {
		return nil, err
	}
	_, err := binary.Decode(raw, binary.LittleEndian, ticks)
	return ticks, err
}

func (d *Device) prepareProfiler(ctx context.Context) (err error) {
	p := &d.profiler
	if p.timestamps == 0 {
		if err := d.newQueries(); err != nil {
			return err
		}
	}
	switch {
	case p.period != 0:
	case d.abi() >= ABI27:
		p.period = float64(C.shim_timestamp_period(d.c))
	default:
		p.period, err = d.measurePeriod(ctx)
	}
	return err
}

func (d *Device) newQueries() error {
	const count = commandsPerSubmission + 1
	if err := d.lock(); err != nil {
		return err
	}
	defer d.mu.Unlock()
	resolved, bufferErr := d.made(C.shim_new_buffer(d.c, queryResolve|copySource, 8*count), C.fnBufferRelease)
	timestamps, queryErr := d.made(C.shim_new_timestamps(d.c, count), C.fnQuerySetRelease)
	d.owned = append(d.owned, owned{C.fnBufferRelease, resolved}, owned{C.fnQuerySetRelease, timestamps})
	if err := errors.Join(bufferErr, queryErr); err != nil {
		return err
	}
	d.profiler.timestamps, d.profiler.resolved = timestamps, resolved
	return nil
}

// measurePeriod compares the GPU's clock with ours, since the 2024 runtime doesn't tell its rate.
func (d *Device) measurePeriod(ctx context.Context) (float64, error) {
	startTime, startTick, err := d.readClocks(ctx)
	if err != nil {
		return 0, err
	}
	time.Sleep(30 * time.Millisecond)
	endTime, endTick, err := d.readClocks(ctx)
	if err != nil {
		return 0, err
	}
	if endTick <= startTick {
		return 0, driver.ErrNoTimestamps
	}
	return float64(endTime.Sub(startTime)) / float64(endTick-startTick), nil
}

// readClocks returns both clocks at one moment, from the quickest of a few round trips.
func (d *Device) readClocks(ctx context.Context) (now time.Time, tick int64, err error) {
	quickest := time.Hour
	for range 8 {
		start := time.Now()
		ticks, err := d.ticks(ctx, nil)
		if err != nil {
			return now, 0, err
		}
		if took := time.Since(start); took < quickest {
			quickest, now, tick = took, start.Add(took/2), ticks[0]
		}
	}
	return now, tick, nil
}
