// Particles throws sparks in the air and follows them until the last has landed or burnt out. Each step
// compacts the list of sparks, and an indirect launch takes the new length without a trip to the host.
package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
)

//go:embed step.wgsl
var shaders embed.FS

// Vec3 stands for a vec3<f32>.
type Vec3 struct{ X, Y, Z float32 }

// Spark takes 28 bytes in Go. The layout adds the padding that makes it 32 in WGSL.
type Spark struct {
	Position, Velocity Vec3
	StepsLeft          uint32
}

// Params are the same for every step.
type Params struct {
	Gravity Vec3
	Seconds float32
}

// Powers of two keep the arithmetic exact, so every device prints the same.
var params = Params{Gravity: Vec3{Y: -8}, Seconds: 1.0 / 32}

const stepsPerSecond = 32

func main() {
	if err := run(context.Background(), os.Stdout, throw(100_000)); err != nil {
		log.Fatal(err)
	}
}

func throw(count int) []Spark {
	random, sparks := rand.New(rand.NewPCG(1, 2)), make([]Spark, count)
	speed := func(least, most int) float32 { return float32(4*least+random.IntN(4*(most-least))) / 4 }
	for i := range sparks {
		sparks[i] = Spark{Velocity: Vec3{speed(-3, 3), speed(1, 24), speed(-3, 3)}, StepsLeft: 1 + random.Uint32N(8*stepsPerSecond)}
	}
	return sparks
}

// list is some sparks on the device, and their number.
type list struct{ sparks, count *jit.Buffer }

func run(ctx context.Context, out io.Writer, sparks []Spark) error {
	dev, err := jit.Open(jit.Options{})
	if err != nil {
		return err
	}
	defer func() { _ = dev.Close() }()
	template, err := prewgsl.ParseFS(shaders, "step.wgsl")
	if err != nil {
		return err
	}
	step, err := dev.Compile(ctx, template, prewgsl.Variant{})
	if err != nil {
		return err
	}
	layout, err := jit.LayoutOf[Spark](step, "sparks")
	if err != nil {
		return err
	}
	var now, next list
	var errs [4]error
	now.sparks, errs[0] = layout.Upload(sparks)
	now.count, errs[1] = jit.Upload(dev, []uint32{uint32(len(sparks))})
	next.sparks, errs[2] = layout.NewBuffer(len(sparks))
	next.count, errs[3] = dev.NewBuffer(4)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	oneSecond, err := record(dev, step, now, next)
	if err != nil {
		return err
	}
	for second := 1; len(sparks) > 0; second++ {
		if err := oneSecond.Run(); err != nil {
			return err
		}
		count, err := jit.Read[uint32](ctx, now.count)
		if err != nil {
			return err
		}
		sparks = make([]Spark, count[0])
		if err := errors.Join(layout.ReadInto(ctx, now.sparks, sparks), report(out, second, sparks)); err != nil {
			return err
		}
	}
	return nil
}

// record returns the steps of one second. Their number is even, so the sparks end in the list that they began in.
func record(dev *jit.Device, step *jit.Kernel, now, next list) (*jit.Program, error) {
	zero, err := dev.NewBuffer(4)
	if err != nil {
		return nil, err
	}
	batch := dev.Batch()
	for range stepsPerSecond {
		batch.Copy(next.count, zero)
		batch.Dispatch(step, jit.IndirectThreads(now.count), jit.Args{
			"params": params, "sparks": now.sparks, "count": now.count, "next_sparks": next.sparks, "next_count": next.count,
		})
		now, next = next, now
	}
	return batch.Record()
}

func report(out io.Writer, second int, sparks []Spark) error {
	var highest float32
	for _, spark := range sparks {
		highest = max(highest, spark.Position.Y)
	}
	_, err := fmt.Fprintf(out, "%d s: %6d sparks, up to %.3f m high\n", second, len(sparks), highest)
	return err
}
