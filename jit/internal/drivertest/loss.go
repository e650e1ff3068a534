package drivertest

import (
	"errors"
	"testing"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// Lose makes a device of any driver lost.
func Lose(device driver.Device) { device.(interface{ Lose() }).Lose() }

func testLoss(t *testing.T, device driver.Device) {
	r := rig{device, t}
	j := r.job(add, 1)
	r.submit(j.Command)
	r.expectWord(j.data, 0, 1)
	Lose(device)
	r.expectLost(j)
}

func (r rig) expectLost(j job) {
	t := r.tb
	readErr := r.Read(t.Context(), j.data, 0, make([]byte, 4))
	_, bufferErr := r.NewBuffer(4)
	_, pipelineErr := r.NewPipeline(t.Context(), kernel(add))
	_, groupErr := r.NewBindGroup(j.Pipeline, 0, j.entries())
	for method, err := range map[string]error{
		"Read": readErr, "NewBuffer": bufferErr, "NewPipeline": pipelineErr, "NewBindGroup": groupErr,
		"Write":  r.Write(j.data, 0, make([]byte, 4)),
		"Submit": r.Submit([]driver.Command{j.Command}),
		"Wait":   r.Wait(t.Context()),
	} {
		if !errors.Is(err, driver.ErrLost) {
			t.Errorf("%s: got %v, want ErrLost", method, err)
		}
	}
}
