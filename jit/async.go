package jit

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
)

// Async makes Compile return as soon as the shader is checked, while the driver builds its pipeline
// in the background. The kernel can be dispatched at once, and Submit or Record waits for it. So the
// pipelines of a batch are built side by side, and an error of the driver's comes from that call.
func Async() Option { return Option{async: true} }

// backend is the driver's share of compiling a pipeline, which takes nearly all of the time.
type backend struct {
	mu     sync.Mutex
	build  func(context.Context) error
	isDone atomic.Bool
}

// finish returns once the pipeline is built. A failure isn't kept, since memory may be free next time.
func (b *backend) finish(ctx context.Context) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.isDone.Load() {
		return nil
	}
	if err := b.build(ctx); err != nil {
		return err
	}
	b.build = nil // It holds the syntax tree.
	b.isDone.Store(true)
	return nil
}

// start builds the pipeline once one of the builders is free. It waits while the backlog is full,
// since each pipeline in that holds a syntax tree.
func (b *backend) start(builders, backlog chan struct{}) {
	backlog <- struct{}{}
	go func() {
		builders <- struct{}{}
		defer func() { _, _ = <-builders, <-backlog }()
		_ = b.finish(context.Background()) // The batch that needs it tries again, and reports.
	}()
}

// awaitPipelines fails the batch unless each of its kernels gets its pipeline.
func (b *Batch) awaitPipelines() {
	for i := 0; i < len(b.launches) && b.err == nil; i++ {
		l := &b.launches[i]
		if k := l.kernel; k != nil && !k.pipeline.backend.isDone.Load() {
			if err := k.pipeline.backend.finish(context.Background()); err != nil {
				b.Fail(l.note.label(fmt.Errorf("%s: %w", k, diagnose(k.source, err))))
			}
		}
	}
}
