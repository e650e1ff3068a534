package jit

import (
	"context"
	"errors"

	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/slots"
)

// whoHas ends the error for a feature that can't be lowered.
var whoHas = map[wgsl.Features]string{
	wgsl.Subgroups:        "the native, dawn and browser drivers have subgroups, on adapters that offer them",
	wgsl.SubgroupMatrices: "only the dawn and browser drivers have subgroup matrices, on adapters that offer them",
}

// lower rewrites a module into the WGSL that the driver takes. The device is held open.
func (d *Device) lower(ctx context.Context, module *wgsl.Module, entry *wgsl.EntryPoint, p *pipeline) (*wgsl.Lowered, error) {
	// What lowering binds is no part of the user's shader, so Options.Limits doesn't count it.
	spare := d.info.Limits.StorageBuffers
	for _, s := range p.slots {
		if s.Space == "storage" {
			spare--
		}
	}
	target := wgsl.Target{Entry: entry.Name, TableGroup: p.groupCount, HasNoRoomForFlag: spare < 1}
	// Tables work without a buffer too, so they leave the last one to the flag.
	if p.groupCount < d.limits.BindGroups && spare > 1 {
		target.TableBytes = int(min(d.limits.StorageBindingSize, d.limits.BufferSize, 1<<30))
	}
	return d.lowerFor(ctx, module, target, 0)
}

// lowerFor completes the target with what the driver lacks, apart from the features to keep.
func (d *Device) lowerFor(ctx context.Context, module *wgsl.Module, target wgsl.Target, keep wgsl.Features) (*wgsl.Lowered, error) {
	var probeErr error
	target.WorkgroupMemory = d.limits.WorkgroupMemory
	target.Ask = func(features wgsl.Features) (lacks wgsl.Features) {
		if probeErr == nil {
			lacks, probeErr = d.probes.Lacking(ctx, features&^keep)
		}
		return lacks
	}
	lowered, err := module.Lower(target)
	if probeErr != nil {
		return nil, probeErr
	}
	if errs, ok := errors.AsType[wgsl.Errors](err); ok && wgsl.Lacking(errs[0]) != 0 {
		return nil, slots.ErrorAt(errs[0].Offset, "%s, which the %s driver lacks on %s: %s",
			errs[0].Message, d.info.Driver, d.info.Adapter, whoHas[wgsl.Lacking(errs[0])])
	}
	return lowered, err
}

// setCode gives a pipeline its lowered code, and the bindings that lowering added.
func (p *pipeline) setCode(label string, lowered *wgsl.Lowered) {
	if flag, reports := lowered.Flag, lowered.Reports; flag != nil {
		p.hasReports = true
		p.addFlag(flag.Group, flag.Index, func(k *Kernel, value uint32) error {
			report := reports[min(int(value), len(reports))-1]
			diagnostic := k.source.Diagnose(report.Offset, report.Message)
			diagnostic.Cause = ErrOverLimit
			return diagnostic
		})
	}
	p.desc = driver.PipelineDesc{Label: label, Source: lowered.Text, Entry: lowered.Entry, Groups: p.groups()}
	if p.tableData = lowered.Tables; p.tableData != nil {
		p.desc.Groups = append(p.desc.Groups, []driver.Slot{{Kind: driver.ReadOnly}})
	}
}
