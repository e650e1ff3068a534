//go:build stress

package jit_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/jit/internal/jittest"
	"github.com/prewgsl/prewgsl/prewgsl"
)

func TestStressCompileWhileDispatching(t *testing.T) {
	f := newFixture(t, jit.Options{})
	var wg sync.WaitGroup
	for worker := range 32 {
		wg.Go(func() {
			if err := f.compileAndCount(worker); err != nil {
				t.Errorf("worker %d: %v", worker, err)
			}
		})
	}
	wg.Wait()
}

func (f fixture) compileAndCount(worker int) error {
	ctx := f.T.Context()
	compile := func(body string, opts ...jit.Option) (*jit.Kernel, error) {
		template, err := prewgsl.Parse("test.wgsl", strings.Replace(jittest.CounterShader, "data[0] += amount;", body, 1))
		if err != nil {
			return nil, err
		}
		return f.Compile(ctx, template, prewgsl.Variant{}, opts...)
	}
	for round := range 12 {
		name := fmt.Sprintf("missing_%d_%d_", worker, round)
		// Our own checker catches this one, so the driver is asked directly too.
		_, err := compile("data[0] = " + name + ";")
		for _, err := range []error{err, f.Driver().Validate(ctx, "const x = "+name+";")} {
			if err == nil || !strings.Contains(err.Error(), name) {
				return errors.Join(errors.New("no error about "+name), err)
			}
		}

		own := uint32(worker*100 + round)
		k, compileErr := compile(fmt.Sprintf("data[0] += amount + %du;", own), jit.Evictable())
		data, bufferErr := f.NewBuffer(4)
		if err := errors.Join(compileErr, bufferErr); err != nil {
			return err
		}
		for range 50 {
			if err := f.Count(k, data, 1); err != nil {
				return err
			}
		}
		got, err := jit.Read[uint32](ctx, data)
		if err := errors.Join(err, data.Release()); err != nil {
			return err
		}
		if got[0] != 50*(own+1) {
			return fmt.Errorf("counted %d, want %d", got[0], 50*(own+1))
		}
	}
	return nil
}
