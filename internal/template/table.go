package template

import "github.com/prewgsl/prewgsl/internal/template/syntax"

// A symbol is a name that is or was a macro in one expansion.
type symbol struct {
	name    string
	macro   *syntax.Macro // nil when undefined
	hash    uint32
	next    int32 // in the same bucket
	fixed   bool  // the caller's, which #define and #undef leave alone
	active  bool  // being expanded
	hoisted bool  // a keyword that starts a WGSL directive
	watched bool  // the next look-up is to be noted in touched
}

// A table holds the symbols of one expansion. Tokens carry their hashes and most buckets are
// empty, so an identifier that is no macro costs one load. A Go map would hash it again.
type table struct {
	buckets []int32  // indexes into symbols; 0 is none
	symbols []symbol // the first is unused
	touched []string // the watched names that were looked up, in order
}

const minBuckets = 2048

// permanentSymbols are in every table, so that the search for macros also stops at the keywords that
// hoist counts. The one with no name has the hash 0, which makes the search stop at a ## too.
var permanentSymbols = [...]string{"", "enable", "requires", "diagnostic"}

func (t *table) reset() {
	const kept = 1 + len(permanentSymbols)
	if len(t.buckets) != minBuckets {
		*t = table{buckets: make([]int32, minBuckets), symbols: make([]symbol, 1, 64)}
		t.add("", 0)
		for _, keyword := range permanentSymbols[1:] {
			t.add(keyword, syntax.HashName(keyword)).hoisted = true
		}
	}
	for i := len(t.symbols) - 1; i >= kept; i-- {
		t.buckets[t.symbols[i].hash%minBuckets] = t.symbols[i].next
	}
	t.symbols, t.touched = t.symbols[:kept], t.touched[:0]
	for i := range t.symbols {
		s := &t.symbols[i]
		if s.macro != nil || s.fixed || s.watched {
			s.macro, s.fixed, s.active, s.watched = nil, false, false, false
		}
	}
}

// find returns the symbol, or nil. The pointer is good until the next add.
func (t *table) find(name string, hash uint32) *symbol {
	for i := t.buckets[hash&uint32(len(t.buckets)-1)]; i != 0; {
		s := &t.symbols[i]
		if s.hash == hash && s.name == name {
			if s.watched {
				s.watched, t.touched = false, append(t.touched, s.name)
			}
			return s
		}
		i = s.next
	}
	return nil
}

// add returns the symbol, which is new if need be.
func (t *table) add(name string, hash uint32) *symbol {
	if s := t.find(name, hash); s != nil {
		return s
	}
	last := len(t.symbols)
	t.symbols = append(t.symbols, symbol{})
	t.symbols[last].name, t.symbols[last].hash = name, hash
	first := last
	if len(t.symbols) > len(t.buckets)/4 {
		t.buckets, first = make([]int32, 4*len(t.buckets)), 1
	}
	for i := first; i <= last; i++ {
		bucket := &t.buckets[t.symbols[i].hash&uint32(len(t.buckets)-1)]
		t.symbols[i].next, *bucket = *bucket, int32(i)
	}
	return &t.symbols[last]
}
