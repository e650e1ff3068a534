package fused

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/expr"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// This file spells a planned kernel as the macros that shaders/fused.wgsl lists.

// spelling is the code of a kernel, and where its parameters come from.
type spelling struct {
	macros  string
	numbers []uint32
	floats  []scalar[float32]
	ints    []scalar[int32]
}

// scalar is a parameter. Unless it is a constant, it is an operand of the operation at some place in the batch.
type scalar[T float32 | int32] struct {
	constant *jit.Var[T]
	op       int
	operand  expr.Scalar
}

// speller collects the macros and the parameters of a kernel.
type speller struct {
	*Kernel
	spelling
	plan  *plan
	text  strings.Builder
	views int
	// slots has the place in floats or ints of each operand and each literal.
	slots map[any]int
	uses  []bindingUse
}

// bindingUse is how the views so far use a binding. unit is as INK_UNIT in views.wgsl, or zero.
type bindingUse struct {
	unit      int
	isWritten bool
}

// firstNumber is that of the first binding and the first view.
const firstNumber = 2

func (k *Kernel) newSpeller(p *plan) *speller {
	return &speller{Kernel: k, plan: p, views: firstNumber, slots: map[any]int{}, uses: make([]bindingUse, len(p.bindings))}
}

func (k *Kernel) spell(p *plan) spelling {
	s, end := k.newSpeller(p), 0
	for i := range k.Parts {
		part, planned := &k.Parts[i], &p.parts[i]
		s.define("FIRST_GROUP%d=%du", i, end)
		end += planned.groups
		if k.Terms > 0 {
			s.spellProduct(i, part, planned)
		} else {
			s.spellRows(i, part, &planned.rowPlan, nil)
			s.define("COUNT%d=%s", i, s.number(part.Count))
		}
	}
	if p.prologue.steps > 0 {
		s.spellRows(len(k.Parts), &k.Prologue, &p.prologue, &k.X)
		quads, pitch := k.staging(p)
		s.define("STAGED_QUADS=%d\nSTAGED_PITCH=%d", quads, pitch)
	}
	folds, pitch := p.partials()
	s.define("PARTIALS_FOLD=%d\nPARTIALS_PITCH=%d", folds, pitch)
	if scatter := k.scatter(); scatter != nil {
		s.spellRowIndex(scatter)
	}
	s.define("WG_SIZE=%d\nTERMS=%d\nPARTS=%d", p.groupSize, k.Terms, len(k.Parts))
	return s.finish()
}

// finish declares the bindings and the parameters, once all views have been.
func (s *speller) finish() spelling {
	for i, b := range s.plan.bindings {
		s.define("IN%d_UNIT=%d\nIN%[1]d_ACCESS=%[3]s", firstNumber+i, cmp.Or(s.uses[i].unit, layout.ChunkBytes), launch.Access(s.uses[i].isWritten))
		if b.quantized != 0 {
			s.define("IN%d_TYPE=%s\nIN%[1]d_LEAD=%[3]du", firstNumber+i, b.quantized.Macro(), b.lead())
		}
	}
	s.define("NUMBER_QUADS=%d\nSCALAR_QUADS=%d", calc.DivideUp(max(len(s.numbers), 1), 4), calc.DivideUp(max(len(s.floats), len(s.ints), 1), 4))
	s.define("BINDINGS=%d\nVIEWS=%d", firstNumber+len(s.plan.bindings), s.views)
	s.macros = strings.TrimSpace(s.text.String())
	return s.spelling
}

func (s *speller) define(format string, args ...any) { fmt.Fprintf(&s.text, format+"\n", args...) }

// number returns a parameter that holds n, so that the code doesn't depend on it.
func (s *speller) number(n int) string {
	s.numbers = append(s.numbers, uint32(n))
	return fmt.Sprintf("NUMBER(%d)", len(s.numbers)-1)
}

// slot returns the parameter for a scalar of a statement. Equal literals share one, so that what is computed from them can be shared too.
func (s *speller) slot(of *Statement, operand expr.Scalar, kind expr.Kind) int {
	if kind == expr.Float {
		return slotIn(s, &s.floats, of.Op, operand, of.Formula.Float)
	}
	return slotIn(s, &s.ints, of.Op, operand, of.Formula.Int)
}

func slotIn[T float32 | int32](s *speller, list *[]scalar[T], op int, operand expr.Scalar, valueOf func(expr.Scalar) *jit.Var[T]) int {
	parameter := scalar[T]{op: op, operand: operand}
	if operand.Operand < 0 {
		parameter = scalar[T]{constant: valueOf(operand)}
	}
	var key any = parameter
	// A zero has two signs, which compare as equal.
	if parameter.constant != nil && parameter.constant.Get() != 0 {
		key = parameter.constant.Get()
	}
	if _, ok := s.slots[key]; !ok {
		s.slots[key], *list = len(*list), append(*list, parameter)
	}
	return s.slots[key]
}

// view declares a view whose functions take width indices at once, and returns its number.
func (s *speller) view(v *View, role string, width int) int {
	n, offset := s.views, v.Offset
	s.views++
	lanes := "GATHER"
	switch {
	case width == 1 || v.repeats() && v.Axes[0].Size%4 == 0:
		lanes = "ONE"
	case v.inQuads():
		lanes = "QUAD"
	}
	if in := slices.IndexFunc(s.plan.bindings, func(b binding) bool { return b.buffer == v.Buffer }); in < 0 {
		role = "INDEX"
	} else {
		offset -= s.plan.bindings[in].origin(v.Type)
		s.define("VIEW%d_IN=%d", n, firstNumber+in)
		// A load that is wider than its quad would hold twice the registers while memory answers.
		if use := &s.uses[in]; role == "WRITE" || role == "READ" && lanes == "QUAD" {
			unit := v.Type.Bytes(calc.Either(lanes == "QUAD", 4, 1))
			use.unit, use.isWritten = min(cmp.Or(use.unit, unit), unit), use.isWritten || role == "WRITE"
		}
	}
	s.define("VIEW%d_ROLE=%s\nVIEW%[1]d_TYPE=%[3]s\nVIEW%[1]d_LANES=%[4]s", n, role, v.Type.Macro(), lanes)
	s.define("VIEW%d_PLACE(I)=%s\nVIEW%[1]d_ALONG=%[3]du", n, s.place(v, offset), v.Along.Stride)
	return n
}

// place returns the address of index I.
func (s *speller) place(v *View, offset int) string {
	// A constant spares a load that all others would wait for. But a view that lies far into its
	// binding is likely one of many in a buffer, and they should share a kernel.
	terms := []string{fmt.Sprintf("%du", offset)}
	if offset > v.span(0) {
		terms[0] = s.number(offset)
	}
	periods := v.Periods()
	for i, a := range v.axes() {
		digit := fmt.Sprintf("I / %du", periods[i])
		if i+1 < v.Rank {
			digit += fmt.Sprintf(" %% %du", a.Size)
		}
		if a.Stride != 0 {
			terms = append(terms, fmt.Sprintf("%s * %du", digit, a.Stride))
		}
	}
	return strings.Join(terms, " + ")
}

func (s *speller) spellRowIndex(scatter *Statement) {
	word := scatter.Row
	words := word.Type.Bytes(1) / 4
	word.Type, word.Offset, word.Along = formats.U32, word.Offset*words, Axis{words, 1}
	s.define("ROW_INDEX=%d\nROW_INDEX_WORDS=%d\nTABLE_ROWS=%s", s.view(&word, "READ", 1), words, s.number(scatter.Dst.Along.Size))
}

func (s *speller) spellProduct(n int, part *Part, planned *partPlan) {
	product := &planned.product
	s.define("WALK%d=%s\nPRODUCTS%[1]d=%[3]d\nPIECE%[1]d=%[4]d", n, product.walk, product.products, product.piece)
	s.define("LANES%d=%d\nLOADS%[1]d=%[3]d\nUNROLL%[1]d=%[4]d", n, product.lanes, product.loads, product.unroll)
	s.define("VECTORS%d=%d\nFOLD%[1]d=%[3]d", n, part.Count/part.Row, fold(product.lanes))
	var sums []int
	for i, weights := range part.weights() {
		role := "READ"
		if product.walk == walkPieces {
			inStep := weights.Type.Format().Grouped && weights.alignedFrom(0, weights.Type.GroupLength())
			role = calc.Either(inStep, "GROUPS", "PIECES")
		}
		s.define("WEIGHTS%d_%d=%d", n, i, s.view(weights, role, calc.Either(product.walk == walkQuads, 4, 1)))
		sums = append(sums, s.sum(n, i))
	}
	if s.plan.prologue.steps == 0 {
		s.define("X%d=%d", n, s.view(&s.X, "READ", calc.Either(product.walk == walkPieces, 4, 1)))
	}
	s.define("ROW%d=%d", n, part.Row)
	s.spellStatements(n, &composition{speller: s, part: part, width: 1, sums: sums}, nil)
}

// sum declares the view for a product of a part, and returns its number.
func (s *speller) sum(part, product int) int {
	s.define("SUM%d_%d=%d\nVIEW%[3]d_ROLE=SUM\nVIEW%[3]d_TYPE=F32", part, product, s.views)
	s.views++
	return s.views - 1
}

func (s *speller) spellRows(n int, part *Part, rows *rowPlan, staged *View) {
	s.define("ROW%d=%d\nTEAM%[1]d=%[3]d\nWIDTH%[1]d=%[4]d\nSTEPS%[1]d=%[5]d", n, rows.row, rows.team, rows.width, rows.steps)
	s.define("FOLD%d=%d", n, fold(rows.team))
	s.spellStatements(n, &composition{speller: s, part: part, width: rows.width}, staged)
}
