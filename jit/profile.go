package jit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// String returns the program's plan: a line for each launch of a run, with what it stands for.
func (p *Program) String() string {
	var plan strings.Builder
	err := p.fixed(func(p *Program) error {
		return p.locked(func() error {
			for i, l := range p.launches {
				label, kernel := l.names()
				fmt.Fprintf(&plan, "%d. %s\n", i+1, cmp.Or(label, kernel))
			}
			return nil
		})
	})
	if err != nil {
		return err.Error()
	}
	return plan.String()
}

func (l *launch) names() (label, kernel string) {
	if kernel = "copy"; l.kernel != nil {
		kernel = l.kernel.String()
	}
	if l.note != nil && l.note.Label != nil {
		label = l.note.Label.String()
	}
	return label, kernel
}

// LaunchTime is the GPU time of one launch.
type LaunchTime struct {
	// Label names the operations of package kernels that the launch does, with their call sites.
	// For any other launch it is the same as Kernel.
	Label string
	// Kernel is the template and variant, or "copy".
	Kernel string
	Time   time.Duration
}

// Profile runs the program once and returns the GPU time of each launch, less what a timestamp costs.
// It needs a device with timestamps: see [Info].
//
// Timestamps also keep a launch from starting while the one before it ends. Call Time first: the
// figures are then scaled to add up to its result, until a [Var] changes.
func (p *Program) Profile(ctx context.Context) (profile []LaunchTime, err error) {
	err = p.fixed(func(now *Program) error {
		times, err := now.stampedRun(ctx)
		if err != nil || len(times) == 0 {
			return err
		}
		cost, err := p.device.timestampCost(ctx)
		if err != nil {
			return err
		}
		var total time.Duration
		for i, took := range times {
			label, kernel := now.launches[i].names()
			// A noisy measure of the cost must not swallow a short launch.
			profile = append(profile, LaunchTime{cmp.Or(label, kernel), kernel, max(took-cost, took/8)})
			total += profile[i].Time
		}
		return now.locked(func() error {
			for i := 0; now.timed > 0 && total > 0 && i < len(profile); i++ {
				profile[i].Time = time.Duration(float64(profile[i].Time) * float64(now.timed) / float64(total))
			}
			return nil
		})
	})
	return profile, err
}

// stampedRun runs the program with a timestamp after each launch, and returns the times between them.
func (p *Program) stampedRun(ctx context.Context) (times []time.Duration, err error) {
	err = p.locked(func() (err error) {
		if d := p.device; d.checker != nil {
			return errors.New("checked mode has no timestamps: use Program.Time")
		} else if !d.info.Timestamps {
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
	return times, err
}

// timestampCost returns how much longer a launch takes between timestamps, each of which ends a
// pass. It compares the two on launches that do next to nothing.
func (d *Device) timestampCost(ctx context.Context) (cost time.Duration, err error) {
	if d.info.Software {
		return 0, nil // Its launches take far longer, and vary by more.
	}
	word, err := d.NewBuffer(4)
	if err != nil {
		return 0, err
	}
	const launches = 64
	b := d.Batch()
	for range launches {
		b.patch(word, 0, []byte{0})
	}
	idle, err := b.Record()
	if err = errors.Join(err, word.Release()); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, idle.Release()) }()
	plain, err := idle.time(ctx)
	if err != nil {
		return 0, err
	}
	stamped, err := idle.stampedRun(ctx)
	if err != nil {
		return 0, err
	}
	slices.Sort(stamped)
	return max(stamped[launches/2]-plain/launches, 0), nil
}

// WriteTrace writes a profile in Chrome's trace format, which Perfetto and chrome://tracing show as a timeline.
func WriteTrace(w io.Writer, profile []LaunchTime) error {
	events := make([]map[string]any, len(profile))
	var start time.Duration
	for i, l := range profile {
		events[i] = map[string]any{
			"name": l.Label, "ph": "X", "pid": 1, "tid": 1, "ts": start.Seconds() * 1e6, "dur": l.Time.Seconds() * 1e6,
			"args": map[string]string{"kernel": l.Kernel},
		}
		start += l.Time
	}
	return json.NewEncoder(w).Encode(map[string]any{"traceEvents": events, "displayTimeUnit": "ns"})
}
