package warm

import (
	"context"
	"errors"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// Compile compiles the entries in the background, and returns a function that waits for their errors.
// It calls stale for each entry whose failure is its own, and not that of the device or the context.
func Compile(ctx context.Context, entries []Entry, compile func(Entry) error, stale func(Entry)) (wait func() error) {
	done := make(chan struct{})
	errs := make([]error, len(entries))
	var interruption error
	go func() {
		defer close(done)
		var workers errgroup.Group
		workers.SetLimit(min(max(runtime.GOMAXPROCS(0)/2, 1), 8)) // The program needs cores to start too.
		for i, entry := range entries {
			workers.Go(func() error {
				err := compile(entry)
				if ctx.Err() != nil || errors.Is(err, driver.ErrClosed) || errors.Is(err, driver.ErrLost) {
					return err
				}
				if errs[i] = err; err != nil {
					stale(entry)
				}
				return nil
			})
		}
		interruption = workers.Wait()
	}()
	return func() error {
		<-done
		return errors.Join(errors.Join(errs...), interruption)
	}
}
