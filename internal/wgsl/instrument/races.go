package instrument

import (
	"fmt"
	"math/bits"

	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// Each access leaves a stamp on its cell, with atomicMax, and looks at the one that was there. From its
// high bits down, a stamp has the count of barriers so far (the epoch), whether it writes, who made it,
// and its site. Two stamps race if they have the same epoch and different makers, and one writes.
//
// A write outranks the reads of its epoch, so whoever comes later sees it. A write that comes later sees
// only the highest reader, who may be the writer itself. So a cell that is read has a second word, in which
// the lowest reader wins. One of the two words then shows each race, in whatever order the threads ran.
//
// No barrier orders different workgroups. In a shader with a storage barrier, a buffer's cell therefore
// has two pairs of words: one that tells workgroups apart, and one for the threads of a workgroup.

// A scope says what the maker of a stamp is.
type scope int

const (
	byLane    scope = iota // a thread of this workgroup, in an epoch
	byThread               // a thread of the launch
	byGroup                // a workgroup
	unwritten              // No stamp has this scope. It marks a finding about scratch memory.
)

// stamps is how the races for a variable are tracked.
type stamps struct {
	scopes   []scope // It is empty if there can be no race.
	isRead   bool    // Each scope has a second word.
	siteBits int
	// inShadow says that its words are in workgroup memory, from shadowAt on. Otherwise they are in the arena.
	inShadow bool
	shadowAt int
}

func (s *stamps) wordsPerCell() int {
	if s.isRead {
		return 2 * len(s.scopes)
	}
	return len(s.scopes)
}

// whoBits is the width of the field that says who made a stamp.
func (s *Shader) whoBits(v *Variable, by scope) int {
	if by == byLane {
		return bits.Len(uint(s.threads() - 1))
	}
	return 31 - v.siteBits
}

// Place is where a launch tracks a variable, as the shader reads it.
type Place struct {
	// Stamps is a word of the arena. Units are the cells of a buffer, or the workgroups, that have room there.
	Stamps, Units uint32
	// Bitmap is the bit of the arena for the first bytes of a buffer, or 0 if it is no scratch memory.
	Bitmap uint32
	_      uint32
}

// Needs returns how many units of the arena the stamps of a variable take, and the words in each,
// for a binding of this many bytes and a launch of this many workgroups.
func (v *Variable) Needs(bytes, groups int64) (units, words int64) {
	switch {
	case v.inShadow || len(v.scopes) == 0:
		return 0, 0
	case v.Binding == nil:
		return groups, int64(cells(v.typ) * v.wordsPerCell())
	}
	return cellsIn(v.typ, bytes), int64(v.wordsPerCell())
}

// planRaces decides which accesses leave stamps, and where.
func (p *pass) planRaces() {
	if !p.options.Races {
		for _, a := range p.accesses {
			a.mayRace = false
		}
		return
	}
	p.clearSafeReads()
	room, hasStorageBarrier := p.options.WorkgroupMemory, false
	for _, s := range p.Kept() {
		if s.Space == types.WorkgroupSpace {
			size := s.Type.Size()
			if s.Type.Has(types.HoldsF16) {
				size *= 2 // Lowering may widen it.
			}
			room -= types.WorkgroupBytes(size)
		}
		s.Decl.Walk(func(n *syntax.Node) bool {
			hasStorageBarrier = hasStorageBarrier || p.isCallOf(n, "storageBarrier")
			return true
		})
	}
	for _, a := range p.accesses {
		v := a.variable
		if a.mayRace = a.mayRace && (v.Binding != nil || p.threads() > 1); !a.mayRace {
			continue
		}
		v.isRead, v.siteBits = v.isRead || !a.writes, max(v.siteBits, bits.Len(uint(a.site-v.firstSite+1)))
		switch {
		case v.Binding == nil:
			v.scopes = []scope{byLane}
		case hasStorageBarrier && p.threads() > 1:
			v.scopes = []scope{byGroup, byLane}
		default:
			v.scopes = []scope{byThread}
		}
	}
	for _, v := range p.Variables {
		words := p.shadowWords + cells(v.typ)*v.wordsPerCell()
		if v.inShadow = v.Binding == nil && types.WorkgroupBytes(4*words) <= room; v.inShadow {
			v.shadowAt, p.shadowWords = p.shadowWords, words
		}
	}
}

// countBarriers makes each barrier start an epoch.
func (p *pass) countBarriers(n *syntax.Node) bool {
	if !p.options.Races || !p.isWorkgroupBarrier(n) && !p.isCallOf(n, "storageBarrier") {
		return false
	}
	builtin, epoch := p.BuiltinOf(n).Name, p.runtime("storage_epoch")
	if p.isWorkgroupBarrier(n) {
		epoch = p.runtime("workgroup_epoch")
	}
	t := p.TypeOf(n)
	p.Print(p.Helper("checked_"+builtin, fmt.Sprint(t), func(name string) {
		if t == nil {
			p.Print("fn ", name, "() {\n    ", builtin, "();\n    ", epoch, "++;\n}\n")
			return
		}
		// The load has an epoch to itself, and so is in no race.
		value := p.Local("value")
		p.Print("fn ", name, "(", value, ": ", t, ") -> ", t, " {\n    ", epoch, "++;\n    return ", value, ";\n}\n")
	}), "(")
	if t != nil {
		p.Children(n)
	}
	p.Print(")")
	return true
}

func (p *pass) isWorkgroupBarrier(n *syntax.Node) bool {
	return p.isCallOf(n, "workgroupBarrier") || p.isCallOf(n, "workgroupUniformLoad")
}

func (p *pass) trackRace(a *access, at part) []any {
	if !a.mayRace {
		return nil
	}
	v, writes := a.variable, 0
	if a.writes {
		writes = 1
	}
	name := p.Helper("checked_race_"+v.name, "", func(name string) { p.defineRace(name, v) })
	return []any{"        ", name, "(", at.cell, ", ", writes, ", ", p.Local("site"), ");\n"}
}

// defineRace writes the function that stamps a cell of a variable.
func (p *pass) defineRace(name string, v *Variable) {
	cell, writes, site := p.Local("cell"), p.Local("writes"), p.Local("site")
	at, stamp, rival := p.Local("at"), p.Local("stamp"), p.Local("rival")
	place, group := []any{p.runtime("places"), "[", v.index, "]"}, p.runtime("group")

	leave, epoch := "stamp_arena", p.runtime("workgroup_epoch")
	// lavapipe makes each atomic a loop over the lanes, and takes time quadratic in their number to compile
	// them. Past this many accesses, that costs more than looking at a stamp first saves.
	const manyAccesses = 32
	if p.options.Software && len(p.accesses) > manyAccesses {
		leave = "stamp_arena_at_once"
	}
	var first, fits []any
	switch {
	case v.inShadow:
		leave, first, fits = "stamp_shadow", []any{v.shadowAt}, []any{"true"}
	case v.Binding == nil:
		first, fits = []any{place, ".x + ", group, " * ", cells(v.typ) * v.wordsPerCell()}, []any{"(", group, " < ", place, ".y)"}
	default:
		epoch, first, fits = p.runtime("storage_epoch"), []any{place, ".x"}, []any{"(", cell, " < ", place, ".y)"}
	}
	var body []any
	for i, by := range v.scopes {
		whoBits := p.whoBits(v, by)
		writeAt := v.siteBits + whoBits
		// These can be past the range of an int, on a platform where that has 32 bits.
		whoMask := fmt.Sprint((uint32(1)<<whoBits-1)<<v.siteBits, "u")
		fields := fmt.Sprint("vec2<u32>(", uint32(1)<<writeAt, "u, ", whoMask, ")")
		who := []any{p.runtime("lane"), p.call("thread"), group}[by]
		value := []any{"(", writes, " << ", writeAt, ") | (", who, " << ", v.siteBits, ") | (", site, " - ", v.firstSite - 1, ")"}
		if by == byLane {
			value = append(value, " | (", epoch, " << ", writeAt+1, ")")
			fits = append(fits, " & ((", epoch, " >> ", 31-writeAt, ") == 0u)")
		} else {
			fits = append(fits, " & ((", who, " >> ", whoBits, ") == 0u)")
		}
		word := i * v.wordsPerCell() / len(v.scopes)
		found := p.call(leave, []any{at, " + ", word}, stamp, fields)
		if v.isRead {
			found = p.call("either", found, p.call(leave, []any{at, " + ", word + 1}, []any{stamp, " ^ ", whoMask}, fields), fields)
		}
		// What races with another workgroup must not then be taken for a thread of this one.
		body = append(body, "        if ", rival, " == 0u {\n            let ", stamp, " = ", value, ";\n            ", rival, " = ", found, ";\n",
			"            ", p.call("note", []any{rival, " != 0u"}, []any{"vec4<u32>(", site, ", ", cell, ", ", rival, ", ", int(by), ")"}), ";\n        }\n")
	}
	p.Print("fn ", name, "(", cell, ": u32, ", writes, ": u32, ", site, ": u32) {\n    if ", fits, " {\n",
		"        let ", at, " = ", first, " + ", cell, " * ", v.wordsPerCell(), ";\n        var ", rival, " = 0u;\n", body,
		"    } else {\n        ", p.runtime("untracked"), " = ", v.index+1, ";\n    }\n}\n")
}
