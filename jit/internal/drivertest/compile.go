package drivertest

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

func testCompileErrors(t *testing.T, r rig) {
	r.check(r.Validate(t.Context(), kernel(add).Source))
	for _, test := range []struct{ body, at string }{
		{"data[0] = missing;", "missing"},
		{"/* é😀 */\n\t/* é😀 */ data[0] = missing;", "missing"},
		{"let a = 1u;\nlet b = a +;", ";\n}"},
		{"let a = 1u;\nlet b = 2.5f;\ndata[0] = a * b;\ndata[1] = a;", "data[0] = a * b"},
	} {
		desc := kernel(test.body)
		_, pipelineErr := r.NewPipeline(t.Context(), desc)
		for _, err := range []error{pipelineErr, r.Validate(t.Context(), desc.Source)} {
			got, ok := errors.AsType[*driver.CompileError](err)
			if !ok {
				t.Fatalf("%s: got %v, want a CompileError", test.body, err)
			}
			start := strings.LastIndex(desc.Source, test.at)
			if got.Offset < start || got.Offset >= start+len(test.at) || strings.ContainsAny(got.Message, "│┌") {
				t.Errorf("%s: got %q at %d, want a plain message at %d", test.body, got.Message, got.Offset, start)
			}
		}
	}
	desc := kernel(add)
	desc.Entry = "absent"
	_, err := r.NewPipeline(t.Context(), desc)
	if _, ok := errors.AsType[*driver.CompileError](err); !ok || !strings.Contains(err.Error(), "absent") {
		t.Errorf("got %v, want a CompileError that names the entry point", err)
	}
}

func testBadText(t *testing.T, r rig) {
	good := kernel(add)
	for _, bad := range [][2]string{{"", "main"}, {good.Source, ""}, {good.Source + "\xff", "main"}, {good.Source + "\x00 x", "main"}} {
		_, err := r.NewPipeline(t.Context(), driver.PipelineDesc{Source: bad[0], Entry: bad[1], Groups: good.Groups})
		if _, ok := errors.AsType[*driver.CompileError](err); !ok {
			t.Errorf("%q: got %v, want a CompileError", bad, err)
		}
	}
}

// Each compile gets its own verdict, while others compile and dispatch.
func testConcurrentCompiles(t *testing.T, r rig) {
	const workers, rounds = 8, 25
	j := r.job(add, 1)
	var wg sync.WaitGroup
	for worker := range workers {
		wg.Go(func() {
			for round := range rounds {
				name := fmt.Sprintf("missing_%d_%d_", worker, round)
				if _, err := r.NewPipeline(t.Context(), kernel("data[0] = "+name+";")); err == nil || !strings.Contains(err.Error(), name) {
					t.Errorf("got %v, want an error about %s", err, name)
				}
				pipeline, err := r.NewPipeline(t.Context(), kernel(add+"// "+name))
				if err := errors.Join(err, r.Submit([]driver.Command{j.Command})); err != nil {
					t.Error(err)
					return
				}
				r.Release(pipeline)
			}
		})
	}
	wg.Wait()
	r.expectWord(j.data, 0, workers*rounds)
}
