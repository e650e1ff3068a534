package cache

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

func TestMemoComputesOnce(t *testing.T) {
	var memo Memo[string, int]
	var calls atomic.Int32
	var wg sync.WaitGroup
	for range 32 {
		wg.Go(func() {
			got, err := memo.Do(t.Context(), "k", func() (int, error) { return int(calls.Add(1)), nil })
			if got != 1 || err != nil {
				t.Errorf("Do = %d, %v", got, err)
			}
		})
	}
	wg.Wait()
	if got, ok := memo.Get("k"); got != 1 || !ok {
		t.Errorf("Get = %d, %v", got, ok)
	}
}

func TestMemoKeepsNoError(t *testing.T) {
	var memo Memo[string, int]
	failure := errors.New("no")
	if _, err := memo.Do(t.Context(), "k", func() (int, error) { return 0, failure }); !errors.Is(err, failure) {
		t.Fatalf("err = %v", err)
	}
	if got, err := memo.Do(t.Context(), "k", func() (int, error) { return 7, nil }); got != 7 || err != nil {
		t.Errorf("second Do = %d, %v", got, err)
	}
}

func TestMemoOutlivesACancelledCaller(t *testing.T) {
	var memo Memo[string, int]
	ctx, cancel := context.WithCancel(t.Context())
	finish := make(chan struct{})
	_, err := memo.Do(ctx, "k", func() (int, error) {
		cancel()
		<-finish
		return 1, nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("err = %v", err)
	}
	close(finish)
	if got, _ := memo.Do(t.Context(), "k", func() (int, error) { return 2, nil }); got != 1 {
		t.Errorf("got %d, want the first computation's value", got)
	}
}

func TestMemoLimitKeepsWhatIsRead(t *testing.T) {
	memo := Memo[int, int]{Limit: 8}
	for key := range 100 {
		if _, err := memo.Do(t.Context(), key, func() (int, error) { return key, nil }); err != nil {
			t.Fatal(err)
		}
		if _, ok := memo.Get(0); !ok {
			t.Fatalf("the key in use was dropped at %d", key)
		}
	}
	if memo.Len() != 8 {
		t.Errorf("Len = %d", memo.Len())
	}
}

func TestMemoLimitKeepsTheNewest(t *testing.T) {
	memo := Memo[int, int]{Limit: 8}
	for range 2 {
		for key := range 100 {
			if _, err := memo.Do(t.Context(), key, func() (int, error) { return key, nil }); err != nil {
				t.Fatal(err)
			}
		}
		for key := range 100 {
			if _, ok := memo.Get(key); ok != (key >= 92) {
				t.Errorf("key %d is kept: %t", key, ok)
			}
		}
		memo.Clear()
	}
}

func TestAPanicReachesTheCallerAndKeepsNothing(t *testing.T) {
	var m Memo[int, int]
	func() {
		defer func() {
			if got := recover(); got != "broken" {
				t.Errorf("recovered %v", got)
			}
		}()
		_, _ = m.Do(t.Context(), 1, func() (int, error) { panic("broken") })
	}()
	if _, err := m.Do(t.Context(), 1, func() (int, error) { runtime.Goexit(); return 0, nil }); err == nil {
		t.Error("a computation that never returned gave a value")
	}
	if got, err := m.Do(t.Context(), 1, func() (int, error) { return 7, nil }); got != 7 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
}
