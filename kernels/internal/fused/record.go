package fused

import (
	"embed"
	"errors"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/elementwise"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/rows"
)

//go:embed shaders
var shaders embed.FS

// A class is the kernel's macros, one on each line.
var family = launch.NewFamily(launch.Overlay{shaders, elementwise.Shaders}, "fused.wgsl", func(macros string) (string, []string) {
	return "", strings.Split(macros, "\n")
}, jit.Evictable())

// Record adds the launch of a kernel that fits the batch's device.
func (k *Kernel) Record(b *jit.Batch) {
	limits := b.Device().Limits()
	p, ok := k.plan(&limits)
	if !ok {
		b.Fail(errors.New("a fused kernel was planned for other limits"))
		return
	}
	if k.Host != nil {
		k.recordEpilogue(b, &p)
		return
	}
	macros, values := k.spell(&p)
	b.Dispatch(family.Kernel(b, macros), jit.Groups(p.groups()), p.args("params", values))
}

// args returns the arguments of views.wgsl, whose parameters have the given name.
func (p *plan) args(name string, values *params) jit.Args {
	args := jit.Args{name: values, "fault": jit.Fault{Err: rows.ErrIndexOutOfRange}}
	for i, bound := range p.bindings {
		args["in"+strconv.Itoa(firstNumber+i)] = bound.buffer.Range(bound.start, bound.end-bound.start).Aligned()
	}
	return args
}
