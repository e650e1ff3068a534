package reduce

import (
	"encoding/binary"
	"slices"
)

// A set holds combinations of the axes. What is given at run time is not tracked, so a set may hold
// more than can really occur. That costs a test, never a wrong result.
//
// It is a decision diagram in which equal sets are one node, so its size follows the conditions that
// made it, and not the number of variants.
type set = *decision

type decision struct {
	id      uint32
	axis    int
	byValue []set // nil for empty and everything
}

var empty, everything = &decision{id: 0}, &decision{id: 1}

func isEmpty(s set) bool { return s == empty }

// A combination is a union or an intersection that has been worked out.
type combination struct {
	a, b, absorbing set
}

// decide returns the set that has the given members for each value of an axis, which comes before all of theirs.
func (r *reducer) decide(axis int, byValue []set) set {
	r.charge(200 + 20*len(byValue))
	if !slices.ContainsFunc(byValue, func(s set) bool { return s != byValue[0] }) {
		return byValue[0]
	}
	key := binary.AppendUvarint(nil, uint64(axis))
	for _, s := range byValue {
		key = binary.AppendUvarint(key, uint64(s.id))
	}
	if r.sets[string(key)] == nil {
		r.charge(workCase)
		r.sets[string(key)] = &decision{uint32(len(r.sets) + 2), axis, byValue}
	}
	return r.sets[string(key)]
}

func (r *reducer) intersection(a, b set) set { return r.join(a, b, empty) }
func (r *reducer) union(a, b set) set        { return r.join(a, b, everything) }

func (r *reducer) join(a, b, absorbing set) set {
	r.charge(50)
	if a.id > b.id {
		a, b = b, a
	}
	switch {
	case a == absorbing || b == absorbing:
		return absorbing
	case a == b || a.byValue == nil:
		return b
	}
	key := combination{a, b, absorbing}
	if known := r.combinations[key]; known != nil {
		return known
	}
	if b.axis < a.axis {
		a, b = b, a
	}
	byValue := make([]set, len(a.byValue))
	for value, s := range a.byValue {
		if b.axis == a.axis {
			byValue[value] = r.join(s, b.byValue[value], absorbing)
		} else {
			byValue[value] = r.join(s, b, absorbing)
		}
	}
	r.charge(workCase / 3)
	r.combinations[key] = r.decide(a.axis, byValue)
	return r.combinations[key]
}

// simple returns a set, or a wider one if it has grown intricate. Otherwise a few dozen conditions
// about unrelated flags would each double its size.
func (r *reducer) simple(s, wider set) set {
	const mostDecisions = 64
	if s != wider && len(r.decisions(s, mostDecisions)) == mostDecisions {
		return wider
	}
	return s
}

// decisions returns a set's nodes, from the top, up to a limit.
func (r *reducer) decisions(s set, limit int) (found []set) {
	seen := map[set]bool{empty: true, everything: true}
	for queue := []set{s}; len(queue) > 0 && len(found) < limit; queue = queue[1:] {
		if r.charge(30); !seen[queue[0]] {
			seen[queue[0]], found, queue = true, append(found, queue[0]), append(queue, queue[0].byValue...)
		}
	}
	return found
}

// valuesIn returns the values that the members of a set have on an axis, in order.
func (r *reducer) valuesIn(s set, axis int) (values []int) {
	has, seen := make([]bool, len(r.withValue[axis])), map[set]bool{empty: true}
	var visit func(set)
	visit = func(s set) {
		if seen[s] {
			return
		}
		seen[s] = true
		if r.charge(50 + len(has)); s != everything && s.axis < axis {
			for _, next := range s.byValue {
				visit(next)
			}
			return
		}
		for value := range has {
			has[value] = has[value] || s == everything || s.axis > axis || !isEmpty(s.byValue[value])
		}
	}
	visit(s)
	for value, ok := range has {
		if ok {
			values = append(values, value)
		}
	}
	return values
}
