package fusion

import (
	"fmt"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/elementwise"
	"github.com/prewgsl/prewgsl/kernels/internal/matmul"
	"github.com/prewgsl/prewgsl/kernels/internal/operation"
	"github.com/prewgsl/prewgsl/kernels/internal/rows"
)

// call is an operation, and where the user asked for it.
type call struct {
	op operation.Operation
	// called is set if a length is a Var, and is op with the lengths that it had at the time.
	called operation.Operation
	// stack has the public function, those that it may be built on, and the user's.
	stack [4]uintptr
	note  jit.Note
}

// findSite is called by Add or Fail. Each frame costs a tenth of what recording a small operation
// does, so it takes only two if it can tell that the public function is built on no other.
func (c *call) findSite() {
	const ownFrames = 3
	stack := c.stack[:]
	switch c.op.(type) {
	case *elementwise.Binary, *matmul.Product, *rows.Copy, *rows.Get, *rows.Set:
		stack = stack[:2]
	}
	c.note.Label = c
	runtime.Callers(ownFrames, stack)
}

// publicPrefix starts the name of each function of package kernels.
var publicPrefix = strings.TrimSuffix(reflect.TypeFor[call]().PkgPath(), "/internal/fusion") + "."

// String returns the public function and its call site, as in "RMSNorm at main.go:12".
func (c *call) String() string {
	name, frames := "", runtime.CallersFrames(c.stack[:])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		function, isPublic := strings.CutPrefix(frame.Function, publicPrefix)
		if isPublic && !strings.HasSuffix(frame.File, "_test.go") {
			name = strings.TrimSuffix(function, "[...]") // That marks a generic function.
			continue
		}
		if e, ok := c.op.(*elementwise.Expression); ok && name == "Eval" {
			name = fmt.Sprintf("%s(%s)", name, diag.Clip(strings.Join(strings.Fields(e.Text), " ")))
		}
		return fmt.Sprintf("%s at %s:%d", name, filepath.Base(frame.File), frame.Line)
	}
	return name
}

// calls are those of one launch.
type calls []*call

func (all calls) String() string {
	names := make([]string, len(all))
	for i, c := range all {
		names[i] = c.String()
	}
	return strings.Join(names, ", ")
}
