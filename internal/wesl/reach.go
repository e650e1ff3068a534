package wesl

import (
	"slices"

	source "github.com/prewgsl/prewgsl/internal/template/syntax"
)

// An edge says that one item uses another, under a condition.
type edge struct {
	to   *item
	when Condition
}

// global is the condition under which a mark's name means what the module says, and not a local.
func (l *linker) global(k *mark) Condition {
	if k.local == nil {
		return k.when
	}
	return l.and(k.when, k.local.visible.Not())
}

// discover scans every declaration that some features might reach, breadth first.
func (l *linker) discover() {
	l.addItem(l.root.self)
	for scanned := 0; scanned < len(l.items); {
		from := l.items[scanned]
		if scanned++; from.module == nil || from.module == l.root && from != l.root.self {
			continue
		}
		for _, d := range from.declarations {
			l.scan(from, d)
		}
	}
}

// followMark finds the items that a mark can mean, and notes that another item uses them.
func (l *linker) followMark(from *item, k *mark) {
	for _, found := range k.meanings {
		to := found.item
		if to == nil || to == from {
			continue
		}
		when := l.and(l.global(k), found.when)
		if when == False {
			continue
		}
		if !to.isFound {
			to.firstUse, to.spelling = from.module.place(k.Start), to.name
			// The root's own name for what it imports is the one that its author expects to see.
			if written := from.module.file.Text[k.Start:k.End]; from.module == l.root && !to.isFixed && to.module != l.root && source.IsIdentifier(written) {
				to.spelling = written
			}
			if m := to.module; m != nil {
				l.addItem(m.self)
				to.edges = append(to.edges, edge{m.self, True})
			}
			l.addItem(to)
		}
		if next := (edge{to, when}); to.module != l.root && (from.edges == nil || from.edges[len(from.edges)-1] != next) {
			from.edges = append(from.edges, next)
		}
	}
}

func (l *linker) addItem(it *item) {
	if !it.isFound {
		it.isFound, l.items = true, append(l.items, it)
	}
}

// walkState is an item's place in Tarjan's search for cycles.
type walkState struct{ order, lowest, group int }

// reach works out under which features each item is reached. It takes users before what they use.
func (l *linker) reach() {
	groups, members := make([][]*item, 0, len(l.items)), make([]*item, 0, len(l.items))
	var stack []*item
	count := 0
	var visit func(it *item)
	visit = func(it *item) {
		count++
		it.walk = walkState{order: count, lowest: count}
		base := len(stack)
		stack = append(stack, it)
		for _, e := range it.edges {
			if e.to.walk.order == 0 {
				visit(e.to)
			}
			if e.to.walk.group == 0 {
				it.walk.lowest = min(it.walk.lowest, e.to.walk.lowest)
			}
		}
		if it.walk.lowest == it.walk.order {
			members = append(members, stack[base:]...)
			groups = append(groups, members[len(members)-len(stack[base:]):])
			for _, member := range stack[base:] {
				member.walk.group = len(groups)
			}
			stack = stack[:base]
		}
	}
	visit(l.root.self)
	for _, it := range l.items {
		if it.module == l.root {
			it.reached = True
		}
	}
	for _, group := range slices.Backward(groups) {
		if len(group) > 1 {
			l.settle(group)
		}
		for _, it := range group {
			for _, e := range it.edges {
				if e.to.walk.group != it.walk.group {
					l.pass(it, e)
				}
			}
		}
	}
}

func (l *linker) pass(from *item, e edge) {
	e.to.reached = l.or(e.to.reached, l.and(from.reached, e.when))
}

// settle passes conditions round items that use each other. An assertion and what it names always do.
// Functions can too, if no one set of features has the whole cycle.
func (l *linker) settle(group []*item) {
	type link struct {
		from *item
		edge
	}
	var links []link
	entered, isUnconditional := False, true
	returnedTo := map[*item]bool{} // the ends of the links that lead backwards
	for _, it := range group {
		entered = l.or(entered, it.reached)
		for _, e := range it.edges {
			if e.to.walk.group == it.walk.group {
				links, isUnconditional = append(links, link{it, e}), isUnconditional && e.when == True
				if e.to.walk.order < it.walk.order {
					returnedTo[e.to] = true
				}
			}
		}
	}
	if isUnconditional {
		for _, it := range group {
			it.reached = entered
		}
		return
	}
	// One round follows any number of links that lead forwards, and a shortest path comes to no item twice.
	for range len(returnedTo) + 1 {
		for _, link := range links {
			l.pass(link.from, link.edge)
		}
	}
}
