package probe

import (
	"context"
	"errors"
	"testing"

	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// A probe that is invalid, or that lacks its feature, would turn a pass on or off everywhere.
func TestEachProbeHasItsFeature(t *testing.T) {
	for feature := wgsl.Features(1); feature <= wgsl.SubgroupMatrices; feature <<= 1 {
		if feature&(alwaysLowered|wgsl.HalfPacking|wgsl.LargeTables|wgsl.Subgroups) != 0 {
			continue
		}
		source, err := probes.ReadFile("probes/" + feature.String() + ".wgsl")
		if feature&foundByRunning != 0 {
			source, err = []byte(behaviorSource), nil
		}
		if err != nil {
			t.Fatal(err)
		}
		if module, err := wgsl.Parse(string(source)); err != nil || module.Features()&feature == 0 {
			t.Errorf("the probe for %s doesn't have it: %v", feature, err)
		}
	}
}

// validator answers each Validate with the next of its verdicts.
type validator struct {
	driver.Device
	verdicts []error
}

func (*validator) Info() driver.Info { return driver.Info{} }

func (v *validator) Validate(context.Context, string) error {
	verdict := v.verdicts[0]
	v.verdicts = v.verdicts[1:]
	return verdict
}

func TestOnlyAVerdictIsRemembered(t *testing.T) {
	results := New(&validator{verdicts: []error{context.Canceled, &driver.CompileError{}}})
	if _, err := results.Lacking(t.Context(), wgsl.Constants); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the driver's error", err)
	}
	// The device doesn't claim f16, so that needs no probe.
	const asked = wgsl.Constants | wgsl.Float16
	for range 2 {
		if lacks, err := results.Lacking(t.Context(), asked); lacks != asked || err != nil {
			t.Errorf("got %s, %v", lacks, err)
		}
	}
}
