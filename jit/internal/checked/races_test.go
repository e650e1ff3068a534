package checked_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/jit/internal/jittest"
)

var (
	seed     = flag.Uint64("seed", 1, "the seed of the random tests")
	programs = flag.Int("programs", 16, "how many random programs to run")
)

const lanes, groups = 8, 2

// A thread is the state of a model of one.
type thread struct {
	group, lane int
	epochs      map[string]int
	touches     *[]touch
}

type touch struct {
	variable                       string
	cell, line, group, lane, epoch int
	writes                         bool
}

// A program is random WGSL, with a model of what it accesses.
type program struct {
	*rand.Rand
	lines []string
}

// statement writes one statement, and returns its model.
func (p *program) statement(depth int, callee func(*thread)) func(*thread) {
	write := func(format string, args ...any) { p.lines = append(p.lines, fmt.Sprintf(format, args...)) }
	variable := []string{"tile", "o"}[p.IntN(2)]
	switch choice := p.IntN(12); {
	case choice < 4:
		write("%sBarrier();", map[string]string{"tile": "workgroup", "o": "storage"}[variable])
		return func(t *thread) { t.epochs[variable]++ }
	case choice == 4 && callee != nil:
		write("helper(group, lane);")
		return callee
	case choice < 7 && depth < 2:
		turns := p.IntN(3)
		write([]string{"for (var i = 0u; i < %du * one; i++) {", "{ var i = 0u; loop { if i == %du * one { break; } i++;"}[choice%2], turns)
		body := p.block(depth+1, 3, callee)
		write("%s", strings.Repeat("}", 1+choice%2))
		return func(t *thread) {
			for range turns {
				body(t)
			}
		}
	}
	// Most threads keep to their own cell, so that some programs have no race.
	shift, mask, spread, writes := max(p.IntN(5)-3, 0), lanes-1, lanes*min(p.IntN(12), 1), p.IntN(2) == 0
	if p.IntN(10) == 0 {
		mask = 0
	}
	if variable == "tile" {
		spread = 0
	}
	place := fmt.Sprintf("%s[group * %du + ((lane + %du) & %du)]", variable, spread, shift, mask)
	write(map[bool]string{true: "%s = seen;", false: "seen += %s;"}[writes], place)
	line := len(p.lines)
	return func(t *thread) {
		*t.touches = append(*t.touches, touch{variable, t.group*spread + (t.lane+shift)&mask, line, t.group, t.lane, t.epochs[variable], writes})
	}
}

func (p *program) block(depth, length int, callee func(*thread)) func(*thread) {
	var statements []func(*thread)
	for range length {
		statements = append(statements, p.statement(depth, callee))
	}
	return func(t *thread) {
		for _, s := range statements {
			s(t)
		}
	}
}

// racingLines runs the model, and returns each pair of lines that race.
func racingLines(main func(*thread)) map[[2]int]bool {
	var touches []touch
	for i := range groups * lanes {
		main(&thread{i / lanes, i % lanes, map[string]int{}, &touches})
	}
	races := map[[2]int]bool{}
	for _, a := range touches {
		for _, b := range touches {
			unordered := a.group == b.group && a.lane != b.lane && a.epoch == b.epoch || a.group != b.group && a.variable == "o"
			if a.variable == b.variable && a.cell == b.cell && (a.writes || b.writes) && unordered {
				races[[2]int{a.line, b.line}] = true
			}
		}
	}
	return races
}

var linesOfRace = regexp.MustCompile(`(?s)test.wgsl:(\d+):\d+: error: data race.*?note: test.wgsl:(\d+):`)

func TestRacesMatchAModel(t *testing.T) {
	// With so little workgroup memory, the stamps of the tile go to the arena.
	devices := []jittest.Fixture{
		jittest.New(t, jit.Options{Checks: jit.CheckRaces}),
		jittest.New(t, jit.Options{Checks: jit.CheckRaces, Limits: jit.Limits{WorkgroupMemory: 4 * lanes}}),
	}
	racy := 0
	for i := range *programs {
		f, p := devices[i%2], &program{Rand: rand.New(rand.NewPCG(*seed, uint64(i)))}
		p.lines = []string{
			"@group(0) @binding(0) var<storage, read_write> o: array<u32>; @group(0) @binding(1) var<uniform> one: u32;",
			"var<workgroup> tile: array<u32, 8>; var<private> seen: u32; fn helper(group: u32, lane: u32) {",
		}
		helper := p.block(1, 2, nil)
		p.lines = append(p.lines, "} @compute @workgroup_size(4, 2)",
			"fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) { let group = id.y;")
		races := racingLines(p.block(0, 7, helper))
		text := strings.Join(p.lines, "\n") + "\n}"
		b := f.Batch()
		b.Dispatch(f.Kernel(text), jit.Groups3D(1, groups, 1), jit.Args{"o": f.Buffer(4 * groups * lanes), "one": uint32(1)})
		err := b.Submit()
		if len(races) == 0 {
			if err != nil {
				t.Errorf("a program with no race drew %v:\n%s", err, text)
			}
			continue
		}
		if racy++; !errors.Is(err, jit.ErrFinding) || !linesOfRace.MatchString(err.Error()) {
			t.Fatalf("got %v for a program with the races %v:\n%s", err, races, text)
		}
		for _, match := range linesOfRace.FindAllStringSubmatch(err.Error(), -1) {
			first, _ := strconv.Atoi(match[1])
			second, _ := strconv.Atoi(match[2])
			if !races[[2]int{first, second}] {
				t.Errorf("lines %d and %d don't race, in\n%s\n%v", first, second, text, err)
			}
		}
	}
	if racy == 0 || racy == *programs {
		t.Errorf("%d of %d programs have a race, so one verdict went untested", racy, *programs)
	}
}
