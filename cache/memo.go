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
		m.makeRoom()
		m.values[key] = &kept[V]{value: f.value}
	}
	m.mu.Unlock()
	close(f.done)
}

// makeRoom gives each value that was read since it was last passed over a second chance.
func (m *Memo[K, V]) makeRoom() {
	for m.Limit > 0 && len(m.values) >= m.Limit {
		for key, entry := range m.values {
			if !entry.used.Swap(false) {
				delete(m.values, key)
				break
			}
		}
	}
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
}
