package wgpu

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// More cores than these don't fill memory any faster.
	maxCrew = 8
	// Waking a core takes about as long as its share of a chunk, and the next chunk mostly follows within this time.
	crewPatience = 300 * time.Microsecond
)

// crew shares the copies of a transfer among the cores, since one is slower than the bus. It does one job at a time.
type crew struct {
	// patience is how long a member spins for more work. It is zero for a software adapter, which needs the cores.
	patience time.Duration
	job      atomic.Pointer[func()]
	awake    atomic.Int32
}

// do calls work on all of size bytes, with a core for each share. Some wake late, so all take
// small pieces of whole units for as long as any are left.
func (c *crew) do(size, unit, share int, work func(start, end int)) {
	piece := max(share/4/unit, 1) * unit
	var taken, done atomic.Int64
	var unfinished sync.WaitGroup
	unfinished.Add((size + piece - 1) / piece)
	takePieces := func() {
		for {
			start := int(taken.Add(int64(piece))) - piece
			if start >= size {
				return
			}
			work(start, min(start+piece, size))
			done.Add(int64(piece))
			unfinished.Done()
		}
	}
	c.job.Store(&takePieces)
	defer c.job.Store(nil)
	for range min(size/share, runtime.GOMAXPROCS(0), maxCrew) - 1 - int(c.awake.Load()) {
		c.awake.Add(1)
		go c.help()
	}
	takePieces()
	c.spinUntil(func() bool { return done.Load() >= int64(size) })
	unfinished.Wait()
}

// help joins each job until none comes in time.
func (c *crew) help() {
	defer c.awake.Add(-1)
	var last, next *func()
	hasNext := func() bool {
		next = c.job.Load()
		return next != nil && next != last
	}
	for c.spinUntil(hasNext) {
		(*next)()
		last = next
	}
}

func (c *crew) spinUntil(isReady func() bool) bool {
	for start := time.Now(); !isReady(); {
		if time.Since(start) >= c.patience {
			return false
		}
	}
	return true
}
