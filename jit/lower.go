package jit

import (
	"context"
	"embed"
	"errors"
	"sync"

	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// probes holds a small shader for each feature, under the feature's name.
//
//go:embed probes
var probes embed.FS

// whoHas ends the error for a feature that can't be lowered.
var whoHas = map[wgsl.Features]string{
	wgsl.Subgroups:        "the native and browser drivers have subgroups, on adapters that offer them",
	wgsl.SubgroupMatrices: "only the browser driver has subgroup matrices, on Dawn and adapters that offer them",
}

// leftUndefined is what each runtime leaves to chance, though WGSL defines it. No probe could be
// sure of these, since an undefined result may be the right one. Each driver has one fixed runtime.
var leftUndefined = map[string]wgsl.Features{
	"builtin": wgsl.DivisionByZero | wgsl.SignedRemainder | wgsl.WideShifts | wgsl.WideBitFields | wgsl.Saturation,
	"native":  wgsl.ZeroedMemory | wgsl.SignedRemainder | wgsl.WideShifts,
}

// lower rewrites a module into the WGSL that the driver takes. The device is held open.
func (d *Device) lower(ctx context.Context, module *wgsl.Module, entry *wgsl.EntryPoint, p *pipeline) (*wgsl.Lowered, error) {
	lacks, err := d.lacking(ctx, module.Features())
	if err == nil && lacks != 0 {
		lacks, err = d.lacking(ctx, module.Features()|wgsl.Introduced)
	}
	if err != nil {
		return nil, err
	}
	lowered, err := module.Lower(wgsl.Target{
		Entry: entry.Name, Lacks: lacks, WorkgroupMemory: d.limits.WorkgroupMemory,
		TableGroup: p.groupCount, TableBytes: d.roomForTables(p),
	})
	if faults, ok := errors.AsType[wgsl.Errors](err); ok && wgsl.Lacking(faults[0]) != 0 {
		return nil, faultAt(faults[0].Offset, "%s, which the %s driver lacks on %s: %s",
			faults[0].Message, d.info.Driver, d.info.Adapter, whoHas[wgsl.Lacking(faults[0])])
	}
	return lowered, err
}

// lacking probes each feature the first time that a shader has it.
func (d *Device) lacking(ctx context.Context, features wgsl.Features) (lacks wgsl.Features, err error) {
	for feature := wgsl.Features(1); feature <= features; feature <<= 1 {
		if features&feature == 0 {
			continue
		}
		lacksThis, err := d.probe(ctx, feature)
		if err != nil {
			return 0, err
		}
		lacks |= lacksThis & feature
	}
	return lacks, nil
}

// probe returns a set that has the feature in it if the driver lacks it.
func (d *Device) probe(ctx context.Context, feature wgsl.Features) (lacks wgsl.Features, err error) {
	switch feature {
	case wgsl.Overrides:
		// The values travel in the text, since drivers take no pipeline constants.
		return feature, nil
	case wgsl.LoopVariables:
		// All three runtimes get this wrong, and a probe would have to build a pipeline to say so.
		return feature, nil
	case wgsl.ZeroedMemory, wgsl.DivisionByZero, wgsl.SignedRemainder, wgsl.WideShifts, wgsl.WideBitFields, wgsl.Saturation:
		return leftUndefined[d.info.Driver], nil
	case wgsl.LargeTables:
		// A GPU's compiler knows what to do with a constant table, if the runtime lets it through.
		if lacks, err := d.probe(ctx, wgsl.ValueIndexing); lacks == 0 && !d.info.Software {
			return 0, err
		}
		return feature, nil
	case wgsl.ShortCircuit, wgsl.CompoundOrder:
		return d.probed.get(wgsl.ShortCircuit, func() (wgsl.Features, error) { return d.probeOrder(ctx) })
	case wgsl.Subgroups:
		if lacks, err := d.probe(ctx, wgsl.SubgroupsDirective); lacks == 0 {
			return 0, err
		}
	}
	return d.probed.get(feature, func() (wgsl.Features, error) {
		source, err := probes.ReadFile("probes/" + feature.String() + ".wgsl")
		if err == nil {
			err = d.driver.Validate(ctx, string(source))
		}
		if _, rejected := errors.AsType[*driver.CompileError](err); rejected {
			return feature, nil
		}
		return 0, err
	})
}

// probeOrder runs a kernel, since a runtime that gets the order of evaluation wrong compiles it all the same.
func (d *Device) probeOrder(ctx context.Context) (lacks wgsl.Features, err error) {
	source, err := probes.ReadFile("probes/order.wgsl")
	if err != nil {
		return 0, err
	}
	pipeline, err := d.driver.NewPipeline(ctx, driver.PipelineDesc{
		Label: "probe", Source: string(source), Entry: "main", Groups: [][]driver.Slot{{{Kind: driver.ReadWrite}}},
	})
	if err != nil {
		return 0, err
	}
	defer d.driver.Release(pipeline)
	var flags [8]byte
	buffer, err := d.driver.NewBuffer(int64(len(flags)))
	if err != nil {
		return 0, err
	}
	defer d.driver.Release(buffer)
	group, err := d.driver.NewBindGroup(pipeline, 0, []driver.Entry{{Buffer: buffer, Size: int64(len(flags))}})
	if err != nil {
		return 0, err
	}
	defer d.driver.Release(group)
	run := driver.Command{Pipeline: pipeline, Groups: [driver.MaxGroups]driver.Handle{group}, Grid: [3]uint32{1, 1, 1}, DynamicGroup: -1}
	if err := d.driver.Submit([]driver.Command{run}); err != nil {
		return 0, err
	}
	err = d.driver.Read(ctx, buffer, 0, flags[:])
	return wgsl.Features(flags[0])*wgsl.ShortCircuit | wgsl.Features(flags[4])*wgsl.CompoundOrder, err
}

// probeResults remembers what each probe found. Two goroutines may both run one, which is harmless,
// and neither then depends on the other's context.
type probeResults struct{ found sync.Map }

func (r *probeResults) get(key wgsl.Features, run func() (wgsl.Features, error)) (wgsl.Features, error) {
	if lacks, known := r.found.Load(key); known {
		return lacks.(wgsl.Features), nil
	}
	lacks, err := run()
	if err == nil {
		r.found.Store(key, lacks)
	}
	return lacks, err
}
