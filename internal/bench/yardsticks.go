package bench

import (
	"embed"
	"fmt"
	"strings"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
	"github.com/prewgsl/prewgsl/prewgsl"
)

//go:embed shaders
var shaders embed.FS

// compile returns a variant of one of this package's shaders.
func (s *Session) compile(file, spec string) *jit.Kernel {
	t, err := prewgsl.ParseFS(shaders, "shaders/"+file)
	if s.fail(err); err != nil {
		return nil
	}
	v, err := t.Variant(spec)
	if s.fail(err); err != nil {
		return nil
	}
	k, err := s.dev.Compile(s.ctx, t, v)
	s.fail(err)
	return k
}

func ceilingWork(s *Session) work {
	k, vectors := s.compile("ceiling.wgsl", ""), s.elements/4
	args := jit.Args{"count": uint32(vectors), "src": s.arena(), "dst": s.arena()}
	return work{bytes: 32 * vectors, record: func(b *jit.Batch) { b.Dispatch(k, jit.Threads(vectors), args) }}
}

// view is View in shaders/elementwise.wgsl.
type view struct {
	Shape, Strides [4]uint32
	Offset         uint32
}

func viewOf(t kernels.Tensor) view {
	v := view{Shape: [4]uint32{1, 1, 1, 1}, Offset: uint32(t.Offset())}
	for axis, size := range t.Shape() {
		at := 4 - len(t.Shape()) + axis
		v.Shape[at], v.Strides[at] = uint32(size), uint32(t.Strides()[axis])
	}
	return v
}

// baseline returns a recorder of dst = x op y by the baseline kernel, which compiles on first use.
func (s *Session) baseline(op kernels.Op, dst, x, y kernels.Tensor) func(*jit.Batch) {
	params := &struct {
		Dst, A, B view
		Count     uint32
	}{viewOf(dst), viewOf(x), viewOf(y), uint32(dst.Len())}
	args := jit.Args{"params": params, "dst": dst.Buffer(), "a": x.Buffer(), "b": y.Buffer()}
	var k *jit.Kernel
	return func(b *jit.Batch) {
		if k == nil {
			k = s.compile("elementwise.wgsl", fmt.Sprintf("op=%s from=%s to=%s", op, upper(x.Type()), upper(dst.Type())))
		}
		b.Dispatch(k, jit.Threads(dst.Len()), args)
	}
}

func upper(typ kernels.Type) string { return strings.ToUpper(typ.String()) }
