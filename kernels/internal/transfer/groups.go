package transfer

import (
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

const (
	// Rearranging a part at a time spares a second copy of a large tensor.
	partBytes = 8 << 20
	// A smaller share of a part isn't worth waking a core for.
	leastShare = 128 << 10
)

// parts are reused, because touching new memory takes longer than filling it.
var parts = sync.Pool{New: func() any { return new([]byte) }}

// writeGroups fills a dense tensor that shares no group with another from blocks in ggml's layout.
// One core rearranges them several times slower than the bus moves them. So the cores share each
// part, and the next part is made ready while one is sent.
func writeGroups(t layout.Tensor, ggml []byte) error {
	offset, _ := t.Extent()
	group := t.Type.Bytes(t.Type.GroupLength())
	var writers errgroup.Group
	writers.SetLimit(2)
	for at, step := 0, partBytes/group*group; at < len(ggml); at += step {
		writers.Go(func() error {
			blocks, part := ggml[at:min(at+step, len(ggml))], parts.Get().(*[]byte)
			defer parts.Put(part)
			size := calc.DivideUp(len(blocks), group) * group
			*part = slices.Grow((*part)[:0], size)[:size]
			clear((*part)[size-group:]) // The last group may lack some blocks.
			rearrange(t.Type, *part, blocks)
			return jit.Write(t.Buffer.Range(offset+int64(at), int64(size)), *part)
		})
	}
	return writers.Wait()
}

func rearrange(typ formats.Type, device, ggml []byte) {
	group := typ.Bytes(typ.GroupLength())
	share := calc.DivideUp(max(leastShare, len(ggml)/runtime.GOMAXPROCS(0)), group) * group
	var cores sync.WaitGroup
	for at := share; at < len(ggml); at += share {
		cores.Go(func() { typ.ToDevice(device[at:], ggml[at:min(at+share, len(ggml))]) })
	}
	typ.ToDevice(device, ggml[:min(share, len(ggml))])
	cores.Wait()
}
