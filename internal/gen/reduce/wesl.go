package reduce

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/prewgsl/prewgsl/internal/gen/program"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wesl"
)

// A circuit computes the conditions of a WESL program, each gate once and into a register.
type circuit struct {
	*reducer
	gates     []wesl.Gate
	registers []*program.Register
	stores    []*program.Node
}

// linked reduces a WESL program. The linker has already cut it into pieces with conditions, and no macro
// is replaced in them, so only its features and constants depend on the declarations.
func (r *reducer) linked(p *wesl.Program) *program.Node {
	c := circuit{reducer: r, gates: p.Gates, registers: make([]*program.Register, len(p.Gates))}
	nodes := c.failures(p)
	for i := 0; i < len(p.Pieces); {
		var run []*program.Node
		var text strings.Builder
		when := p.Pieces[i].When
		for ; i < len(p.Pieces) && p.Pieces[i].When == when; i++ {
			if piece := &p.Pieces[i]; piece.IsConstant {
				run = append(run, program.Text(text.String()), r.hostConstant(piece))
				text.Reset()
			} else {
				text.WriteString(piece.Text)
			}
		}
		nodes = append(nodes, program.If(c.test(when), program.Sequence(append(run, program.Text(text.String()))...), nil))
	}
	return program.Sequence(append(c.stores, nodes...)...)
}

// failures returns a check for each different condition under which the program does not link.
func (c *circuit) failures(p *wesl.Program) (checks []*program.Node) {
	// The generated code must not depend on the folder that it was made in.
	var names []string
	for _, f := range p.Modules {
		names = append(names, f.Name, filepath.Base(f.Name))
	}
	shorten, seen := strings.NewReplacer(names...), map[wesl.Condition]bool{}
	for _, failure := range p.Failures {
		if !seen[failure.When] {
			seen[failure.When] = true
			d := failure.Diagnose()
			message := fmt.Sprintf("%s:%d: %s", filepath.Base(d.File), d.Line, shorten.Replace(d.Message))
			checks = append(checks, program.If(c.test(failure.When), program.Fail(message), nil))
		}
	}
	return checks
}

func (c *circuit) test(when wesl.Condition) *program.Node {
	if when == wesl.False || when == wesl.True {
		return c.truth(when == wesl.True).node
	}
	i, isNegated := when.Split()
	if c.registers[i] == nil {
		var value *program.Node
		if g := c.gates[i]; g.Feature != "" {
			value = c.feature(g.Feature)
		} else {
			value = program.And(c.test(g.A), c.test(g.B))
		}
		c.registers[i] = new(program.Register)
		c.stores = append(c.stores, program.Store(c.registers[i], value))
	}
	if isNegated {
		return program.Equals(program.Load(c.registers[i]), 0)
	}
	return program.Load(c.registers[i])
}

// feature is [template.IsOn] for a macro that may arrive at run time.
func (r *reducer) feature(name string) *program.Node {
	return r.choose(flatten(r, r.lookup(name), func(m *syntax.Macro) []guarded[number] {
		if m == nil || !strings.HasPrefix(m.Value, markerSign) {
			return only(r, r.truth(template.IsOn(m)))
		}
		if in := r.marker(strings.Split(m.Value, markerSign)[1]); in.isText() {
			isOff := program.If(program.WordIs(in.input, "false"), program.Constant(1), program.WordIs(in.input, "0"))
			return only(r, r.not(r.unknown(isOff)))
		}
		return only(r, r.integer(r.nameValue(name)))
	})).node
}

func (r *reducer) hostConstant(piece *wesl.Piece) *program.Node {
	r.at = piece.Place
	return branch(r, r.lookup(piece.Text), func(m *syntax.Macro) *program.Node {
		value, err := r.template.Constant(piece, m)
		if err != nil {
			// Only the variants that have this piece fail, which the path knows nothing of.
			return program.Fail(r.message("%s", err.Message))
		}
		return r.write(value)
	})
}
