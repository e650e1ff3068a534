package drivertest

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// Open opens the runtime's best adapter until the test ends.
func Open(tb testing.TB, runtime driver.Runtime) driver.Device {
	tb.Helper()
	device, err := runtime.Open("")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(device.Close)
	return device
}

// Run checks a runtime and a device of it.
func Run(t *testing.T, runtime driver.Runtime) {
	t.Run("Adapters", func(t *testing.T) { testAdapters(t, runtime) })
	t.Run("CloseWithWorkLeft", func(t *testing.T) { testCloseWithWorkLeft(t, runtime) })
	t.Run("Loss", func(t *testing.T) { testLoss(t, Open(t, runtime)) })
	RunDevice(t, Open(t, runtime))
}

// RunDevice checks everything that [driver.Device] promises.
func RunDevice(t *testing.T, device driver.Device) {
	for _, test := range []struct {
		name string
		run  func(*testing.T, rig)
	}{
		{"Limits", testLimits},
		{"Transfers", testTransfers},
		{"Order", testOrder},
		{"EncodedAhead", testEncodedAhead},
		{"DynamicOffsets", testDynamicOffsets},
		{"SeveralGroups", testSeveralGroups},
		{"Textures", testTextures},
		{"Indirect", testIndirect},
		{"ReleaseInUse", testReleaseInUse},
		{"Refusals", testRefusals},
		{"Cancel", testCancel},
		{"ReadsUnderGC", testReadsUnderGC},
		{"Profile", testProfile},
		{"SubmitAllocatesNothing", testSubmitAllocatesNothing},
		{"CompileErrors", testCompileErrors},
		{"BadText", testBadText},
		{"ConcurrentCompiles", testConcurrentCompiles},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, rig{device, t}) })
	}
}

func testAdapters(t *testing.T, runtime driver.Runtime) {
	names, err := runtime.Adapters()
	if err != nil {
		t.Fatal(err)
	}
	device, err := runtime.Open(strings.ToUpper(names[0]))
	if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	if info := device.Info(); info.Adapter != names[0] || strings.HasPrefix(info.Adapter, "0x") || info.Backend == "" || info.Version == "" {
		t.Errorf("opened %+v, want %s", info, names[0])
	}
	if _, err := runtime.Open("no such GPU"); err == nil || !strings.Contains(err.Error(), names[0]) {
		t.Errorf("got %v, want an error that lists the adapters", err)
	}
}

func testCloseWithWorkLeft(t *testing.T, runtime driver.Runtime) {
	device, err := runtime.Open("")
	if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	r := rig{leaky{device}, t}
	j := r.job(spin, 50000)
	r.submit(slices.Repeat([]driver.Command{j.Command}, 100)...)
	r.check(r.Write(r.buffer(1<<20), 0, make([]byte, 1<<20)))
	r.writeWords(j.amounts, 0, 1)
}

// leaky leaves every object to Close.
type leaky struct{ driver.Device }

func (leaky) Release(driver.Handle) {}

func testLimits(t *testing.T, r rig) {
	l := r.Info().Limits
	for name, ok := range map[string]bool{
		"buffer size":       l.BufferSize >= 256<<20 && l.BufferSize < 1<<53 && l.BufferSize%4 == 0,
		"storage binding":   l.StorageBindingSize >= 128<<20 && l.StorageBindingSize <= l.BufferSize,
		"uniform binding":   l.UniformBindingSize >= 64<<10,
		"alignments":        l.StorageAlignment > 0 && l.UniformAlignment > 0 && (l.StorageAlignment|l.UniformAlignment) < 512,
		"bindings":          l.StorageBuffers >= 8 && l.UniformBuffers >= 12 && l.BindGroups == driver.MaxGroups,
		"workgroup memory":  l.WorkgroupMemory >= 16<<10,
		"workgroup threads": l.WorkgroupThreads >= 256 && l.WorkgroupThreads <= 2048,
		"workgroup size":    l.WorkgroupSize[0] >= 256 && l.WorkgroupSize[2] >= 64 && l.WorkgroupSize[2] <= 2048,
		"grid":              l.WorkgroupsPerAxis >= 65535,
	} {
		if !ok {
			t.Errorf("implausible %s in %+v", name, l)
		}
	}
}

func testTransfers(t *testing.T, r rig) {
	const size = 42 << 20 // more than all the staging memory
	buffer, want, got := r.buffer(size), make([]byte, size), make([]byte, size)
	random := rand.NewChaCha8([32]byte{})
	for i, length := range []int{4, 12, 4096, 256 << 10, 256<<10 + 4, 3 << 20, 8 << 20, 33<<20 + 20, 1 << 20, 8} {
		offset := 4 * int(random.Uint64()%uint64((size-length)/4))
		data := make([]byte, length)
		_, _ = random.Read(data)
		copy(want[offset:], data)
		r.check(r.Write(buffer, int64(offset), data))
		clear(data) // Write keeps nothing
		if i%2 == 0 {
			r.check(r.Read(t.Context(), buffer, int64(offset), data))
			if !bytes.Equal(data, want[offset:offset+length]) {
				t.Fatalf("%d bytes at %d read back wrong", length, offset)
			}
		}
	}
	const cut = 9<<20 + 4 // The two transfers share a chunk of staging memory.
	r.check(r.Read(t.Context(), buffer, cut, got[cut:], driver.Transfer{Buffer: buffer, Data: got[:cut]}))
	if !bytes.Equal(got, want) {
		t.Fatal("the whole buffer read back wrong")
	}
}

func testOrder(_ *testing.T, r rig) {
	j, saved := r.job(add, 1), r.buffer(16)
	r.writeWords(j.data, 0, 100)
	r.submit(j.Command, driver.Command{From: j.data, To: saved, ToOffset: 8, Size: 4}, j.Command)
	r.writeWords(j.amounts, 0, 20)
	r.submit(j.Command)
	r.submit()
	r.expectWord(saved, 8, 101)
	r.expectWord(j.data, 0, 122)
}

func testEncodedAhead(t *testing.T, r rig) {
	encoder, ok := r.Device.(driver.Encoder)
	if !ok {
		t.Skip("this driver encodes only when it submits")
	}
	j, saved := r.job(add, 1), r.buffer(4)
	r.keep(encoder.Encode([]driver.Command{j.Command})) // This one is released without having run.
	encoded, err := encoder.Encode([]driver.Command{j.Command, j.Command})
	r.check(err)
	r.expectWord(j.data, 0, 0)
	r.writeWords(j.amounts, 0, 20)
	r.check(encoder.SubmitEncoded(encoded, []driver.Command{{From: j.data, To: saved, Size: 4}}))
	r.expectWord(saved, 0, 40)

	// A driver may submit a long list in parts, which must keep their order.
	long := append([]driver.Command{{From: j.data, To: saved, Size: 4}}, slices.Repeat([]driver.Command{j.Command}, 100)...)
	r.keep(encoder.Encode(long))
	encoded, err = encoder.Encode(long)
	r.check(err)
	r.check(encoder.SubmitEncoded(encoded, nil))
	r.expectWord(saved, 0, 40)
	r.expectWord(j.data, 0, 2040)
}

func testDynamicOffsets(t *testing.T, r rig) {
	j := r.job(add, 1, 1000, 1000000)
	twice := j.Command
	twice.Pipeline = r.keep(r.NewPipeline(t.Context(), kernel("data[0] += 2u * amount;")))
	twice.Groups[0] = r.keep(r.NewBindGroup(twice.Pipeline, 0, j.entries()))
	round := []driver.Command{j.withSlot(0), j.withSlot(1), j.withSlot(1), twice, j.withSlot(2)}
	r.submit(slices.Repeat(round, 300)...)
	r.expectWord(j.data, 0, 300*1002003)
}

func testSeveralGroups(t *testing.T, r rig) {
	pipeline := r.keep(r.NewPipeline(t.Context(), driver.PipelineDesc{
		Source: `@group(0) @binding(5) var<storage, read_write> out: array<u32>;
@group(2) @binding(1) var<storage, read> scale: u32;
@compute @workgroup_size(1) fn größe(@builtin(workgroup_id) id: vec3<u32>) {
  out[id.x + 2u * id.y + 6u * id.z] = scale * (id.x + id.y + id.z);
}`,
		Entry:  "größe",
		Groups: [][]driver.Slot{{{Binding: 5, Kind: driver.ReadWrite}}, nil, {{Binding: 1, Kind: driver.ReadOnly, Dynamic: true}}},
	}))
	out, scale := r.buffer(512), r.buffer(512)
	r.writeWords(scale, 256, 7)
	command := driver.Command{Pipeline: pipeline, Grid: [3]uint32{2, 3, 4}, DynamicGroup: 2, DynamicOffset: 256}
	for group, entries := range [][]driver.Entry{
		{{Binding: 5, Buffer: out, Offset: 256, Size: 96}}, nil, {{Binding: 1, Buffer: scale, Size: 4}},
	} {
		command.Groups[group] = r.keep(r.NewBindGroup(pipeline, group, entries))
	}
	r.submit(command)
	r.expectWord(out, 256+92, 7*(1+2+3))
}

func testReleaseInUse(_ *testing.T, r rig) {
	result := r.buffer(4)
	j := rig{leaky{r.Device}, r.tb}.job(spin, 50000)
	r.submit(slices.Repeat([]driver.Command{j.Command}, 50)...)
	r.submit(driver.Command{From: j.data, To: result, Size: 4})
	r.writeWords(j.data, 0, 0)
	for _, object := range []driver.Handle{j.data, j.amounts, j.Pipeline, j.Groups[0]} {
		r.Release(object)
	}
	r.expectWord(result, 0, 50)
}

// What jit fails to rule out is still an error, if only at the next wait, and the device goes on.
func testRefusals(t *testing.T, r rig) {
	j := r.job(add, 1)
	bind := func(size int64) error {
		entries := j.entries()
		entries[0].Size = size
		_, err := r.NewBindGroup(j.Pipeline, 0, entries)
		return err
	}
	for name, try := range map[string]func() error{
		"offset past the end": func() error { return r.Submit([]driver.Command{j.withSlot(9)}) },
		"write past the end":  func() error { return r.Write(j.data, 64, make([]byte, 4)) },
		"read past the end":   func() error { return r.Read(t.Context(), j.data, 64, make([]byte, 4)) },
		"empty binding":       func() error { return bind(0) },
		"long binding":        func() error { return bind(128) },
		"huge buffer": func() error {
			_, err := r.NewBuffer(r.Info().Limits.BufferSize + 4096)
			return err
		},
	} {
		if errors.Join(try(), r.Wait(t.Context())) == nil {
			t.Errorf("%s: no error", name)
		}
	}
	r.submit(j.Command)
	r.expectWord(j.data, 0, 1)
}

func testCancel(t *testing.T, r rig) {
	j := r.job(spin, 60000)
	work := slices.Repeat([]driver.Command{j.Command}, 200)
	r.submit(work...)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if err := r.Read(ctx, j.data, 0, make([]byte, 4)); err != nil && !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
	<-ctx.Done()
	_, compileErr := r.NewPipeline(ctx, kernel(add))
	for _, err := range []error{compileErr, r.Wait(ctx), r.Read(ctx, j.data, 0, make([]byte, 4))} {
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want the context's error", err)
		}
	}
	// The abandoned read must not be taken for this one.
	r.submit(work...)
	r.expectWord(j.data, 0, 400)
}

// A callback that pointed into Go's heap would crash after a few hundred reads.
func testReadsUnderGC(_ *testing.T, r rig) {
	defer Churn()()
	buffer := r.buffer(4)
	for i := range uint32(1000) {
		r.writeWords(buffer, 0, i)
		r.expectWord(buffer, 0, i)
	}
}

func testProfile(t *testing.T, r rig) {
	j := r.job(spin, 1, 60000)
	commands := slices.Repeat([]driver.Command{j.withSlot(0), j.withSlot(1)}, 150)
	commands = append(commands, driver.Command{From: j.data, To: r.buffer(4), Size: 4})
	start := time.Now()
	times, err := r.Profile(t.Context(), commands)
	wall := time.Since(start)
	if !r.Info().Timestamps {
		if !errors.Is(err, driver.ErrNoTimestamps) {
			t.Fatalf("got %v, want ErrNoTimestamps", err)
		}
		return
	}
	r.check(err)
	r.expectWord(j.data, 0, 300)
	if len(times) != len(commands) {
		t.Fatalf("got %d times for %d commands", len(times), len(commands))
	}
	var total time.Duration
	var short, long []time.Duration
	for i := 0; i < 300; i += 2 {
		total += times[i] + times[i+1]
		short, long = append(short, times[i]), append(long, times[i+1])
	}
	// A busy machine only adds time, so the quickest tenth shows the work itself.
	slices.Sort(short)
	slices.Sort(long)
	if tenth := len(long) / 10; long[tenth] <= short[tenth] || total > 2*wall {
		t.Errorf("long dispatches took %v and short ones %v, and all took %v of %v", long[tenth], short[tenth], total, wall)
	}
}

func testSubmitAllocatesNothing(t *testing.T, r rig) {
	if r.Info().Driver == "browser" {
		return // syscall/js allocates for each object that it sees
	}
	commands := slices.Repeat([]driver.Command{r.job(add, 1).Command}, 10)
	if allocations := testing.AllocsPerRun(100, func() { r.check(r.Submit(commands)) }); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
