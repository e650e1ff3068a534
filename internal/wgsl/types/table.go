package types

import "fmt"

// MaxElements is the length from which an array may only be in storage, as for Tint.
const MaxElements = 1 << 16

// A Table makes the types that one shader needs, each only once, so that equal types are the same
// pointer. The zero Table is ready to use. It doesn't check that a type is valid.
type Table struct{ made map[typeKey]*Type }

type typeKey struct {
	kind   Kind
	space  AddressSpace
	access AccessMode
	count  int
	elem   *Type
	name   string
	sizer  any
}

func (table *Table) intern(key typeKey, build func() *Type) *Type {
	t := table.made[key]
	if t == nil {
		if table.made == nil {
			table.made = map[typeKey]*Type{}
		}
		t = build()
		table.made[key] = t
	}
	return t
}

// Pointer gives the type of a pointer to elem.
func (table *Table) Pointer(elem *Type, space AddressSpace, access AccessMode) *Type {
	return table.intern(typeKey{kind: Pointer, elem: elem, space: space, access: access}, func() *Type {
		return &Type{
			Kind: Pointer, Elem: elem, Space: space, Access: access,
			Scalar: elem.Scalar, traits: Opaque | elem.traits&(HoldsF16|holdsUnknown), align: 1,
		}
	})
}

// A Sizer is the expression of overrides that sets an array's count.
type Sizer struct {
	// Identity is the same for arrays of one type.
	Identity any
	// Spelling stands for the count in the type's name. It is empty once the count is final.
	Spelling string
}

// Array gives an array type, which is runtime-sized if count is 0. If an override sets the count,
// sizer says which, and otherwise it is zero.
func (table *Table) Array(elem *Type, count int, sizer Sizer) *Type {
	return table.intern(typeKey{kind: Array, elem: elem, count: count, sizer: sizer.Identity}, func() *Type {
		t := holding(Array, elem, count)
		if count >= MaxElements {
			t.traits |= ManyElements
		}
		t.traits |= HoldsArray
		if t.Stride()%uniformAlignment != 0 {
			t.traits |= Unpadded
		}
		if sizer.Identity != nil {
			t.traits, t.sizer = t.traits|OverrideSized, sizer.Spelling
		} else if count == 0 {
			t.traits |= RuntimeSized
		}
		return t
	})
}

// Atomic gives the type atomic<elem>.
func (table *Table) Atomic(elem *Type) *Type {
	return table.intern(typeKey{kind: Atomic, elem: elem}, func() *Type {
		t := holding(Atomic, elem, 0)
		t.traits |= HoldsAtomic
		return t
	})
}

// SubgroupMatrix gives the subgroup matrix type that is spelled so. Its contents aren't modelled.
func (table *Table) SubgroupMatrix(spelling string) *Type {
	return table.intern(typeKey{kind: SubgroupMatrix, name: spelling}, func() *Type {
		return &Type{Kind: SubgroupMatrix, Name: spelling, size: 4, align: 4, traits: HoldsSubgroupMatrix}
	})
}

// ResultStruct gives the result type of "frexp", "modf" or "exchange", which stands for
// atomicCompareExchangeWeak, on an argument of some type.
func (table *Table) ResultStruct(function string, of *Type) *Type {
	return table.intern(typeKey{kind: Struct, name: function, elem: of}, func() *Type {
		name := fmt.Sprintf("__%s_result<%s>", function, of)
		var t *Type
		switch {
		case function == "exchange":
			t = builtinStruct(name, "old_value", of, "exchanged", BoolType)
		case function == "modf":
			t = builtinStruct(name, "fract", of, "whole", of)
		case of.Has(HoldsAbstract):
			t = builtinStruct(name, "fract", of, "exp", WithScalar(of, AbstractIntType))
		default:
			t = builtinStruct(name, "fract", of, "exp", WithScalar(of, I32Type))
		}
		if of.Has(HoldsAbstract) {
			t.concrete = table.ResultStruct(function, table.Concrete(of))
		}
		return t
	})
}

// Concrete gives the type that an abstract one takes when nothing else decides.
func (table *Table) Concrete(t *Type) *Type {
	switch {
	case !t.Has(HoldsAbstract):
		return t
	case t.Kind == AbstractInt:
		return I32Type
	case t.Kind == AbstractFloat:
		return F32Type
	case t.Kind == Struct:
		return t.concrete
	case t.Kind == Array:
		return table.Array(table.Concrete(t.Elem), t.Count, Sizer{})
	}
	return WithScalar(t, table.Concrete(t.Scalar))
}
