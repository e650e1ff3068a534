package jittest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/cache"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// Every candidate but WASTE=20000 MODE=0 is far faster than the default. MODE=1 rounds otherwise,
// 2 is wrong, 3 skips an element, 4 doesn't compile and 5 is excluded.
const tunable = `
//#param WASTE 20000 tune 1
//#param MODE 0 tune 1 2 3 4 5
//#exclude MODE == 5 || MODE != 0 && WASTE != 1
@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
	var noise = id.x;
	for (var i = 0u; i < WASTE##u; i++) { noise = (noise ^ (noise >> 7u)) * 1664525u + 1u; }
	if noise == 0u && x[0] < -1.0 { return; }
#if MODE == 1
	y[id.x] = x[id.x] * 2.00001;
#elif MODE == 2
	y[id.x] = x[id.x] * 2.1;
#elif MODE == 3
	if id.x != 9u { y[id.x] = x[id.x] * 2.0; }
#elif MODE == 4
	nonsense
#else
	y[id.x] = x[id.x] * 2.0;
#endif
}`

// doubling is a job whose y holds the right answer already, but for its last element.
func (f Fixture) doubling(scale float32) (job jit.TuneJob, y *jit.Buffer, before []float32) {
	values, doubled := make([]float32, 1024), make([]float32, 1024)
	for i := range values[1:] {
		values[i] = scale * float32(i)
		doubled[i] = 2 * values[i]
	}
	values[1023] = scale
	x, xErr := jit.Upload(f.Device, values)
	y, yErr := jit.Upload(f.Device, doubled)
	f.Check(errors.Join(xErr, yErr))
	return jit.TuneJob{Bucket: jit.BucketOf(1024), Launch: func(b *jit.Batch, k *jit.Kernel, _ prewgsl.Variant) {
		b.Dispatch(k, jit.Threads(1024), jit.Args{"x": x, "y": y})
	}}, y, doubled
}

func TestTuneKeepsTheFastestThatIsRight(t *testing.T) {
	opts := jit.Options{CacheDir: t.TempDir()}
	f := New(t, opts)
	template := f.Parse(tunable)
	v := f.Variant(template, "")
	job, y, before := f.doubling(1)
	verdicts := map[string]error{}
	job.Progress = func(trial jit.Trial) { verdicts[strings.Join(trial.Params, " ")] = trial.Err }
	if f.Tuned(template, v, job.Bucket).Key() != v.Key() {
		t.Fatal("tuned before Tune")
	}

	result, err := f.Tune(t.Context(), template, v, job)
	f.Check(err)
	f.Check(result.NotSaved)
	want := map[string]string{
		"WASTE=20000 MODE=0": "", "WASTE=1 MODE=0": "", "WASTE=1 MODE=1": "",
		"WASTE=1 MODE=2": "y differs", "WASTE=1 MODE=3": "at byte 36", "WASTE=1 MODE=4": "error:",
	}
	for params, reason := range want {
		if err, tried := verdicts[params]; !tried || (err == nil) != (reason == "") || err != nil && !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, want %q", params, err, reason)
		}
	}
	if len(result.Trials) != len(want) || result.Best.Params[0] != "WASTE=1" || result.Best.Err != nil {
		t.Fatalf("got %+v", result)
	}
	if after, err := jit.Read[float32](t.Context(), y); err != nil || !slices.Equal(after, before) {
		t.Errorf("the caller's buffer changed (%v)", err)
	}

	later := New(t, opts)
	best, edited := result.Best.Variant.Key(), later.Parse(tunable+"// edited")
	for name, ok := range map[string]bool{
		"this device":     f.Tuned(template, v, job.Bucket).Key() == best,
		"a later device":  later.Tuned(later.Parse(tunable), prewgsl.Variant{}, jit.BucketOf(513)).Key() == best,
		"another bucket":  later.Tuned(template, v, jit.BucketOf(1025)).Key() == v.Key(),
		"edited template": later.Tuned(edited, prewgsl.Variant{}, job.Bucket).Name() == "",
		"another macro":   later.Tuned(template, f.Variant(template, "MODE=0", "OTHER"), job.Bucket).Name() == "",
	} {
		if !ok {
			t.Errorf("Tuned is wrong for %s", name)
		}
	}
	if allocations := testing.AllocsPerRun(100, func() { f.Tuned(template, v, jit.BucketOf(1024)) }); allocations > 0 {
		t.Errorf("a warm Tuned makes %v allocations", allocations)
	}
}

func TestTuneWithoutADisk(t *testing.T) {
	blocker := filepath.Join(t.TempDir(), "file")
	f := New(t, jit.Options{CacheDir: filepath.Join(blocker, "cache")})
	f.Check(os.WriteFile(blocker, nil, 0o666))
	template := f.Parse(strings.Replace(tunable, " tune 1 2 3 4 5", "", 1))
	job, _, _ := f.doubling(1)
	result, err := f.Tune(t.Context(), template, prewgsl.Variant{}, job)
	f.Check(err)
	if got := f.Tuned(template, prewgsl.Variant{}, job.Bucket).Name(); result.NotSaved == nil || got != "WASTE=1" {
		t.Errorf("got %q, and %v", got, result.NotSaved)
	}
}

func TestTuneClimbsALargeSpace(t *testing.T) {
	f := New(t, jit.Options{})
	// A, B and C only widen the space, and are excluded to keep the test quick.
	text := "//#param A 0 tune 1 2 3\n//#param B 0 tune 1 2 3\n//#param C 0 tune 1 2 3\n//#exclude A + B + C > 0\n" + tunable
	job, _, _ := f.doubling(1)
	job.Same = slices.Equal[[]byte]
	result, err := f.Tune(t.Context(), f.Parse(text), prewgsl.Variant{}, job)
	f.Check(err)
	// The modes are open only once WASTE has moved.
	if got := result.Best.Variant.Name(); got != "WASTE=1" || len(result.Trials) != 6 {
		t.Errorf("got %q after %d trials", got, len(result.Trials))
	}
}

func TestTuneRefusals(t *testing.T) {
	dir := t.TempDir()
	f := New(t, jit.Options{CacheDir: dir})
	job, _, _ := f.doubling(1)
	zeros, _, _ := f.doubling(0)
	cancelled, cancel := context.WithCancel(t.Context())
	interrupted := job
	interrupted.Progress = func(jit.Trial) { cancel() }
	for _, test := range []struct {
		want, text string
		job        jit.TuneJob
	}{
		{"nothing to tune", CounterShader, job},
		{"Launch", tunable, jit.TuneJob{}},
		{"changes no buffer", tunable, zeros},
		{"nonsense", strings.Replace(tunable, "MODE == 4", "MODE == 0", 1), job},
		{"canceled", tunable, interrupted},
	} {
		if _, err := f.Tune(cancelled, f.Parse(test.text), prewgsl.Variant{}, test.job); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
	if entries, err := (cache.Store{Dir: dir}).List(); err != nil || len(entries) > 0 {
		t.Errorf("stored %v, %v", entries, err)
	}
}

func TestBuckets(t *testing.T) {
	for want, bucket := range map[string]jit.Bucket{
		"any size":         {},
		"1x1x1x2x4":        jit.BucketOf(-1, 0, 1, 2, 3),
		"4096x8192":        jit.BucketOf(4096, 4097),
		"1x1x1x1x1x1x1024": jit.BucketOf(1, 1, 1, 1, 1, 1, 32, 32),
	} {
		if got := bucket.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestEachEntryPointAndOverrideHasItsOwnTuning(t *testing.T) {
	f := New(t, jit.Options{})
	one := strings.Replace(tunable, " tune 1 2 3 4 5", "", 1)
	job, _, _ := f.doubling(1)
	main, slow := jit.Entry("main"), jit.Override("slow", 1)
	for text, lookups := range map[string]map[string][][]jit.Option{
		one: {"WASTE=1": {nil, {main}}},
		one + "override slow = false; @compute @workgroup_size(1) fn other() {}": {
			"WASTE=1": {{main, jit.Evictable()}},
			"":        {nil, {jit.Entry("other")}, {main, slow}},
		},
	} {
		template := f.Parse(text)
		job.Options = []jit.Option{main}
		_, err := f.Tune(t.Context(), template, prewgsl.Variant{}, job)
		f.Check(err)
		for want, lists := range lookups {
			for _, opts := range lists {
				if got := f.Tuned(template, prewgsl.Variant{}, job.Bucket, opts...).Name(); got != want {
					t.Errorf("with %v got %q, want %q", opts, got, want)
				}
			}
		}
	}
}
