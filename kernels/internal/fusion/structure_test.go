package fusion

import (
	"errors"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/elementwise"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// launchesFor plans two large additions of a row, on buffers that are new each time.
func launchesFor(t *testing.T, dev *jit.Device, rows, length int, stage jit.Stage) []spelledLaunch {
	t.Helper()
	tensor := func(shape ...int) layout.Tensor {
		l, err := layout.Dense(formats.F32, shape)
		buffer, bufferErr := dev.NewBuffer(4) // Planning never looks at its size.
		if err = errors.Join(err, bufferErr); err != nil {
			t.Fatal(err)
		}
		return layout.Tensor{Buffer: buffer, Layout: l}
	}
	x, row := tensor(rows, length), tensor(length)
	add := &call{op: &elementwise.Binary{Call: elementwise.Add.Of(x, x, row)}}
	launches, err := structureOf([]*call{add, add}).launches(jit.DefaultLimits(), stage)
	if err != nil {
		t.Fatal(err)
	}
	return launches
}

func TestSubmitMakesFewKernelsAndKeepsItsPlans(t *testing.T) {
	dev, err := jit.Open(jit.Options{CacheDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = dev.Close() })
	const rows, length = 2048, 4096
	first := launchesFor(t, dev, rows, length, jit.Stage{})
	if again := launchesFor(t, dev, rows, length, jit.Stage{}); len(first) != 1 || again[0].fused != first[0].fused {
		t.Fatalf("the same batch got the launches %v and %v", first, again)
	}
	for i := 1; i < 2*submitted.limit; i++ {
		want := 1 + i/submitted.limit
		if got := launchesFor(t, dev, rows, length+4*i, jit.Stage{}); len(got) != want {
			t.Fatalf("length number %d takes %d launches, want %d", i, len(got), want)
		}
	}
	if len(launchesFor(t, dev, rows+1, length, jit.Stage{})) != 1 {
		t.Error("a kernel that was made already is no longer used")
	}
	if len(launchesFor(t, dev, rows, 2*length, jit.Stage{Recorded: true})) != 1 {
		t.Error("a recorded batch is no longer fused")
	}
}
