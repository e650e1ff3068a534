// Package inspect looks at a template's variants without a GPU: it lists, checks, explains,
// rewrites and reflects on them. Package prewgsl is the public face of most of it.
package inspect

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math/big"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// Selection is some of a template's variants.
type Selection struct {
	Template *template.Template
	Variants iter.Seq[template.Variant]

	choices    *template.Choices  // nil if it is a list
	listed     []template.Variant // of the caller's
	filtered   bool               // some axis may be narrowed
	hasDefines bool
}

// MaxListed is the most variants that a command goes through one by one.
const MaxListed = 1_000_000

// Select returns the variants that pass the filter, each with the given defines.
func Select(t *template.Template, filter string, defines []string) (Selection, error) {
	choices, err := t.Choose(filter, defines...)
	if err != nil {
		return Selection{}, err
	}
	s := Selection{Template: t, Variants: choices.All(), choices: choices, filtered: filter != "", hasDefines: len(defines) > 0}
	some := s.Variants
	if !choices.AtMost(mostListed) {
		all := choices.Space()
		if p, sure := all.Solve(all.Whole(), all.Base); p != nil {
			some = slices.Values([]template.Variant{choices.At(p)})
		} else if !sure && !choices.AtMost(MaxListed) {
			return Selection{}, t.Root().Errorf("cannot find a variant that the //#exclude lines allow: give some axes their values with --variant")
		}
	}
	for v := range some {
		if err := v.Err(); errors.Is(err, template.ErrLimit) {
			return Selection{}, err
		}
		return s, nil
	}
	return Selection{}, t.Root().Errorf("no variant is left: the //#exclude lines rule out every one that was asked for")
}

// Count returns the number of variants. Where //#exclude lines make that too hard to work out,
// it returns how many there are at most, and false.
func (s Selection) Count() (count *big.Int, exact bool) {
	if s.choices != nil && !s.choices.AtMost(mostListed) {
		all := s.choices.Space()
		if count, exact = all.Count(all.Whole()); exact || !s.choices.AtMost(mostCounted) {
			return count, exact
		}
	}
	n := int64(0)
	for v := range s.Variants {
		// Each such variant takes long, and expanding one reports the error.
		if n++; errors.Is(v.Err(), template.ErrLimit) {
			return big.NewInt(n), false
		}
	}
	return big.NewInt(n), true
}

// mostCounted combinations take a fraction of a second to try against the //#exclude lines.
const mostCounted = 1 << 17

// Exceeds reports whether there may be more than limit variants. It is quick however many there are.
func (s Selection) Exceeds(limit int) bool {
	if s.choices != nil && s.choices.AtMost(limit) {
		return false
	}
	count, _ := s.Count()
	return count.Cmp(big.NewInt(int64(limit))) > 0
}

// InOrder runs work on every variant, on all cores, and hands the results to use in order.
// A panic in work is raised again in the caller's goroutine, where it can be recovered.
func InOrder[R any](variants iter.Seq[template.Variant], work func(template.Variant) R, use func(template.Variant, R) error) error {
	workers := runtime.GOMAXPROCS(0)
	batch := make([]template.Variant, 0, 32*workers)
	results := make([]R, cap(batch))
	flush := func() error {
		inParallel(workers, len(batch), func(i int) { results[i] = work(batch[i]) })
		for i, v := range batch {
			if err := use(v, results[i]); err != nil {
				return err
			}
		}
		batch = batch[:0]
		return nil
	}
	var ballast []byte
	defer func() { runtime.KeepAlive(ballast) }()
	// Batches start small, so that a template whose variants all fail slowly is refused early.
	size := workers
	for v := range variants {
		if batch = append(batch, v); len(batch) == size {
			if err := flush(); err != nil {
				return err
			}
			if size = min(2*size, cap(batch)); size == cap(batch) && ballast == nil {
				ballast = newBallast()
			}
		}
	}
	return flush()
}

// newBallast returns memory to hold during a long run. Such a run keeps little alive, so the collector
// would otherwise start every few variants and take half the time.
func newBallast() []byte { return make([]byte, 16<<20) }

// inParallel calls work with each number below count, and waits for all of them.
func inParallel(workers, count int, work func(int)) {
	// Starting a goroutine and growing its stack would take as long as checking a small shader.
	if count == 1 {
		work(0)
		return
	}
	var next atomic.Int64
	var panicked atomic.Pointer[string]
	var wg sync.WaitGroup
	for range min(workers, count) {
		wg.Go(func() {
			defer func() {
				if value := recover(); value != nil {
					panicked.Store(new(fmt.Sprintf("%v\n\n%s", value, debug.Stack())))
				}
			}()
			for i := int(next.Add(1) - 1); i < count; i = int(next.Add(1) - 1) {
				work(i)
			}
		})
	}
	wg.Wait()
	if message := panicked.Load(); message != nil {
		panic(*message)
	}
}

// Trace is what one expansion reached.
type Trace struct {
	template.FileLog
	// Taken holds each branch that was tested. In a loop, it is true if it ever held.
	Taken   map[syntax.Directive]bool
	defined map[string]bool
}

// Branch implements template.Observer.
func (t *Trace) Branch(d syntax.Directive, taken bool) {
	if t.Taken == nil {
		t.Taken = map[syntax.Directive]bool{}
	}
	t.Taken[d] = taken || t.Taken[d]
}

// Define implements template.Observer.
func (t *Trace) Define(_ syntax.Directive, name string, m *syntax.Macro, _ bool) {
	if t.defined == nil {
		t.defined = map[string]bool{}
	}
	t.defined[name] = m != nil || t.defined[name]
}

// Outcome is what the check of one variant found.
type Outcome struct {
	Trace
	Expanded    bool
	Diagnostics []*diag.Diagnostic

	because []int // the axes that decided it, if they were asked for
}

// Failed reports whether any diagnostic is an error.
func (o *Outcome) Failed() bool {
	for _, d := range o.Diagnostics {
		if d.Severity == diag.Error {
			return true
		}
	}
	return false
}

func asDiagnostic(v template.Variant, err error) *diag.Diagnostic {
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
		c := *d
		c.Severity = cmp.Or(c.Severity, diag.Error)
		return &c
	}
	return locate(v, err)
}
