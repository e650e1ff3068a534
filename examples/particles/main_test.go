package main

import (
	"strings"
	"testing"
)

func TestPrintsWhatTheCPUFinds(t *testing.T) {
	var got, want strings.Builder
	sparks := throw(5000)
	if err := run(t.Context(), &got, sparks); err != nil {
		t.Fatal(err)
	}
	for step := 1; len(sparks) > 0 || (step-1)%stepsPerSecond != 0; step++ {
		var next []Spark
		for _, s := range sparks {
			s.Velocity.Y += params.Gravity.Y * params.Seconds
			s.Position.Y += s.Velocity.Y * params.Seconds
			if s.StepsLeft--; s.StepsLeft > 0 && s.Position.Y >= 0 {
				next = append(next, s)
			}
		}
		if sparks = next; step%stepsPerSecond == 0 {
			_ = report(&want, step/stepsPerSecond, sparks)
		}
	}
	if got.String() != want.String() || !strings.Contains(got.String(), "\n6 s:      0 sparks") {
		t.Errorf("got\n%swant\n%s", &got, &want)
	}
}
