package prewgsl

import (
	"errors"
	"iter"

	"github.com/prewgsl/prewgsl/internal/inspect"
	"github.com/prewgsl/prewgsl/internal/template"
)

// Summary describes the code of one variant.
type Summary struct {
	Variant Variant
	// Size is the length of the code, in bytes.
	Size int
	// SameAs is the index, in the sequence, of the first variant with the same code, comments and
	// layout aside. It is -1 for that first one, and for a variant with no code.
	SameAs int
	// Err says why the variant does not expand.
	Err error
}

// Summaries expands the variants that [Template.Select] gives, on all cores, and yields a summary of each in order.
// It ends with an error if Select fails, if there are over a million variants, or if an expansion runs into a limit.
func (t *Template) Summaries(filter string, defines ...string) iter.Seq2[Summary, error] {
	return func(yield func(Summary, error) bool) {
		if err := t.summarize(filter, defines, yield); err != nil && !errors.Is(err, errStopped) {
			yield(Summary{}, err)
		}
	}
}

var errStopped = errors.New("the caller left its loop")

func (t *Template) summarize(filter string, defines []string, yield func(Summary, error) bool) error {
	selection, err := inspect.Select(t.inner(), filter, defines)
	if err != nil {
		return err
	}
	if selection.Exceeds(inspect.MaxListed) {
		return t.inner().Root().Errorf("%s variants are too many to list, as the limit is 1,000,000: choose some with --variant", inspect.Amount(selection.Count()))
	}
	type expanded struct {
		size int
		hash template.Key
		err  error
	}
	expand := func(v template.Variant) expanded {
		code, _, err := v.Expand(nil)
		if !errors.Is(err, template.ErrLimit) {
			v.Key() // The variant keeps it, so the caller's one goroutine need not work it out.
		}
		return expanded{len(code), template.CodeHash(code), err}
	}
	firsts, index := map[template.Key]int{}, -1
	return inspect.InOrder(selection.Variants, expand, func(v template.Variant, e expanded) error {
		index++
		summary := Summary{Variant: Variant(v), Size: e.size, SameAs: -1, Err: e.err}
		switch first, isKnown := firsts[e.hash]; {
		case errors.Is(e.err, template.ErrLimit):
			return e.err
		case e.err != nil:
			summary.Size = 0
		case isKnown:
			summary.SameAs = first
		default:
			firsts[e.hash] = index
		}
		if !yield(summary, nil) {
			return errStopped
		}
		return nil
	})
}
