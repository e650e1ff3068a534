package syntax

import (
	"strings"
	"sync"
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

// keywords gives the token of each keyword, and Ident for each reserved word. It is built on first
// use, so that a program that only expands templates never pays for it.
var keywords = sync.OnceValue(func() map[string]TokenKind {
	words := make(map[string]TokenKind, 256)
	for kind := Underscore; kind < TokenKinds; kind++ {
		words[kind.String()] = kind
	}
	for word := range strings.FieldsSeq(reservedWords) {
		words[word] = Ident
	}
	return words
})

// IsReserved reports whether a word is a keyword or a reserved word, so that nothing can be named by it.
func IsReserved(word string) bool { return keywords()[word] != EOF }
