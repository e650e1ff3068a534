// Package cache holds what prewgsl remembers: a single-flight memo for one process, and a
// directory store that outlives it.
package cache

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
)

// Memo computes the value of each key once, however many goroutines ask for it.
// The zero Memo is empty and unbounded. It is safe for concurrent use.
type Memo[K comparable, V any] struct {
	// Limit is the most values kept, or zero for no limit. Set it before the first use.
	Limit int

	mu      sync.RWMutex // It is never held while a value is computed.
	values  map[K]*kept[V]
	flights map[K]*flight[V]
	// With a Limit, order is a ring of the keys by age, and oldest is where it starts.
	order  []K
	oldest int
}

type kept[V any] struct {
	value V
	used  atomic.Bool
}

type flight[V any] struct {
	done  chan struct{}
	value V
	err   error
	// panicked is the value that compute panicked with, or nil.
	panicked any
}

var errExited = errors.New("the computation ended its goroutine without a result")

// Get returns the value of key if it is ready. It neither waits nor allocates.
func (m *Memo[K, V]) Get(key K) (value V, ok bool) {
	m.mu.RLock()
	entry := m.values[key]
	m.mu.RUnlock()
	if entry == nil {
		return value, false
	}
	if !entry.used.Load() {
		entry.used.Store(true)
	}
	return entry.value, true
}

// Do returns the value of key, calling compute unless it is known or under way. Errors are not
// kept. A caller whose context ends stops waiting, and the computation goes on for the others.
//
// If compute panics, Do panics with the same value in each caller that is waiting, and keeps nothing.
func (m *Memo[K, V]) Do(ctx context.Context, key K, compute func() (V, error)) (value V, err error) {
	if err := ctx.Err(); err != nil {
		return value, err
	}
	m.mu.Lock()
	if entry := m.values[key]; entry != nil {
		m.mu.Unlock()
		return entry.value, nil
	}
	f := m.flights[key]
	if f == nil {
		if m.flights == nil {
			m.flights, m.values = map[K]*flight[V]{}, map[K]*kept[V]{}
		}
		f = &flight[V]{done: make(chan struct{})}
		m.flights[key] = f
		go m.run(key, f, compute)
	}
	m.mu.Unlock()

	select {
	case <-f.done:
		if f.panicked != nil {
			panic(f.panicked)
		}
		return f.value, f.err
	case <-ctx.Done():
		return value, ctx.Err()
	}
}

// run has a goroutine of its own, so that it can outlive a caller whose context ends.
func (m *Memo[K, V]) run(key K, f *flight[V], compute func() (V, error)) {
	defer func() {
		f.panicked = recover()
		m.finish(key, f)
	}()
	f.err = errExited // It stays set unless compute returns.
	f.value, f.err = compute()
}

func (m *Memo[K, V]) finish(key K, f *flight[V]) {
	m.mu.Lock()
	delete(m.flights, key)
	if f.err == nil {
		m.makeRoomFor(key)
		m.values[key] = &kept[V]{value: f.value}
	}
	m.mu.Unlock()
	close(f.done)
}

// makeRoomFor drops the oldest value, but gives a second chance to each that was read since it was
// last passed over. Going by age lets memos that fill together keep the same keys, and share their data.
func (m *Memo[K, V]) makeRoomFor(key K) {
	if m.Limit <= 0 {
		return
	}
	if len(m.order) < m.Limit {
		m.order = append(m.order, key)
		return
	}
	for m.values[m.order[m.oldest]].used.Swap(false) {
		m.oldest = (m.oldest + 1) % len(m.order)
	}
	delete(m.values, m.order[m.oldest])
	m.order[m.oldest], m.oldest = key, (m.oldest+1)%len(m.order)
}

// Len returns the number of values kept.
func (m *Memo[K, V]) Len() int {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return len(m.values)
}

// Clear forgets every value.
func (m *Memo[K, V]) Clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.values)
	m.order, m.oldest = nil, 0
}
