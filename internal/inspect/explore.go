package inspect

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/space"
	"github.com/prewgsl/prewgsl/internal/template"
)

const (
	// mostListed variants are checked one by one, however long that takes.
	mostListed = 4096
	// DefaultBudget is the time that a larger space gets, after its branches and pairs.
	DefaultBudget = 2 * time.Second
	// mostPairRows bounds the variants that are spent on pairs. It takes two axes of over 100 values to need more.
	mostPairRows = 20_000
	// mostRows bounds the memory of a check, whatever its budget.
	mostRows = 1 << 21
)

// An explorer checks a space that is too large to list. Each row of its table is one variant that it
// examined, widened to the cell of all those that the expansion could not tell from it.
type explorer struct {
	*survey
	space  *space.Space
	random *rand.Rand
	pairs  *space.Pairs
	budget time.Duration
	limit  int // on rows

	rowOf     map[xxh3.Uint128]int32
	reasons   [][]int // the axes that decided each of the first rows, in order
	sampling  bool    // no more reasons are kept
	everyAxis []int
	blame     []int         // how many faults each axis was seen to decide
	sound     []space.Point // the latest variants that expanded
	witnesses []space.Cell  // each takes a branch that had to be searched for
}

func (s *survey) explore() {
	defer runtime.KeepAlive(newBallast())
	e := explorer{
		survey: s, space: s.choices.Space(), rowOf: map[xxh3.Uint128]int32{},
		random: rand.New(rand.NewPCG(1, 2)), //nolint:gosec // The same seed makes two runs choose the same variants.
		budget: cmp.Or(s.Budget, DefaultBudget), limit: min(cmp.Or(s.Limit, mostRows), mostRows),
	}
	for axis := range e.space.Values {
		e.everyAxis = append(e.everyAxis, axis)
	}
	e.pairs = e.space.Pairs(e.random)
	e.run(e.corners(), time.Time{})

	start, first := time.Now(), e.table.Len()
	e.coverPairs()
	e.run(e.draw(func(int) space.Point { return e.space.Uniform(e.space.Whole(), e.random) }), time.Time{})
	needed := e.estimateCells(first) * time.Since(start).Seconds() / float64(max(e.table.Len()-first, 1))
	e.coverBranches()

	start, likely, longest := time.Now(), e.budget, e.budget
	if s.Budget == 0 {
		likely, longest = 2*e.budget, 4*e.budget // Certainty is worth a longer wait than more samples are.
	}
	if needed < likely.Seconds() {
		s.coverage.Complete = e.exhaust(start.Add(longest))
	}
	deadline := start.Add(e.budget)
	if s.coverage.Complete {
		s.undecided = nil // What no variant took is dead, even if the search for it gave up.
	} else {
		if s.Budget == 0 && s.hasErrors() {
			deadline = time.Now().Add(e.budget / 10) // There is something to mend already.
		}
		e.sample(deadline)
		e.refineConditions()
	}
	s.coverage.Pairs, s.coverage.PairsCovered = e.pairs.Total, e.pairs.Covered
}

func (e *explorer) isOver() bool { return e.isStopped() || e.table.Len() >= e.limit }

func batchSize() int { return 16 * runtime.GOMAXPROCS(0) }

// draw returns a batch of points.
func (e *explorer) draw(point func(i int) space.Point) []space.Point {
	points := make([]space.Point, min(batchSize(), 64))
	for i := range points {
		points[i] = point(i)
	}
	return points
}

// corners returns the plainest variant, the one furthest from it, and those whose declarations fail.
func (e *explorer) corners() []space.Point {
	plainest, _ := e.space.Solve(e.space.Whole(), e.space.Base)
	points := []space.Point{plainest, e.space.Sample(e.space.Whole(), e.space.Base, 1, e.random)}
	for _, p := range e.choices.Faulty() {
		p, _ = e.space.Solve(space.Cell(p), p)
		points = append(points, p)
	}
	return points
}

func hashOf(p space.Point) xxh3.Uint128 {
	return xxh3.Hash128(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(p))), 4*len(p))) //nolint:gosec // It only views the numbers as bytes.
}

// run examines the points that are new, and returns the row of each. That is -1 for a nil point,
// and for those that the deadline, if there is one, or the limit left out.
func (e *explorer) run(points []space.Point, deadline time.Time) []int {
	rows, _ := e.runWithReasons(points, deadline)
	return rows
}

func (e *explorer) runWithReasons(points []space.Point, deadline time.Time) (rows []int, reasons [][]int) {
	type job struct {
		variant template.Variant
		outcome *Outcome
	}
	rows, reasons = slices.Repeat([]int{-1}, len(points)), make([][]int, len(points))
	jobs, hashes := make([]job, len(points)), make([]xxh3.Uint128, len(points))
	var fresh []int
	for i, p := range points {
		hashes[i] = hashOf(p)
		_, known := e.rowOf[hashes[i]]
		if p != nil && !known && e.table.Len()+len(fresh) < e.limit {
			fresh, e.rowOf[hashes[i]] = append(fresh, i), -1
		}
	}
	inParallel(runtime.GOMAXPROCS(0), len(fresh), func(n int) {
		if j := &jobs[fresh[n]]; !e.isStopped() && (deadline.IsZero() || time.Now().Before(deadline)) {
			j.variant = e.choices.At(points[fresh[n]])
			j.outcome = e.examine(j.variant, e.choices)
			if slices.ContainsFunc(j.outcome.Diagnostics, func(d *diag.Diagnostic) bool { return errors.Is(d, template.ErrLimit) }) {
				e.atLimit.Store(true)
			}
		}
	})
	for _, i := range fresh {
		if o := jobs[i].outcome; o == nil || e.ctx.Err() != nil {
			delete(e.rowOf, hashes[i])
		} else {
			if reasons[i] = o.because; e.Rule != nil {
				reasons[i] = e.everyAxis // A rule sees the whole variant.
			}
			e.rowOf[hashes[i]] = int32(e.record(jobs[i].variant, o, reasons[i]))
		}
	}
	for i := range points {
		if row, known := e.rowOf[hashes[i]]; known {
			if rows[i] = int(row); reasons[i] == nil && rows[i] < len(e.reasons) {
				reasons[i] = e.reasons[row]
			}
		}
	}
	return rows, reasons
}

func (e *explorer) record(v template.Variant, o *Outcome, because []int) (row int) {
	cell := e.space.Whole()
	for _, axis := range because {
		cell[axis] = v.Point()[axis]
	}
	if len(e.reasons) == e.table.Len() && !e.sampling {
		e.reasons = append(e.reasons, because)
	}
	if o.Expanded {
		const mostKept = 256
		e.sound = append(e.sound[max(len(e.sound)-mostKept, 0):], v.Point())
	}
	e.pairs.Add(v.Point())
	return e.add(v, o, e.space.Narrow(cell))
}

func (e *explorer) coverPairs() {
	// Room is kept for the branches.
	for most := min(mostPairRows, e.limit/2); !e.isStopped() && e.table.Len() < most; {
		points := e.draw(func(i int) space.Point {
			if e.table.Len()+i >= most {
				return nil
			}
			return e.pairs.Next()
		})
		if points[0] == nil {
			return
		}
		e.run(points, time.Time{})
	}
}

// estimateCells guesses how many cells the space has from the rows since first, which are near to
// random. A variant falls in a cell that is 1/n of the space with chance 1/n, so the mean of n is their number.
func (e *explorer) estimateCells(first int) float64 {
	sum := 0.0
	for _, because := range e.reasons[first:] {
		n := 1.0
		for _, axis := range slices.Compact(slices.Sorted(slices.Values(because))) {
			n *= float64(len(e.space.Values[axis]))
		}
		sum += n
	}
	total, _ := new(big.Float).SetInt(e.coverage.Total).Float64()
	return math.Min(sum/float64(max(len(e.reasons)-first, 1)), total)
}

// exhaust examines one variant of every cell, and reports whether it got to the end.
func (e *explorer) exhaust(deadline time.Time) bool {
	e.sampling = true
	walk := e.space.Walk(e.space.Whole())
	sizes := map[int]*big.Int{}
	var cells []space.Cell
	var points []space.Point
	for {
		for cells, points = cells[:0], points[:0]; len(points) < 4*batchSize(); {
			cell, p, ok := walk.Next()
			if !ok {
				break
			}
			cells, points = append(cells, cell), append(points, p)
		}
		if len(points) == 0 {
			break
		}
		rows, reasons := e.runWithReasons(points, deadline)
		if slices.Contains(rows, -1) || e.isStopped() {
			return false
		}
		for i, row := range rows {
			size, exact := e.space.Count(walk.Split(cells[i], points[i], reasons[i]))
			sizes[row], e.coverage.AtMost = size, e.coverage.AtMost || !exact
		}
	}
	if !walk.Unsure {
		e.sizes = sizes
	}
	return !walk.Unsure
}

// sample examines random variants until the deadline. Half of them take a branch that is hard to
// reach, if there are such, since random ones never would.
func (e *explorer) sample(deadline time.Time) {
	e.sampling = true
	const mostIdleBatches = 16
	for idle := 0; idle < mostIdleBatches && !e.isOver() && time.Now().Before(deadline); idle++ {
		before := e.table.Len()
		if len(e.groups) > 0 && before >= e.limit-e.limit/4 {
			return // The rest is for testing conditions.
		}
		e.run(e.draw(func(i int) space.Point {
			cell := e.space.Whole()
			if i%2 == 1 && len(e.witnesses) > 0 {
				cell = e.witnesses[e.random.IntN(len(e.witnesses))]
			}
			// Where most variants stop at an error, the neighbours of one that did not are worth more.
			if e.reach.incomplete && len(e.sound) > 0 && e.random.IntN(2) == 0 {
				return e.space.Sample(cell, e.sound[e.random.IntN(len(e.sound))], 0.1, e.random)
			}
			return e.pointIn(cell, i/2)
		}), deadline)
		if e.table.Len() > before {
			idle = 0
		}
	}
}

// pointIn returns a random point of the cell, in the i'th of several manners.
func (e *explorer) pointIn(cell space.Cell, i int) space.Point {
	switch i % 4 {
	case 0:
		return e.space.Sample(cell, e.space.Base, 0.15, e.random)
	case 1:
		return e.space.Sample(cell, e.space.Base, 0.85, e.random)
	}
	return e.space.Uniform(cell, e.random)
}
