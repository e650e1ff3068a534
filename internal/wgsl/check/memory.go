package check

import (
	"sync"

	"github.com/prewgsl/prewgsl/internal/slab"
	"github.com/prewgsl/prewgsl/internal/wgsl/constant"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// Memory holds the bulk of some modules and their trees. A caller who needs those only briefly borrows
// one, and so spares the collector. The zero Memory is ready to use, and need not be released.
type Memory struct {
	Trees syntax.Memory

	facts    slab.Slab[Facts]
	meanings slab.Slab[meaning]
	symbols  slab.Slab[Symbol]
	globals  slab.Slab[Global]
	ports    slab.Slab[Port]
	values   slab.Slab[constant.Value]
}

var memories = sync.Pool{New: func() any { return new(Memory) }}

// BorrowMemory returns an empty Memory, which may have been used before.
func BorrowMemory() *Memory { return memories.Get().(*Memory) }

// Release destroys the trees and modules in the memory. Strings, numbers and errors that came from them stay valid.
func (memory *Memory) Release() {
	memory.Trees.Reset()
	memory.facts.Reset()
	memory.meanings.Reset()
	memory.symbols.Reset()
	memory.globals.Reset()
	memory.ports.Reset()
	memory.values.Reset()
	memories.Put(memory)
}
