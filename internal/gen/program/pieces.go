package program

import (
	"math/big"
	"slices"
	"strings"
)

// A Table is a list of variants, in the order in which they are enumerated. It builds code that
// depends on which of them the axes' registers name.
type Table struct {
	Axes  []*Register
	Sizes []int // how many values each axis has

	rows  [][]int32
	nodes map[choice]*Node
}

// A choice is an interned test of one axis, so that equal decisions are the same node.
type choice struct {
	axis, value     int
	then, otherwise *Node
}

// Add appends a variant, given by the index of its value on each axis, and returns its number.
func (t *Table) Add(values []int32) int {
	t.rows = append(t.rows, values)
	return len(t.rows) - 1
}

// Switch returns the node that leaf gives for the variant in the registers. For one that is not in
// the table it is missing, or any other if that is nil.
func (t *Table) Switch(leaf func(variant int) *Node, missing *Node) *Node {
	if t.nodes == nil {
		t.nodes = map[choice]*Node{}
	}
	var decide func(axis, from, to int) *Node
	decide = func(axis, from, to int) *Node {
		if axis == len(t.Axes) {
			return leaf(from)
		}
		children, present := make([]*Node, 0, 8), make([]int, 0, 8)
		for start, end := from, from; start < to; start = end {
			for end < to && t.rows[end][axis] == t.rows[start][axis] {
				end++
			}
			children, present = append(children, decide(axis+1, start, end)), append(present, int(t.rows[start][axis]))
		}
		usual := missing
		if missing == nil || len(children) == t.Sizes[axis] {
			usual = commonest(children)
		}
		n := usual
		for i, child := range slices.Backward(children) {
			if child != usual {
				n = t.choose(choice{axis, present[i], child, n})
			}
		}
		return n
	}
	return decide(0, 0, len(t.rows))
}

// commonest returns the node that is in the majority, if one is.
func commonest(nodes []*Node) (best *Node) {
	lead := 0
	for _, n := range nodes {
		if lead == 0 {
			best = n
		}
		if lead--; n == best {
			lead += 2
		}
	}
	return best
}

func (t *Table) choose(c choice) *Node {
	if t.nodes[c] == nil {
		t.nodes[c] = Shared(If(Equals(Load(t.Axes[c.axis]), int64(c.value)), c.then, c.otherwise))
	}
	return t.nodes[c]
}

var yes, no = Constant(1), Constant(0)

// Has returns a test of whether the registers name a variant of the table.
func (t *Table) Has() *Node { return t.Switch(func(int) *Node { return yes }, no) }

// Pieces finds what the texts of a table's variants share. It serves where the texts come from
// something that cannot be reduced, such as pruning or linking.
type Pieces struct {
	list  []*piece
	byKey map[Piece][]*piece
}

// A Piece is a part of a text. Two are the same piece only if they have the same Context too, which
// keeps a common line in one function apart from its like in another.
type Piece struct {
	Text, Context string
	repeat        int // counts those like it in the same text
}

type piece struct {
	text      string
	index     int      // in the list
	followers []*piece // those that come right after it in some text
	variants  big.Int
}

// Add records the text of a variant. The list stays in an order that suits every text so far, and a
// piece is stored again only if no order would.
func (p *Pieces) Add(variant int, pieces []Piece) {
	if p.byKey == nil {
		p.byKey = map[Piece][]*piece{}
	}
	previous, repeats := &piece{index: -1}, make(map[Piece]int, len(pieces))
	for _, key := range pieces {
		repeats[key]++
		key.repeat = repeats[key]
		match := p.match(previous, key)
		if !slices.Contains(previous.followers, match) {
			previous.followers = append(previous.followers, match)
		}
		match.variants.SetBit(&match.variants, variant, 1)
		previous = match
	}
}

// match returns a piece for the key that is later in the list than the previous one.
func (p *Pieces) match(previous *piece, key Piece) *piece {
	var nearest *piece
	for _, candidate := range p.byKey[key] {
		if candidate.index > previous.index && (nearest == nil || candidate.index < nearest.index) {
			nearest = candidate
		}
	}
	if nearest != nil {
		return nearest
	}
	for _, candidate := range p.byKey[key] {
		if p.moveAfter(candidate, previous) {
			return candidate
		}
	}
	key.Text, key.Context = strings.Clone(key.Text), strings.Clone(key.Context) // The whole text can then be freed.
	added := &piece{text: key.Text, index: len(p.list)}
	p.byKey[key], p.list = append(p.byKey[key], added), append(p.list, added)
	return added
}

// moveAfter moves a piece, and whatever must follow it, to just after a later one. It fails if that one must follow it.
func (p *Pieces) moveAfter(first, last *piece) bool {
	start := first.index
	between := p.list[start : last.index+1]
	mustMove := make([]bool, len(between))
	mustMove[0] = true
	var stay, move []*piece
	for i, piece := range between {
		if !mustMove[i] {
			stay = append(stay, piece)
			continue
		}
		move = append(move, piece)
		for _, follower := range piece.followers {
			if follower.index <= last.index {
				mustMove[follower.index-start] = true
			}
		}
	}
	if mustMove[len(between)-1] {
		return false
	}
	for i, piece := range append(stay, move...) {
		between[i], piece.index = piece, start+i
	}
	return true
}

// Node returns a statement that appends the text of the variant in the registers.
func (p *Pieces) Node(t *Table) *Node {
	tests := map[string]*Node{}
	var nodes []*Node
	for start, end := 0, 0; start < len(p.list); start = end {
		variants := &p.list[start].variants
		var text strings.Builder
		for ; end < len(p.list) && p.list[end].variants.Cmp(variants) == 0; end++ {
			text.WriteString(p.list[end].text)
		}
		key := string(variants.Bytes())
		if tests[key] == nil {
			tests[key] = t.Switch(func(variant int) *Node { return [...]*Node{no, yes}[variants.Bit(variant)] }, nil)
		}
		nodes = append(nodes, If(tests[key], Text(text.String()), nil))
	}
	return Sequence(nodes...)
}
