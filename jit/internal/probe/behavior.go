package probe

import (
	"context"
	_ "embed"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

//go:embed behavior.wgsl
var behaviorSource string

// foundByRunning are the features that a runtime compiles even if it gets them wrong.
const foundByRunning = wgsl.ShortCircuit | wgsl.CompoundOrder | wgsl.ZeroedMemory | wgsl.LongLoops | wgsl.IdleLanes | wgsl.FoldedPacking

// findings has the feature for each member of the shader's Findings but the last.
var findings = [...]wgsl.Features{
	wgsl.ShortCircuit, wgsl.CompoundOrder, wgsl.ZeroedMemory, wgsl.LongLoops, wgsl.IdleLanes, wgsl.FoldedPacking,
}

// inputs is the shader's Inputs.
var inputs = struct {
	Floats [6]float32
	Counts [3]uint32
}{[6]float32{1 + 0x1.8p-11, 1 + 0x1p-11, 65520, 0x1.8p-24, float32(math.NaN()), float32(math.Inf(-1))}, [3]uint32{0, 3, 70_000}}

// workgroups is about twice as many as the largest GPUs run at once.
const workgroups = 8192

// behavior is what the kernel found.
type behavior struct {
	wrong        wgsl.Features
	packsNearest bool
}

// PacksNearest says whether pack2x16float rounds to the nearest f16. WGSL lets it round either way.
func (r *Results) PacksNearest(ctx context.Context) (bool, error) {
	found, err := r.run(ctx)
	return found.packsNearest, err
}

// run runs the kernel only once, even for concurrent callers, since it has to build a pipeline.
func (r *Results) run(ctx context.Context) (behavior, error) {
	r.running.Lock()
	defer r.running.Unlock()
	if r.behavior != nil {
		return *r.behavior, nil
	}
	var words [4 * (len(findings) + 1)]byte
	if err := r.launch(ctx, words[:]); err != nil {
		return behavior{}, fmt.Errorf("probing the device: %w", err)
	}
	isSet := func(i int) bool { return binary.LittleEndian.Uint32(words[4*i:]) != 0 }
	r.behavior = &behavior{packsNearest: !isSet(len(findings))}
	for i, feature := range findings {
		if isSet(i) {
			r.behavior.wrong |= feature
		}
	}
	return *r.behavior, nil
}

func (r *Results) launch(ctx context.Context, results []byte) error {
	given, err := binary.Append(nil, binary.LittleEndian, inputs)
	if err != nil {
		return err
	}
	pipeline, err := r.device.NewPipeline(ctx, driver.PipelineDesc{
		Label: "probe", Source: behaviorSource, Entry: "main",
		Groups: [][]driver.Slot{{{Binding: 0, Kind: driver.ReadOnly}, {Binding: 1, Kind: driver.ReadWrite}}},
	})
	if err != nil {
		return err
	}
	defer r.device.Release(pipeline)
	entries := []driver.Entry{{Binding: 0, Size: int64(len(given))}, {Binding: 1, Size: int64(len(results))}}
	for i := range entries {
		if entries[i].Buffer, err = r.device.NewBuffer(entries[i].Size); err != nil {
			return err
		}
		defer r.device.Release(entries[i].Buffer)
	}
	if err := r.device.Write(entries[0].Buffer, 0, given); err != nil {
		return err
	}
	group, err := r.device.NewBindGroup(pipeline, 0, entries)
	if err != nil {
		return err
	}
	defer r.device.Release(group)
	err = r.device.Submit([]driver.Command{{
		Pipeline: pipeline, Groups: [driver.MaxGroups]driver.Handle{group}, Grid: [3]uint32{workgroups, 1, 1}, DynamicGroup: -1,
	}})
	if err != nil {
		return err
	}
	return r.device.Read(ctx, entries[1].Buffer, 0, results)
}
