package syntax

import (
	"math/rand/v2"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"
)

// A Name is the spelling of an identifier or keyword. A file has one for each spelling.
type Name struct {
	Text string
	// ID numbers the names of a file from 0, so that a later stage can keep its own table about them.
	ID int32
	// IsInDoubt says that it occurs in damaged text, which may have been meant to declare it.
	IsInDoubt bool

	token      TokenKind
	isReserved bool
}

// A nameTable finds a name by its spelling. Most of a scan's time would otherwise go to filling a map, and this
// takes a fifth of the memory.
type nameTable struct {
	names []Name
	// slots holds one more than the ID of each name, at or after its hash. Its length is a power of two.
	slots []int32
}

// nameSeed is random so that no shader can be written to make its names collide.
var nameSeed = rand.Uint64() //nolint:gosec // the runtime seeds it, as it does its own maps

func hashName(text string) uint64 { return xxh3.HashStringSeed(text, nameSeed) }

// slot returns the slot of a spelling, or else the empty one that it would take.
func (t *nameTable) slot(text string, hash uint64) *int32 {
	for mask := uint64(len(t.slots) - 1); ; hash++ {
		if slot := &t.slots[hash&mask]; *slot == 0 || t.names[*slot-1].Text == text {
			return slot
		}
	}
}

// find returns the name of a spelling, or nil.
func (t *nameTable) find(text string, hash uint64) *Name {
	if id := *t.slot(text, hash); id != 0 {
		return &t.names[id-1]
	}
	return nil
}

// add makes the name of a new spelling. It may move the other names.
func (t *nameTable) add(text string, hash uint64) *Name {
	if 2*len(t.names) >= len(t.slots) {
		t.slots = make([]int32, 2*len(t.slots))
		for i := range t.names {
			*t.slot(t.names[i].Text, hashName(t.names[i].Text)) = int32(i + 1)
		}
	}
	id := int32(len(t.names))
	t.names = append(t.names, Name{Text: text, ID: id, token: Ident})
	*t.slot(text, hash) = id + 1
	return &t.names[id]
}

const reservedWords = `NULL Self abstract active alignas alignof as asm asm_fragment async attribute auto await
become cast catch class co_await co_return co_yield coherent column_major common compile compile_fragment concept
const_cast consteval constexpr constinit crate debugger decltype delete demote demote_to_helper do dynamic_cast enum
explicit export extends extern external fallthrough filter final finally friend from fxgroup get goto groupshared highp
impl implements import inline instanceof interface layout lowp macro macro_rules match mediump meta mod module move mut
mutable namespace new nil noexcept noinline nointerpolation non_coherent noncoherent noperspective null nullptr of
operator package packoffset partition pass patch pixelfragment precise precision premerge priv protected pub public
readonly ref regardless register reinterpret_cast require resource restrict self set shared sizeof smooth snorm static
static_assert static_cast std subroutine super target template this thread_local throw trait try type typedef typeid
typename typeof union unless unorm unsafe unsized use using varying virtual volatile wgsl where with writeonly yield`

// keywords holds the keywords and the reserved words. It is built on first use, so that a program that only
// expands templates never pays for it.
var keywords = sync.OnceValue(func() *nameTable {
	words := &nameTable{slots: make([]int32, 1024)}
	for kind := Underscore; kind < TokenKinds; kind++ {
		words.add(kind.String(), hashName(kind.String())).token = kind
	}
	for word := range strings.FieldsSeq(reservedWords) {
		words.add(word, hashName(word)).isReserved = true
	}
	return words
})

// IsReserved reports whether a word is a keyword or a reserved word, so that nothing can be named by it.
func IsReserved(word string) bool { return keywords().find(word, hashName(word)) != nil }
