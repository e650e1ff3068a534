package timing

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestRaiseWorksAsLongAsTheGPUWasIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c Clock
		for _, test := range []struct{ idle, want time.Duration }{{0, rise}, {0, 0}, {rise / 4, rise / 4}, {time.Hour, rise}} {
			time.Sleep(test.idle)
			var worked time.Duration
			err := c.Raise(func() (time.Duration, error) {
				worked += time.Millisecond
				return time.Millisecond, nil
			})
			if c.NoteBusy(); err != nil || worked != test.want {
				t.Errorf("after a pause of %v it worked for %v (%v)", test.idle, worked, err)
			}
		}
	})
}
