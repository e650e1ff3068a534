package program

import (
	"math/rand/v2"
	"testing"
)

// piecesOf records the text of each variant of one axis, and returns the program that gives them back.
func piecesOf(t *testing.T, texts [][]Piece) *Program {
	t.Helper()
	table := Table{Axes: []*Register{new(Register)}, Sizes: []int{len(texts)}}
	var pieces Pieces
	for i, text := range texts {
		pieces.Add(table.Add([]int32{int32(i)}), text)
	}
	unit := &Unit{Axes: table.Axes, Entries: []*Node{pieces.Node(&table)}}
	p := Assemble(unit)
	for i, text := range texts {
		var want []byte
		for _, piece := range text {
			want = append(want, piece.Text...)
		}
		if got, err := p.Run(unit, 0, []int64{int64(i)}, nil); got != string(want) || err != nil {
			t.Fatalf("variant %d of %v gives %q, %v", i, texts, got, err)
		}
	}
	return p
}

func TestPiecesInAnyOrder(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		texts := make([][]Piece, 1+random.IntN(100))
		for i := range texts {
			for range random.IntN(8) {
				texts[i] = append(texts[i], Piece{Text: string(rune('a' + random.IntN(6)))})
			}
		}
		piecesOf(t, texts)
	}
}

// The first texts say nothing of the order that the last one needs.
func TestPiecesAreStoredOnce(t *testing.T) {
	a, b, c := Piece{Text: "a"}, Piece{Text: "b"}, Piece{Text: "c"}
	p := piecesOf(t, [][]Piece{{c}, {b}, {a}, {a, b, c}})
	count := 0
	for _, instruction := range p.Code {
		if instruction&(1<<machineOpBits-1) == machineText {
			count++
		}
	}
	if count != 3 || len(p.Texts) != 3 {
		t.Errorf("%d instructions append %q", count, p.Texts)
	}
}
