package browser

import (
	"context"
	"strings"
	"syscall/js"
	"unicode/utf16"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// slotTypes has WebGPU's word for each kind of slot but a sampled texture.
var slotTypes = [...]string{
	driver.Uniform: "uniform", driver.ReadOnly: "read-only-storage", driver.ReadWrite: "storage",
	driver.WriteOnlyTexture: "write-only", driver.ReadOnlyTexture: "read-only", driver.ReadWriteTexture: "read-write",
	driver.FilteringSampler: "filtering", driver.NonFilteringSampler: "non-filtering", driver.ComparisonSampler: "comparison",
}

// Validate implements [driver.Device].
func (d *device) Validate(ctx context.Context, source string) error {
	_, err := d.newModule(ctx, source)
	return err
}

func (d *device) newModule(ctx context.Context, source string) (module js.Value, err error) {
	var report *future
	if _, err := d.try(func() {
		module = d.gpu.Call("createShaderModule", object{"code": source})
		report = watch(module.Call("getCompilationInfo"))
	}); err != nil {
		return module, err
	}
	info, err := report.wait(ctx)
	if err != nil {
		return module, err
	}
	for _, message := range elements(info.Get("messages")) {
		if text(message, "type") != "error" {
			continue
		}
		offset := -1
		if number(message, "lineNum") > 0 {
			offset = byteOffset(source, number(message, "offset"))
		}
		// Tint goes on to list every overload that didn't match.
		verdict, _, _ := strings.Cut(text(message, "message"), "\n\n")
		return module, &driver.CompileError{Message: verdict, Offset: offset}
	}
	return module, d.lost()
}

// byteOffset converts an offset in UTF-16 code units.
func byteOffset(source string, units int) int {
	for offset, r := range source {
		if units <= 0 {
			return offset
		}
		units -= utf16.RuneLen(r)
	}
	return len(source)
}

// NewPipeline implements [driver.Device].
func (d *device) NewPipeline(ctx context.Context, desc driver.PipelineDesc) (made driver.Handle, err error) {
	module, err := d.newModule(ctx, desc.Source)
	if err != nil {
		return 0, err
	}
	var layouts []any
	var compiled *future
	v, err := d.try(func() {
		for _, slots := range desc.Groups {
			layouts = append(layouts, d.createLayout(slots))
		}
		compiled = watch(d.gpu.Call("createComputePipelineAsync", object{
			"label":   desc.Label,
			"layout":  d.gpu.Call("createPipelineLayout", object{"bindGroupLayouts": layouts}),
			"compute": object{"module": module, "entryPoint": desc.Entry},
		}))
	})
	if err != nil {
		return 0, err
	}
	pipeline, rejection := compiled.wait(ctx)
	if err := d.judge(ctx, v); err != nil {
		return 0, err
	}
	if rejection != nil {
		return 0, &driver.CompileError{Message: rejection.Error(), Offset: -1}
	}
	err = d.do(func() { made = d.add(resource{Value: pipeline, layouts: layouts}) })
	return made, err
}

func (d *device) createLayout(slots []driver.Slot) js.Value {
	const computeStage = 0x4
	entries := make([]any, len(slots))
	for i, slot := range slots {
		entry, kind := object{"binding": slot.Binding, "visibility": computeStage}, slotTypes[slot.Kind]
		switch {
		case slot.Kind.IsBuffer():
			entry["buffer"] = object{"type": kind, "hasDynamicOffset": slot.Dynamic}
		case slot.Kind.IsSampler():
			entry["sampler"] = object{"type": kind}
		case slot.Kind == driver.SampledTexture:
			entry["texture"] = object{
				"sampleType": driver.SampleTypeNames[slot.SampleType], "viewDimension": slot.Dimension.String(), "multisampled": slot.Multisampled,
			}
		default:
			entry["storageTexture"] = object{"access": kind, "format": slot.Format.Name, "viewDimension": slot.Dimension.String()}
		}
		entries[i] = entry
	}
	return d.gpu.Call("createBindGroupLayout", object{"entries": entries})
}
