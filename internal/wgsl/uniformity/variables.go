package uniformity

const (
	digitBits = 3
	fanOut    = 1 << digitBits
)

// variables maps the ID of each variable to the vertex of the value that it holds.
//
// It is a radix tree whose versions share their unchanged parts. So saving it at a branch costs nothing,
// and comparing two versions costs as much as they differ. With a plain table, a function's cost
// would be the product of its variables and its branches.
type variables struct {
	blocks   [][fanOut]int32 // block 0 is the empty tree
	root     version
	topShift int
	// shared is the number of blocks that a saved version may use, and that so can't change.
	shared int32
}

// A version is the state of all variables at one point.
type version int32

func (t *variables) setCapacity(ids int) {
	for ids > fanOut<<t.topShift {
		t.topShift += digitBits
	}
}

func (t *variables) reset() {
	t.blocks, t.root, t.shared = append(t.blocks[:0], [fanOut]int32{}), 0, 1
}

func (t *variables) save() version {
	t.shared = int32(len(t.blocks))
	return t.root
}

func (t *variables) restore(v version) { t.root = v }

func (t *variables) get(id int32) vertex {
	at := int32(t.root)
	for shift := t.topShift; shift >= 0; shift -= digitBits {
		at = t.blocks[at][id>>shift%fanOut]
	}
	return vertex(at)
}

func (t *variables) set(id int32, value vertex) {
	block := t.own(int32(t.root))
	t.root = version(block)
	for shift := t.topShift; shift > 0; shift -= digitBits {
		child := t.own(t.blocks[block][id>>shift%fanOut])
		t.blocks[block][id>>shift%fanOut], block = child, child
	}
	t.blocks[block][id%fanOut] = int32(value)
}

// own returns a block that may be changed, which is a copy if the block is shared.
func (t *variables) own(block int32) int32 {
	if block >= t.shared {
		return block
	}
	t.blocks = append(t.blocks, t.blocks[block])
	return int32(len(t.blocks) - 1)
}

// compare calls differ for each variable that two saved versions both have, with different values.
func (t *variables) compare(x, y version, differ func(id int32, inX, inY vertex)) {
	t.compareBlocks(int32(x), int32(y), 0, t.topShift, differ)
}

func (t *variables) compareBlocks(x, y, id int32, shift int, differ func(int32, vertex, vertex)) {
	switch {
	case x == y || x == 0 || y == 0:
	case shift < 0:
		differ(id, vertex(x), vertex(y))
	default:
		for digit := range int32(fanOut) {
			t.compareBlocks(t.blocks[x][digit], t.blocks[y][digit], id*fanOut+digit, shift-digitBits, differ)
		}
	}
}

// A join is a point that control reaches by several paths, such as the end of an if or of a loop.
type join struct {
	// id is zero until a path reaches the join.
	id int32
	// latest is the state on the latest path, and merged is the state after the join.
	latest, merged version
}

func (a *analysis) newJoinID() int32 {
	a.joins++
	return a.joins
}

// arrive adds the current state to a join. It looks only at what changed since the path before.
func (a *analysis) arrive(j *join) {
	now := a.variables.save()
	if j.id == 0 {
		j.id, j.latest, j.merged = a.newJoinID(), now, now
		return
	}
	a.variables.restore(j.merged)
	a.variables.compare(j.latest, now, func(id int32, before, value vertex) {
		merge := a.variables.get(id)
		if a.vertices[merge].joinID != j.id {
			merge = a.after(before)
			a.vertices[merge].joinID = j.id
			a.variables.set(id, merge)
		}
		a.link(value, merge)
	})
	j.latest, j.merged = now, a.variables.save()
	a.variables.restore(now)
}

// leave goes on from a join. If nothing reaches it, the state becomes the one given.
func (a *analysis) leave(j *join, otherwise version) {
	if j.id != 0 {
		otherwise = j.merged
	}
	a.variables.restore(otherwise)
}
