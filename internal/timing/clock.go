package timing

import (
	"sync/atomic"
	"time"
)

// rise is how long a GPU that was idle has to work before it runs at its full clock speed.
// NVIDIA's take about 0.7 s.
const rise = time.Second

// Clock remembers when a GPU was last kept busy for timing. The zero value has never been.
// It is safe for concurrent use.
type Clock struct{ lastBusy atomic.Pointer[time.Time] }

// Raise repeats pass until the GPU's clock has had the time to rise. After a short pause the clock
// has had little time to fall, so the passes last no longer than the pause did.
func (c *Clock) Raise(pass func() (time.Duration, error)) error {
	need := rise
	if last := c.lastBusy.Load(); last != nil {
		need = min(need, time.Since(*last))
	}
	for need > 0 {
		took, err := pass()
		if err != nil {
			return err
		}
		need -= max(took, time.Microsecond)
	}
	return nil
}

// NoteBusy records that the GPU has worked at its full clock speed until now.
func (c *Clock) NoteBusy() {
	now := time.Now()
	c.lastBusy.Store(&now)
}
