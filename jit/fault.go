package jit

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// Fault lets a kernel report an error without a wait. Bind it to a writable u32 or atomic<u32>.
// If the kernel stores anything but zero there, the device's next read or wait returns Err.
// Use a fixed error, such as a package's variable: the device keeps a flag for each message.
type Fault struct{ Err error }

type fault struct {
	err   error
	flag  *Buffer
	taken *memory // a zero, then the flag's value when it was last cleared
	armed bool    // guarded by Device.mu
}

type faults struct {
	byMessage map[string]*fault // guarded by Device.mu
	armed     []*fault          // guarded by Device.mu
	taking    sync.Mutex
	inUse     atomic.Bool // any fault was ever bound
}

func (b *Batch) bindFault(arg Fault) (bound, error) {
	if arg.Err == nil {
		return bound{}, errors.New("a Fault needs an error")
	}
	d := b.device
	var f *fault
	err := d.locked(func() (err error) {
		if f = d.faults.byMessage[arg.Err.Error()]; f != nil {
			return nil
		}
		f = &fault{err: arg.Err}
		if f.flag, err = d.newBuffer(4); err != nil {
			return err
		}
		if f.taken, err = d.newMemory(8); err != nil {
			return err
		}
		if d.faults.byMessage == nil {
			d.faults.byMessage = map[string]*fault{}
		}
		d.faults.byMessage[arg.Err.Error()] = f
		d.faults.inUse.Store(true)
		return nil
	})
	if err != nil {
		return bound{}, err
	}
	if !slices.Contains(b.faults, f) {
		b.faults = append(b.faults, f)
	}
	return f.flag.Whole(), nil
}

// arm notes that submitted work may raise these faults. It needs Device.mu.
func (fs *faults) arm(used []*fault) {
	for _, f := range used {
		if !f.armed {
			f.armed = true
			fs.armed = append(fs.armed, f)
		}
	}
}

// takeFaults returns and clears the faults that submitted work has raised.
func (d *Device) takeFaults(ctx context.Context) error {
	if !d.faults.inUse.Load() {
		return nil
	}
	d.faults.taking.Lock()
	defer d.faults.taking.Unlock()
	if err := d.lockUnless(ctx); err != nil {
		return err
	}
	armed := d.faults.armed
	d.faults.armed = nil
	for _, f := range armed {
		f.armed = false
	}
	d.mu.Unlock()

	var errs []error
	for _, f := range armed {
		// One submit saves and clears the flag, so a fault raised meanwhile is not lost.
		flag := f.flag.memory.handle
		var value [4]byte
		err := d.driver.Submit([]driver.Command{
			{From: flag, To: f.taken.handle, ToOffset: 4, Size: 4},
			{From: f.taken.handle, To: flag, Size: 4},
		})
		if err == nil {
			// Once cleared, the flag's value must be seen, whatever happens to the context.
			err = d.driver.Read(context.WithoutCancel(ctx), f.taken.handle, 4, value[:])
		}
		if err == nil && value != [4]byte{} {
			err = f.err
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
